import { accessSync, constants, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { ManyworldsError, UsageError, errorFrom } from '../../../protocol/errors.ts';
import type { Cluster } from '../../api/cluster.ts';
import type { Query } from '../../api/query.ts';
import { reportPage } from './page.ts';
import { RecentAnswers } from './recent-answers.ts';
import type { Summary } from './summary.ts';

const REFRESH_MS = 5000;
const SIGNALS = ['SIGINT', 'SIGTERM'] as const;
const NOTICES = 50;

/** The file of `run --report`. A stream may never end, so it is also written now and then, and at a signal. */
export class Report {
  readonly #path: string;
  readonly #text: string;
  readonly #cluster: Cluster;
  readonly #query: Query;
  readonly #recent = new RecentAnswers<string>();
  readonly #start = performance.now();
  readonly #refreshing: NodeJS.Timeout;
  #workers: Summary['workers'] = [];
  #written = { rows: 0, answers: 0 };
  #isClosed = false;

  constructor(path: string, text: string, cluster: Cluster, query: Query) {
    this.#path = writable(path);
    this.#text = text;
    this.#cluster = cluster;
    this.#query = query;
    // A failure to write is not worth ending a monitor for. If it lasts, `close` reports it.
    this.#refreshing = setInterval(() => void this.#refresh().catch(() => {}), REFRESH_MS).unref();
    for (const signal of SIGNALS) process.once(signal, this.#interrupt);
  }

  add(answers: readonly object[]): void {
    for (const answer of answers) {
      const json = JSON.stringify(answer);
      this.#recent.add(json, answer, json.length);
    }
  }

  /** A run that failed before its first answer leaves the file as it was. */
  async close(status: Exclude<Summary['status'], 'running'>, error?: Error): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    clearInterval(this.#refreshing);
    for (const signal of SIGNALS) process.off(signal, this.#interrupt);
    if (error && this.#recent.total === 0 && this.#written.rows === 0) return;
    await this.#measureLoad();
    this.#write(status, error);
  }

  /** Where someone else listens, the run winds down and closes the report. Otherwise the signal has its usual effect. */
  readonly #interrupt = (signal: NodeJS.Signals): void => {
    if (process.listenerCount(signal) > 0) return;
    try {
      this.#write('stopped');
    } finally {
      process.kill(process.pid, signal);
    }
  };

  async #refresh(): Promise<void> {
    await this.#measureLoad();
    const { rows, answers } = this.#written;
    if (!this.#isClosed && (rows < this.#query.stats().rows || answers < this.#recent.total)) this.#write('running');
  }

  async #measureLoad(): Promise<void> {
    this.#workers = await this.#cluster.stats().then(
      ({ workers }) => workers,
      () => this.#workers,
    );
  }

  #write(status: Summary['status'], error?: Error): void {
    const { notices } = this.#query;
    const summary: Summary = {
      text: this.#text,
      status,
      error: error?.message,
      stats: this.#query.stats(),
      notices:
        notices.length > NOTICES
          ? [`${notices.length - NOTICES} earlier notices are left out.`, ...notices.slice(-NOTICES)]
          : notices,
      workers: this.#workers,
      seconds: (performance.now() - this.#start) / 1000,
      total: this.#recent.total,
    };
    // By way of a draft, so that a browser never loads half a file.
    const draft = `${this.#path}.${process.pid}.tmp`;
    try {
      writeFileSync(draft, reportPage(summary, this.#recent.items));
      renameSync(draft, this.#path);
    } catch (cause) {
      rmSync(draft, { force: true });
      throw new ManyworldsError(`Cannot write the report ${this.#path}: ${errorFrom(cause).message}`);
    }
    this.#written = { rows: summary.stats.rows, answers: summary.total };
  }
}

/** The file that `path` stands for. It fails now, and not after a long run. */
function writable(path: string): string {
  try {
    const status = statSync(path, { throwIfNoEntry: false });
    if (path === '' || (status && !status.isFile())) throw new Error('it is not a plain file');
    const target = status ? realpathSync(path) : path;
    accessSync(dirname(target), constants.W_OK);
    return target;
  } catch (cause) {
    throw new UsageError(`Cannot write the report ${path}: ${errorFrom(cause).message}`);
  }
}
