import { portable } from '../../operators/scan/resources.ts';
import type { Plan } from '../../operators/statement.ts';
import type { Row } from '../../protocol/columns/records.ts';
import { ManyworldsError, UsageError, errorFrom, plural } from '../../protocol/errors.ts';
import { UnknownField } from '../../protocol/formats/output/layout.ts';
import type { Schema } from '../../protocol/formats/schema.ts';
import { Miscut } from '../../protocol/formats/values/rows.ts';
import type { QueryStats, Pace, Checkpoint, AttemptState } from '../checkpoint/checkpoint.ts';
import { Journal } from '../checkpoint/journal.ts';
import type { Event, ReplayableSource } from '../checkpoint/replay.ts';
import { Paused, type Sample } from '../contract/delivery.ts';
import { checkpointMilliseconds, latenessFrom, longestJump, type QueryOptions } from '../contract/options.ts';
import { Reshuffle, WorkerDeath, type WorkerPool } from '../contract/worker-pool.ts';
import type { Gate } from '../waiting/gate.ts';
import { ChangedInput, OutOfOrder, Attempt } from './attempt.ts';
import type { Checkpointer } from './checkpointer.ts';
import { Clock, Strays } from './clock.ts';
import type { Outbox } from './outbox.ts';
import { RowCounts } from './row-counts.ts';

const SORT_MEGABYTES = 512;
const MOST_DEATHS = 3;

/** What a scheduler needs of its query. */
export interface Scheduled {
  readonly text: string;
  readonly options: QueryOptions;
  readonly outbox: Outbox;
  /** Fails when the query is over. */
  readonly gate: Gate;
  /** Whether the end of the source is only a pause, which closes no window. */
  readonly isPausing: boolean;
  dealsRanges: boolean;
  pool(): Promise<WorkerPool>;
  readonly plan: Plan | undefined;
  schemaOf(sample: Sample | undefined, source: number): Schema;
  planFor(schemas: readonly Schema[]): Plan;
  notify(notice: string): void;
  keepLate(rows: readonly Row[]): void;
}

/** Plays a source into an attempt, and into a new attempt from the last checkpoint whenever that one is lost. */
export class Scheduler {
  /** Absent before the first rows, and between a loss and the next attempt. */
  attempt: Attempt | undefined;
  readonly #query: Scheduled;
  readonly #source: ReplayableSource;
  readonly #checkpointer: Checkpointer;
  /** By source. */
  #counts: readonly RowCounts[] = [];
  #timer: NodeJS.Timeout | undefined;
  #furthest = -1;
  #deaths = 0;
  #encodesOnWorkers = true;

  constructor(query: Scheduled, source: ReplayableSource, checkpointer: Checkpointer) {
    this.#query = query;
    this.#source = source;
    this.#checkpointer = checkpointer;
  }

  /** Whether an earlier process had closed the last windows. */
  get isFinished(): boolean {
    return this.#checkpointer.latest?.isFinished ?? false;
  }

  get saved(): Checkpoint['attempt'] {
    return this.#checkpointer.latest?.attempt;
  }

  get stats(): QueryStats {
    const sum = (name: keyof QueryStats): number => this.#counts.reduce((total, { stats }) => total + stats[name], 0);
    return {
      rows: sum('rows'),
      missing: sum('missing'),
      unreadable: sum('unreadable'),
      late: sum('late'),
      bytes: sum('bytes'),
    };
  }

  /** For input other than what the saved state was made from. */
  refusal(): Error {
    const { state } = this.#query.options;
    const why = this.#source.isLive
      ? `The run in ${state} has finished, and takes no more rows`
      : `The input has changed since the state in ${state} was saved`;
    return new UsageError(`${why}. Start afresh with a new --state folder.`);
  }

