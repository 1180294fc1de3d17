import type { Settings } from '../../operators/scan/scope.ts';
import { withQuestion, type Question, type Plan, type Statement } from '../../operators/statement.ts';
import type { Table } from '../../protocol/columns/columns.ts';
import type { Row } from '../../protocol/columns/records.ts';
import { DataError, ManyworldsError, QueryError, UsageError, errorFrom, quoted } from '../../protocol/errors.ts';
import { schemaOf, type Schema } from '../../protocol/formats/schema.ts';
import { Miscut } from '../../protocol/formats/values/rows.ts';
import { readingFrom } from '../../protocol/formats/values/values.ts';
import { dateFromText } from '../../protocol/time/dates.ts';
import { NO_ROWS, type QueryStats, type AttemptState } from '../checkpoint/checkpoint.ts';
import { identityOf } from '../checkpoint/identity.ts';
import { Journal, MemoryLog } from '../checkpoint/journal.ts';
import type { LateFile } from '../checkpoint/late-file.ts';
import { wholeInput, type Deliver, type ReplayableSource } from '../checkpoint/replay.ts';
import type { SavedState } from '../checkpoint/saved-state.ts';
import { Paused, type Delivery, type SourceContext, type Sample } from '../contract/delivery.ts';
import { latenessFrom, settingsFrom, type QueryOptions } from '../contract/options.ts';
import { WorkerDeath, type WorkerPool } from '../contract/worker-pool.ts';
import { Gate } from '../waiting/gate.ts';
import { AnswerReader } from './answer-reader.ts';
import { OutOfOrder, type Attempt } from './attempt.ts';
import { Outbox } from './outbox.ts';
import { Scheduler } from './scheduler.ts';
import { followWallClock } from './wall-clock.ts';

const MOST_NOTICES = 1000;

/** What a query has from its cluster. */
interface Home {
  pool(): Promise<WorkerPool>;
  /** Whether the workers are on this machine. */
  readonly isLocal: boolean;
  readonly closed: AbortSignal;
  readonly store: SavedState | undefined;
  readonly lateFile: LateFile | undefined;
}

/** A query's life: it takes its input, it is planned when the first rows show the columns, and it ends exactly once. */
export class Job implements SourceContext {
  readonly text: string;
  readonly options: QueryOptions;
  readonly statement: Statement;
  readonly home: Home;
  readonly outbox = new Outbox();
  readonly reader = new AnswerReader(this);
  /** Fails when the query is over. */
  readonly gate = new Gate();
  readonly notices: string[] = [];
  plan: Plan | undefined;
  dealsRanges: boolean;
  /** Whether the end of the source is only a pause, which closes no window. */
  isPausing = false;
  hasSucceeded = false;
  readonly #life = new AbortController();
  readonly #reading = new AbortController();
  #scheduler: Scheduler | undefined;
  #journal: Journal | undefined;
  /** Set once it is known whether the input is whole or live. */
  #starting: Promise<void> | undefined;
  #driving: Promise<void> | undefined;
  #wallClock: NodeJS.Timeout | undefined;
  #earlyTime: unknown;
  #isFeeding = false;

  constructor(text: string, statement: Statement, home: Home, options: QueryOptions) {
    this.text = text;
    this.statement = statement;
    this.home = home;
    this.options = options;
    // A checkpoint has the checksum of the bytes so far, so the coordinator has to see them.
    this.dealsRanges = home.isLocal && !home.store && options.batchRows === undefined;
    for (const signal of [home.closed, options.signal]) {
      const stop = (): void => this.end(errorFrom(signal?.reason));
      signal?.addEventListener('abort', stop);
      this.over.addEventListener('abort', () => signal?.removeEventListener('abort', stop));
      if (signal?.aborted) stop();
    }
  }

  get prefersLargeBatches(): boolean {
    return this.plan?.operator.prefersOrder ?? false;
  }

  get over(): AbortSignal {
    return this.#life.signal;
  }

  get store(): SavedState | undefined {
    return this.home.store;
  }

  get settings(): Settings {
    return { ...settingsFrom(this.options), isFromVersion1: this.store?.isFromVersion1 };
  }

  /** Whether an earlier process had closed the last windows. */
  get isFinished(): boolean {
    return this.#scheduler?.checkpointer.latest?.isFinished ?? false;
  }

