import { DEFAULT_COLUMNS } from '../operators/front/defaults.ts';
import type { DrillRequest } from '../operators/operator.ts';
import type { Plan, Statement } from '../operators/plan.ts';
import { DataError, ManyworldsError, QueryError, UsageError, errorFrom, quoted } from '../protocol/errors.ts';
import { fold } from '../protocol/input/rows.ts';
import { schemaOf, type Schema } from '../protocol/input/schema.ts';
import { readingFrom } from '../protocol/input/values.ts';
import { dateFromText } from '../protocol/time/dates.ts';
import { Clock, type Pace } from './clock.ts';
import type { Crew } from './crew.ts';
import { describeSource } from './explanation.ts';
import { Ledger, type QueryStats } from './ledger.ts';
import { latenessFrom, settingsFrom, type QueryOptions } from './options.ts';
import { Outbox } from './outbox.ts';
import { OutOfOrder, Run } from './run.ts';
import type { Delivery, Demand, Sample } from './sources/delivery.ts';

const SORT_MEGABYTES = 512;
const WALL_CLOCK_MS = 100;
const MOST_NOTICES = 1000;

export function planFor(
  statement: Statement,
  { input, hasAllColumns }: Sample,
  options: QueryOptions,
): { plan: Plan; schema: Schema } {
  const schema = schemaOf(input, hasAllColumns, readingFrom(options));
  return { schema, plan: statement.plan(schema, settingsFrom(options)) };
}

/** A query's life on a crew: planned when its first rows show the columns, run once or twice, and ended exactly once. */
export class Execution implements Demand {
  readonly options: QueryOptions;
  readonly words: ReadonlySet<string>;
  readonly outbox = new Outbox();
  readonly notices: string[] = [];
  plan: Plan | undefined;
  readonly #text: string;
  readonly #statement: Statement;
  readonly #crew: Crew;
  readonly #life = new AbortController();
  #schema: Schema | undefined;
  #run: Run | undefined;
  #ledger: Ledger | undefined;
  #wallClock: NodeJS.Timeout | undefined;
  /** How far a file is trusted. Undefined for a stream, which cannot be read again. */
  #filePace: Pace | undefined;
  #earlyTime: unknown;

  constructor(text: string, statement: Statement, crew: Crew, options: QueryOptions) {
    this.#text = text;
    this.#statement = statement;
    this.#crew = crew;
    this.options = options;
    this.words = statement.words;
    for (const signal of [crew.lost, options.signal]) {
      signal?.throwIfAborted();
      const stop = (): void => this.end(errorFrom(signal?.reason));
      signal?.addEventListener('abort', stop);
      this.over.addEventListener('abort', () => signal?.removeEventListener('abort', stop));
    }
  }

  get sparql(): Statement['sparql'] {
    return this.#statement.sparql;
  }

  get over(): AbortSignal {
    return this.#life.signal;
  }

