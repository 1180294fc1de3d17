import type { Scope } from '../../operators/scan/scope.ts';
import { DataError, plural, quoted } from '../../protocol/errors.ts';
import { spellName } from '../../protocol/language/tokens.ts';
import { textFromLength } from '../../protocol/time/durations.ts';
import type { Loaded, Screened, Skipped } from '../../workers/actor.ts';
import { describeStray } from '../../workers/stretches.ts';
import { NO_ROWS, type Accounts, type QueryStats } from '../checkpoint/checkpoint.ts';
import type { Provenance } from '../checkpoint/replay.ts';
import type { Origin } from '../contract/delivery.ts';
import type { Job } from './job.ts';

const SKIP_ADVICE = '--on-error skip counts such rows and goes on.';

/** Accounts for every row of a source, and words what the user should hear about those that were not used. */
export class RowCounts {
  readonly stats: Record<keyof QueryStats, number>;
  readonly #scope: Scope;
  readonly #job: Job;
  /** Late rows that an earlier process has answered for. */
  readonly #lateBefore: number;
  readonly #missing: Map<string, number>;
  readonly #awaited: Set<string>;
  #origin: Origin | undefined;
  /** The number of the line on which the current batch starts, and the next. */
  #line = 0;
  #nextLine: number;
  #firstUnreadable: string;
  #worstLag: number;
  /** How many late rows have been handed on, by this attempt or by the one that it replaces. */
  #lateKept: number;

  constructor(scope: Scope, job: Job, saved?: Accounts, replaced?: RowCounts) {
    this.#scope = scope;
    this.#job = job;
    this.#lateBefore = replaced ? replaced.#lateBefore : (saved?.stats.late ?? 0);
    this.stats = { ...NO_ROWS, ...saved?.stats };
    this.#missing = new Map(Object.entries(saved?.missing ?? {}));
    this.#awaited = new Set(saved?.awaited ?? scope.columns.awaited.keys());
    this.#nextLine = saved?.nextLine ?? 0;
    this.#firstUnreadable = saved?.firstUnreadable ?? '';
    this.#worstLag = saved?.worstLag ?? 0;
    this.#lateKept = replaced ? replaced.#lateKept : 0;
  }

  get accounts(): Accounts {
    return {
      stats: { ...this.stats },
      missing: Object.fromEntries(this.#missing),
      awaited: [...this.#awaited],
      nextLine: this.#nextLine,
      firstUnreadable: this.#firstUnreadable,
      worstLag: this.#worstLag,
    };
  }

  /** Whether late rows have been handed on that this attempt has yet to meet. */
  get isBehind(): boolean {
    return this.#lateKept > this.stats.late;
  }

  /** Where the next batch starts. */
  get place(): string {
    return this.#origin ? this.#where(this.#nextLine - this.#line) : 'the start of the input';
  }

  /** Batches are entered in order. Gives the error that has to end the attempt, if this one has any. */
  enter({ origin, startsOrigin, bytes }: Provenance, loaded: Loaded): Error | undefined {
    const { rows, lines, missing, faults, fault, arrivals } = loaded;
    this.#line = startsOrigin ? origin.firstLine : this.#nextLine;
    this.#nextLine = this.#line + lines;
    this.#origin = origin;
    this.stats.rows += rows;
    this.stats.bytes += bytes;
    for (const name of arrivals) this.#awaited.delete(name);
    for (const [what, count] of Object.entries(missing)) {
      this.#missing.set(what, (this.#missing.get(what) ?? 0) + count);
      this.stats.missing += count;
    }
    if (!fault) return undefined;
    const { line, column, value, problem } = fault;
    const where = this.#where(line) + (column === undefined ? '' : `, column ${spellName(column)}`);
    const message = `${where}: ${value === undefined ? '' : `${quoted(value)} `}${problem}.`.replace(/ \.\.$/, ' .');
    if (this.#job.options.onError !== 'skip') return new DataError(`${message}\n${SKIP_ADVICE}`);
    this.enterSkipped({ rows: faults, problem: message });
    return undefined;
  }

  enterSkipped({ rows, problem }: Omit<Skipped, 'source'>): void {
    this.#firstUnreadable ||= problem;
    this.#job.options.keeper?.onUnreadable?.(problem);
    this.stats.unreadable += rows;
  }

  /** The rows of the batch last entered that were too far ahead. They are as unreadable ones. */
  enterJumps({ jumps }: Screened, ceiling: number): void {
    if (!jumps) return;
    const timeline = this.#scope.requireTimeline();
    const problem =
      jumps.time > ceiling
        ? `The time ${timeline.show(jumps.time)} is in the future. If that is meant, raise the option ahead.`
        : `${describeStray(jumps.time, timeline)}.`;
    const message = `${this.#where(jumps.line)}: ${problem}`;
    if (this.#job.options.onError !== 'skip') throw new DataError(`${message}\n${SKIP_ADVICE}`);
    if (!this.#firstUnreadable) this.#job.notify(message);
    this.enterSkipped({ rows: jumps.count, problem: message });
  }

  /** The late rows of the batch last entered. It speaks up at once, and again whenever a row is later than any before. */
  enterLate({ count, worst, rows: all }: Screened): void {
    if (!worst) return;
    const rows = all.slice(Math.max(0, this.#lateKept - this.stats.late));
    this.stats.late += count;
    this.#lateKept = Math.max(this.#lateKept, this.stats.late);
    this.#job.keepLate(rows);
    if (worst.lag <= this.#worstLag) return;
    this.#worstLag = worst.lag;
    const time = this.#scope.requireTimeline().show(worst.time);
    const problem = `the row at ${time} is late, and left out`;
    this.#job.notify(`${this.#where(worst.line)}: ${problem}. ${this.#latenessAdvice()} it in.`);
  }

  /** Fails if a column that the query waited for never came. */
  checkColumns(): void {
    const { columns } = this.#scope;
    for (const [name, reference] of columns.awaited) if (this.#awaited.has(name)) throw columns.unknown(reference);
  }

  /** Says what was left out. Gives an error if late rows were lost. */
  close(remarks: readonly string[]): Error | undefined {
    const { unreadable, late } = this.stats;
    for (const [what, count] of this.#missing)
      this.#job.notify(`Skipped ${plural(count, 'row')} where ${what} is missing.`);
    if (unreadable > 0)
      this.#job.notify(`Skipped ${plural(unreadable, 'unreadable row')}. The first: ${this.#firstUnreadable}`);
    for (const remark of remarks) this.#job.notify(remark);
    if (late === 0) return undefined;
    const summary = `The answers leave out ${plural(late, 'late row')}. ${this.#latenessAdvice()} all in`;
    if (this.#job.options.late === undefined && late > this.#lateBefore)
      return new DataError(`${summary}, and --late FILE would have kept them.`);
    this.#job.notify(`${summary}.`);
    return undefined;
  }

  #latenessAdvice(): string {
    const lag = textFromLength(this.#worstLag, this.#scope.requireTimeline().isDated);
    return `--lateness ${lag.includes(' ') ? `'${lag}'` : lag} would have let`;
  }

  #where(line: number): string {
    return this.#origin?.locate?.(line) ?? `${this.#origin?.name}, ${this.#origin?.unit} ${this.#line + line}`;
  }
}