  get stopReading(): AbortSignal {
    return this.#reading.signal;
  }

  get stats(): QueryStats {
    return this.#scheduler?.stats ?? { ...NO_ROWS };
  }

  /** The attempt as its latest checkpoint has it. */
  get saved(): AttemptState | undefined {
    return this.#scheduler?.checkpointer.latest?.attempt;
  }

  wants(column: string): boolean {
    const scans = this.plan?.scans;
    return !scans || !!this.options.late || !!this.options.state || scans.some(({ scope }) => scope.wants(column));
  }

  /** Adds to a live input. One call at a time. */
  async feed(deliveries: AsyncIterable<Delivery> | Iterable<Delivery>): Promise<void> {
    const journal = await this.#live();
    this.#isFeeding = true;
    try {
      for await (const delivery of deliveries) {
        this.over.throwIfAborted();
        if (this.#scheduler && this.isFinished) throw this.#scheduler.refusal();
        // A query that does not fit its columns is refused before the journal has any of them.
        const { sample } = delivery;
        if (!this.plan) this.planFor([this.schemaOf(sample)]);
        if (this.#earlyTime !== undefined) await journal.write({ clock: this.#timeFrom(this.#earlyTime), sample });
        this.#earlyTime = undefined;
        await journal.write({ ...delivery, parcel: delivery.parcel.kept() });
      }
    } catch (error) {
      if (!(error instanceof Paused)) throw error;
    } finally {
      this.#isFeeding = false;
      this.gate.check();
    }
  }

  /** Reads sources that can be read again, and may be in any order. After pushed rows, it can only be more of them. */
  async feedWhole(sources: readonly Deliver[]): Promise<void> {
    if (this.#starting) return this.feed(sources[0]());
    await (this.#starting = this.#start(() => wholeInput(sources, this.options.state !== undefined), false));
    return this.#driving;
  }

  async moveClock(time: unknown): Promise<void> {
    const journal = await this.#live();
    if (!this.plan) this.#earlyTime = time;
    else if (this.plan.scope.timeline) await journal.write({ clock: this.#timeFrom(time) });
  }

  /** Does something with the attempt once it has all the input so far, and again with the next if that one is lost meanwhile. */
  async withAttempt<T>(work: (attempt: Attempt) => Promise<T>): Promise<T | undefined> {
    await (this.store && !this.#starting ? this.#live() : this.#starting);
    for (;;) {
      const isReady = (): boolean => this.#scheduler?.attempt?.isReady === true && (this.#journal?.isPlayed ?? true);
      await this.outbox.unblocking(() => this.gate.until(() => !this.plan || isReady()));
      const attempt = this.#scheduler?.attempt;
      try {
        return attempt && (await work(attempt));
      } catch (error) {
        if (!(error instanceof OutOfOrder || error instanceof WorkerDeath || errorFrom(error).name === Miscut.name))
          throw revived(errorFrom(error));
      }
    }
  }

  /** Waits until the input so far has given the answers that it can, and the reader has had them. */
  async settle(): Promise<void> {
    await this.withAttempt((attempt) => attempt.settle());
    await this.gate.during(new Promise<void>((resolve) => this.outbox.mark(async () => resolve())));
  }

  /** Makes the journal durable. A restart needs a keeper's batches from the first of these, and has had all up to the last. */
  async bookmarks(): Promise<{ first: Table | undefined; last: Table | undefined }> {
    const journal = await this.#live();
    this.store?.storage.log.sync();
    return { first: journal.eventAt(journal.log.start)?.bookmark, last: journal.bookmark };
  }

  async current(question?: Question): Promise<object[]> {
    const answers = await this.withAttempt(async (attempt) => {
      const { operator } = withQuestion(this.plan as Plan, question);
      return (await attempt.peek(question)).flatMap((chunks) => operator.merge(chunks));
    });
    return answers ?? [];
  }

  /** Stops reading. What has been read is still used, and `finish` then saves the state in place of closing the windows. */
  pause(): void {
    this.isPausing = true;
    this.#reading.abort(new Paused());
  }

  async finish(): Promise<void> {
    if (!this.#starting || this.#journal) await this.#live();
    clearInterval(this.#wallClock);
    if (this.#journal && this.options.state !== undefined && !this.options.finish) this.isPausing = true;
    this.#journal?.end();
    await this.#driving;
  }

  /** The first call decides what the reader hears after the answers so far. */
  end(error?: Error): void {
    if (this.over.aborted) return;
    const reason = error ? revived(this.store?.explain(error) ?? error) : new UsageError('The query has ended.');
    clearInterval(this.#wallClock);
    this.hasSucceeded = !error;
    this.#life.abort(reason);
    this.#reading.abort(reason);
    this.gate.fail(reason);
    this.outbox.end(error && reason);
    this.#scheduler?.attempt?.close(reason);
    if (!this.store) this.#journal?.log.close();
    else if (error && !this.reader.isTaken) void this.store.close();
  }

  keepLate(rows: readonly Row[]): void {
    const { late } = this.options;
    if (typeof late === 'function') for (const row of rows) late(row);
    else this.home.lateFile?.add(rows);
  }

  /** A source that is empty has no sample. */
  schemaOf(sample: Sample | undefined, source = 0): Schema {
    if (this.plan) return this.plan.scans[source].scope.columns.schema;
    if (!sample) return { columns: [], isOpen: true };
    return schemaOf(sample.input, sample.hasAllColumns, readingFrom(this.options));
  }

  planFor([schema, ...others]: readonly Schema[]): Plan {
    if (this.plan) return this.plan;
    const plan = (this.plan = this.statement.plan(schema, this.settings, others));
    for (const remark of plan.remarks) this.notify(remark);
    const { timeline } = plan.scope;
    const lateness = latenessFrom(this.options, timeline);
    if (this.options.clock === 'wall') {
      if (!timeline?.isDated) throw new UsageError('--clock wall needs times that are dates.');
      if (this.#journal && plan.operator.answersEarly)
        this.#wallClock = followWallClock(this.#journal, lateness, this.options.keeper, (error) => this.end(error));
    }
    return plan;
  }

  notify(notice: string): void {
    if (this.notices.push(notice) > MOST_NOTICES) this.notices.splice(1, 1);
    this.options.onNotice?.(notice);
  }

  /** The journal, once the attempt has played whatever an earlier process left in it. */
  async #live(): Promise<Journal> {
    if (this.statement.others.length > 0)
      throw new UsageError('A query with several sources reads only whole files and arrays.');
    // A journal has to hold the bytes themselves.
    this.dealsRanges = false;
    const open = (): Journal =>
      (this.#journal = new Journal(this.store?.storage.log ?? new MemoryLog(), this.gate, this.options));
    await (this.#starting ??= this.#start(open, true));
    const journal = this.#journal as Journal;
    await this.gate.until(() => journal.isPlayed);
    return journal;
  }

  async #start(open: () => ReplayableSource, isLive: boolean): Promise<void> {
    this.over.throwIfAborted();
    const notify = (notice: string): void => this.notify(notice);
    await this.store?.resume(identityOf(this.text, this.options, this.statement.resources, isLive), isLive, notify);
    await this.reader.resume();
    this.#scheduler = new Scheduler(this, open());
    this.#driving = this.#scheduler.drive().then(
      (verdict) => this.#conclude(verdict),
      (error: unknown) => this.#conclude(errorFrom(error)),
    );
    this.#driving.catch(() => {});
  }

  async #conclude(error: Error | undefined): Promise<void> {
    if (error && this.store && this.#isFeeding) {
      // What has been taken from a pipe goes into the journal, for the run that follows this one.
      this.#journal?.end();
      this.pause();
      await this.gate.until(() => !this.#isFeeding).catch(() => {});
    }
    const wasOver = this.over.aborted;
    this.end(error);
    if (error || wasOver) throw errorFrom(this.over.reason);
  }

  #timeFrom(time: unknown): number {
    const timeline = this.plan?.scope.timeline;
    if (!timeline) return -Infinity;
    const at = typeof time === 'string' ? dateFromText(time, timeline.zone) : Number(time);
    if (Number.isFinite(at) && (time instanceof Date || typeof time === 'string') === timeline.isDated) return at;
    const kind = timeline.isDated ? 'dates' : 'plain numbers';
    throw new UsageError(`Cannot advance to ${quoted(time)}: the times are ${kind}.`);
  }
}

/** An error from another thread keeps only its name and message. */
function revived(error: Error): Error {
  const type = [DataError, QueryError, UsageError, ManyworldsError].find(({ name }) => name === error.name);
  return !type || error instanceof type ? error : new type(error.message);
}