  get stats(): QueryStats {
    return { rows: 0, missing: 0, unreadable: 0, late: 0, bytes: 0, ...this.#ledger?.stats };
  }

  wants(column: string): boolean {
    const scope = this.plan?.scope;
    if (!scope || scope.keepsRecords || this.options.late) return true;
    return scope.columns.kinds.has(column) || (DEFAULT_COLUMNS.probability as readonly string[]).includes(fold(column));
  }

  /** One call at a time. */
  async feed(deliveries: AsyncIterable<Delivery> | Iterable<Delivery>): Promise<void> {
    for await (const delivery of deliveries) {
      this.over.throwIfAborted();
      await (this.#run ?? this.#start(delivery.sample as Sample)).feed(delivery);
    }
  }

  /** Feeds an input that can be read again: first in the hope that it is in order, then if need be through a sort. */
  async feedWhole(deliver: () => AsyncIterable<Delivery> | Iterable<Delivery>): Promise<void> {
    if (!this.#run) this.#filePace = 'hopeful';
    try {
      await this.feed(deliver());
      await this.#run?.settle();
    } catch (error) {
      if (!(error instanceof OutOfOrder)) throw error;
      this.#run?.close(error);
      this.outbox.clear();
      [this.#run, this.#filePace] = [undefined, 'patient'];
      await this.feed(deliver());
    }
  }

  moveClock(time: unknown): void {
    const timeline = this.plan?.scope.timeline;
    if (!this.#run) this.#earlyTime = time;
    if (!this.#run || !timeline) return;
    const isDate = time instanceof Date || typeof time === 'string';
    const at = typeof time === 'string' ? dateFromText(time, timeline.zone) : Number(time);
    if (!Number.isFinite(at) || isDate !== timeline.isDated) {
      throw new UsageError(
        `Cannot advance to ${quoted(time)}: the times are ${timeline.isDated ? 'dates' : 'plain numbers'}.`,
      );
    }
    this.#run.moveClock(at);
  }

  async current(drill?: DrillRequest): Promise<object[]> {
    this.over.throwIfAborted();
    if (drill && this.#statement.verb !== 'TREND') throw new UsageError('Only a TREND query has a cube to drill into.');
    const operator = drill ? this.plan?.operator.drill?.(drill) : this.plan?.operator;
    const peeked = await this.#run
      ?.peek(drill)
      .catch((error: unknown) => (error instanceof OutOfOrder ? [] : Promise.reject(revived(errorFrom(error)))));
    return (peeked ?? []).flatMap((chunks) => operator?.merge(chunks) ?? []);
  }

  async finish(): Promise<void> {
    this.over.throwIfAborted();
    clearInterval(this.#wallClock);
    await this.#run?.settle();
    this.#ledger?.checkColumns();
    await this.#run?.finish();
    if (this.stats.rows === 0) this.#notify('The input has no rows.');
    const error = this.#ledger?.close(this.#run?.tallies ?? {});
    if (error) throw error;
    this.end();
  }

  /** The first call decides what the reader hears after the answers so far. */
  end(error?: Error): void {
    if (this.over.aborted) return;
    const reason = error ? revived(error) : new UsageError('The query has ended.');
    clearInterval(this.#wallClock);
    this.#life.abort(reason);
    this.outbox.end(error && reason);
    this.#run?.close(reason);
  }

  #start(sample: Sample): Run {
    const { options, outbox } = this;
    if (!this.plan || !this.#schema) {
      ({ plan: this.plan, schema: this.#schema } = planFor(this.#statement, sample, options));
      for (const notice of [...(this.sparql ? [] : [describeSource(this.plan)]), ...(this.plan.operator.remarks ?? [])])
        this.#notify(notice);
    }
    const { plan } = this;
    const { timeline } = plan.scope;
    const { actors } = this.#crew;
    const lateness = latenessFrom(options, timeline);
    // Without times, the input's order is the order, whatever it comes from.
    const streamPace = plan.operator.answersEarly || !timeline ? 'live' : 'patient';
    const pace = !plan.needsOrder ? 'patient' : ((timeline && this.#filePace) ?? streamPace);
    const sortMemory = ((options.sortMemory ?? SORT_MEGABYTES) * 2 ** 20) / actors.length;
    outbox.isHeld = pace === 'hopeful';
    this.#ledger = new Ledger(plan, options, (notice) => this.#notify(notice));
    const run = (this.#run = new Run({
      actors,
      lost: this.#crew.lost,
      plan,
      spec: {
        text: this.#text,
        schema: this.#schema,
        settings: plan.scope.settings,
        mayBeLate: pace === 'live' && !!timeline,
        sortMemory,
      },
      clock: new Clock(pace, lateness, timeline),
      ledger: this.#ledger,
      outbox,
      keepsLateRows: options.late !== undefined,
      onFailure: (error) => error instanceof OutOfOrder || this.end(error),
    }));
    if (this.#earlyTime !== undefined) this.moveClock(this.#earlyTime);
    if (options.clock === 'wall') {
      if (!timeline?.isDated) throw new UsageError('--clock wall needs times that are dates.');
      if (pace === 'live') this.#wallClock = setInterval(() => run.moveClock(Date.now() - lateness), WALL_CLOCK_MS);
    }
    return run;
  }

  #notify(notice: string): void {
    if (this.notices.push(notice) > MOST_NOTICES) this.notices.splice(1, 1);
    this.options.onNotice?.(notice);
  }
}

/** An error from another thread keeps only its name and message. */
function revived(error: Error): Error {
  const type = [DataError, QueryError, UsageError, ManyworldsError].find(({ name }) => name === error.name);
  return !type || error instanceof type ? error : new type(error.message);
}
