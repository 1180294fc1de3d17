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

export type Report = ReturnType<typeof startReport>;

/** The file of `run --report`. A stream may never end, so it is also written now and then, and at a signal. */
export function startReport(file: string, text: string, cluster: Cluster, query: Query) {
  const path = writable(file);
  const recent = new RecentAnswers<string>();
  const start = performance.now();
  let workers: Summary['workers'] = [];
  let written = { rows: 0, answers: 0 };
  let isClosed = false;

  function write(status: Summary['status'], error?: Error): void {
    const stats = query.stats();
    const notices = query.notices.slice(-NOTICES);
    const omitted = query.notices.length - NOTICES;
    if (omitted > 0) notices.unshift(`${omitted} earlier notices are left out.`);
    const seconds = (performance.now() - start) / 1000;
    const summary = { text, status, error: error?.message, stats, notices, workers, seconds, total: recent.total };
    // By way of a draft, so that a browser never loads half a file.
    const draft = `${path}.${process.pid}.tmp`;
    try {
      writeFileSync(draft, reportPage(summary, recent.items));
      renameSync(draft, path);
    } catch (cause) {
      rmSync(draft, { force: true });
      throw new ManyworldsError(`Cannot write the report ${path}: ${errorFrom(cause).message}`);
    }
    written = { rows: stats.rows, answers: recent.total };
  }

  async function measureLoad(): Promise<void> {
    workers = (await cluster.stats().catch(() => ({ workers }))).workers;
  }

  async function refresh(): Promise<void> {
    await measureLoad();
    if (!isClosed && (written.rows < query.stats().rows || written.answers < recent.total)) write('running');
  }

  /** Where someone else listens, the run winds down and closes the report. Otherwise the signal has its usual effect. */
  function interrupt(signal: NodeJS.Signals): void {
    if (process.listenerCount(signal) > 0) return;
    try {
      write('stopped');
    } finally {
      process.kill(process.pid, signal);
    }
  }

  // A failure to write is not worth ending a monitor for. If it lasts, `close` reports it.
  const refreshing = setInterval(() => void refresh().catch(() => {}), REFRESH_MS).unref();
  for (const signal of SIGNALS) process.once(signal, interrupt);
  return {
    add(answers: readonly object[]): void {
      for (const answer of answers) {
        const json = JSON.stringify(answer);
        recent.add(json, answer, json.length);
      }
    },

    /** A run that failed before its first answer leaves the file as it was. */
    async close(status: Exclude<Summary['status'], 'running'>, error?: Error): Promise<void> {
      if (isClosed) return;
      isClosed = true;
      clearInterval(refreshing);
      for (const signal of SIGNALS) process.off(signal, interrupt);
      if (error && recent.total === 0 && written.rows === 0) return;
      await measureLoad();
      write(status, error);
    },
  };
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