  /** Settles when the source has been played to its end. An error that the rows earned, such as being late, is the result. */
  async drive(): Promise<Error | undefined> {
    for (;;) {
      try {
        return await this.#attempt();
      } catch (error) {
        this.#prepareRetry(errorFrom(error));
      } finally {
        clearInterval(this.#timer);
        this.attempt?.close(new UsageError('The query has ended.'));
        this.attempt = undefined;
      }
    }
  }

  async #attempt(): Promise<Error | undefined> {
    const query = this.#query;
    const checkpointer = this.#checkpointer;
    const from = checkpointer.latest;
    const events = this.#source.play(from?.attempt?.replayFrom ?? 0)[Symbol.asyncIterator]();
    try {
      if (from) await this.#start(from);
      for (let next; !(next = await (this.attempt ?? query.gate).during(events.next())).done;) {
        if (query.isPausing && !this.#source.isLive) break;
        if (this.isFinished && !this.attempt?.isReplaying) throw this.refusal();
        await (this.attempt ?? (await this.#startFrom(next.value))).feed(next.value);
      }
    } catch (error) {
      if (!(error instanceof Paused)) throw error;
    } finally {
      void events.return?.().catch(() => {});
    }

    const { attempt } = this;
    const { isPausing, options } = query;
    clearInterval(this.#timer);
    await attempt?.settle();
    if (!attempt) query.notify(isPausing ? 'Paused before any row.' : 'The input has no rows.');
    if (!attempt) return undefined;
    if (attempt.isReplaying && isPausing) return undefined;
    if (attempt.isReplaying) throw new ChangedInput();
    if (this.isFinished) {
      query.notify(`The run in ${options.state} had already finished.`);
      return undefined;
    }
    if (!isPausing) {
      for (const counts of this.#counts) counts.checkColumns();
      await attempt.finish();
    }
    if (options.state !== undefined) await checkpointer.take(attempt, !isPausing);
    const more = this.#source.isLive ? ', and with --finish closes the last windows' : '';
    if (isPausing)
      query.notify(`Paused after ${plural(this.stats.rows, 'row')}. The same command goes on from there${more}.`);
    else if (this.stats.rows === 0) query.notify('The input has no rows.');
    const remarks = query.plan?.operator.conclude?.(attempt.tallies, isPausing) ?? [];
    return this.#counts.map((counts, source) => counts.close(source === 0 ? remarks : [])).find((error) => error);
  }

  /** Rethrows what another attempt would not cure. */
  #prepareRetry(error: Error): void {
    const { latest } = this.#checkpointer;
    if (error instanceof ChangedInput) throw this.refusal();
    if (error.name === Miscut.name && latest) {
      this.#query.dealsRanges = false;
      return this.#checkpointer.reset({ schemas: latest.schemas, pace: latest.pace, fences: latest.fences });
    }
    // The coordinator sees all the answers of a time before it chooses their columns.
    if (error.name === UnknownField.name && this.#encodesOnWorkers) return void (this.#encodesOnWorkers = false);
    if (error instanceof OutOfOrder && latest)
      return this.#checkpointer.reset({ schemas: latest.schemas, pace: 'blocking' });
    if (error instanceof Strays && latest)
      return this.#checkpointer.reset({ schemas: latest.schemas, pace: 'blocking', fences: error.fences });
    if (!(error instanceof WorkerDeath) || this.#query.gate.error) throw error;
    // An attempt that got past all that the last one had been given, or had nothing to do, has died of something else.
    if ((this.attempt?.position ?? 0) > this.#furthest || this.attempt?.wasIdle)
      [this.#deaths, this.#furthest] = [0, this.attempt?.fed ?? 0];
    if (!(error instanceof Reshuffle)) this.#deaths++;
    if (this.#deaths >= MOST_DEATHS) {
      throw new ManyworldsError(
        `${error.message}. That is ${MOST_DEATHS} deaths at one place, soon after ${this.#counts[0]?.place}, so the query stops.`,
      );
    }
    return this.#query.notify(`${error.message}. New workers go on from the last checkpoint.`);
  }

  async #startFrom(first: Event): Promise<Attempt> {
    const schemas = (first.samples ?? [first.sample]).map((sample, source) => this.#query.schemaOf(sample, source));
    this.#checkpointer.reset({ schemas, pace: paceOf(this.#query.planFor(schemas), this.#source) });
    return this.#start(this.#checkpointer.latest as Checkpoint);
  }

  async #start({ schemas, pace, fences, attempt: saved }: Checkpoint): Promise<Attempt> {
    const query = this.#query;
    const { options, outbox, text } = query;
    const plan = query.planFor(schemas);
    const state = saved?.isVersion1 ? upgraded(saved, plan) : saved;
    const { timeline, settings } = plan.scope;
    const { actors, lost, isRemote, bytesAWorker } = await query.gate.during(query.pool());
    const share = (megabytes: number): number => (megabytes * 2 ** 20) / actors.length;
    const spec = {
      text,
      schemas,
      settings: isRemote ? portable(settings) : settings,
      // Answers that are saved with a checkpoint may be wanted in another format later.
      format: this.#encodesOnWorkers && options.state === undefined ? options.lineSink?.format : undefined,
      mayBeLate: pace === 'live' && !!timeline,
      sortMemory: share(options.sortMemory ?? SORT_MEGABYTES),
      stepSeconds: options.stepSeconds,
      maxMemory: options.maxMemory === undefined ? bytesAWorker : share(options.maxMemory),
    };
    const clocks = plan.scans.map(({ scope: { timeline: own } }, source) =>
      Object.assign(new Clock(pace, latenessFrom(options, own), longestJump(options, plan.operator), own), {
        ...state?.sources[source].clock,
        fence: fences?.[source] ?? undefined,
      }),
    );
    const counts = (this.#counts = plan.scans.map(
      ({ scope }, source) => new RowCounts(scope, query, state?.sources[source].accounts, this.#counts[source]),
    ));
    this.#checkpointer.rewind();
    const attempt = (this.attempt = new Attempt(
      {
        actors,
        lost,
        isRemote,
        plan,
        spec,
        clocks,
        counts,
        outbox,
        keepsLateRows: options.late !== undefined,
        onChange: () => query.gate.check(),
      },
      state,
    ));

    // Without a state, a whole input is read again from its start. Only nodes are lost often enough to need more.
    const log = this.#source instanceof Journal ? this.#source.log : undefined;
    const take = (): void =>
      void this.#checkpointer.takeIfDue(attempt, log).catch((error: unknown) => attempt.close(errorFrom(error)));
    const isNeeded = log !== undefined || options.state !== undefined;
    if (isNeeded || isRemote)
      this.#timer = setInterval(take, checkpointMilliseconds(options, isNeeded ? 1 : 10)).unref();
    return attempt;
  }
}

function upgraded(state: AttemptState, { operator }: Plan): AttemptState {
  const [{ clock, accounts }] = state.sources;
  const { keyGroups = state.keyGroups[0], period } = operator.upgrade?.(state.keyGroups[0], clock.span) ?? {};
  return { ...state, keyGroups: [keyGroups], sources: [{ clock: { ...clock, period }, accounts }] };
}

function paceOf({ needsOrder, operator, scope }: Plan, { isLive }: ReplayableSource): Pace {
  if (!needsOrder) return operator.prefersOrder && !isLive ? 'optimistic' : 'blocking';
  // Without times, the input's order is the order, whatever it comes from.
  if (!scope.timeline) return 'live';
  if (!isLive) return 'optimistic';
  return operator.answersEarly ? 'live' : 'blocking';
}
