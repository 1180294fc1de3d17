import { portable } from '../../operators/scan/resources.ts';
import type { Plan } from '../../operators/statement.ts';
import { ManyworldsError, UsageError, errorFrom, plural } from '../../protocol/errors.ts';
import { UnknownField } from '../../protocol/formats/output/layout.ts';
import { Miscut } from '../../protocol/formats/values/rows.ts';
import { NO_ROWS, type QueryStats, type Pace, type Checkpoint, type AttemptState } from '../checkpoint/checkpoint.ts';
import { Journal } from '../checkpoint/journal.ts';
import type { Event, ReplayableSource } from '../checkpoint/replay.ts';
import { Paused } from '../contract/delivery.ts';
import { checkpointMilliseconds, latenessFrom, longestJump } from '../contract/options.ts';
import { Reshuffle, WorkerDeath } from '../contract/worker-pool.ts';
import { Overlap, ChangedInput, OutOfOrder, Attempt } from './attempt.ts';
import { Checkpointer } from './checkpointer.ts';
import { Clock, Strays } from './clock.ts';
import type { Job } from './job.ts';
import { RowCounts } from './row-counts.ts';

const SORT_MEGABYTES = 512;
const MOST_DEATHS = 3;

/** Plays a source into an attempt, and into a new attempt from the last checkpoint whenever that one is lost. */
export class Scheduler {
  /** Absent before the first rows, and between a loss and the next attempt. */
  attempt: Attempt | undefined;
  readonly checkpointer: Checkpointer;
  readonly #job: Job;
  readonly #source: ReplayableSource;
  /** By source. */
  #counts: readonly RowCounts[] = [];
  #timer: NodeJS.Timeout | undefined;
  #furthest = -1;
  #deaths = 0;
  #encodesOnWorkers = true;
  #doBatchesOverlap = false;

  constructor(job: Job, source: ReplayableSource) {
    this.#job = job;
    this.#source = source;
    this.checkpointer = new Checkpointer(job.outbox, job.reader, job.store);
  }

  get stats(): QueryStats {
    const total = { ...NO_ROWS };
    for (const name of Object.keys(total) as (keyof QueryStats)[])
      for (const { stats } of this.#counts) total[name] += stats[name];
    return total;
  }

  /** For input other than what the saved state was made from. */
  refusal(): Error {
    const { state } = this.#job.options;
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
    const job = this.#job;
    const from = this.checkpointer.latest;
    const events = this.#source.play(from?.attempt?.replayFrom ?? 0)[Symbol.asyncIterator]();
    try {
      if (from) await this.#start(from);
      for (let next; !(next = await (this.attempt ?? job.gate).during(events.next())).done;) {
        if (job.isPausing && !this.#source.isLive) break;
        if (job.isFinished && !this.attempt?.isReplaying) throw this.refusal();
        await (this.attempt ?? (await this.#startFrom(next.value))).feed(next.value);
      }
    } catch (error) {
      if (!(error instanceof Paused)) throw error;
    } finally {
      void events.return?.().catch(() => {});
    }

    const { attempt } = this;
    const { isPausing, options } = job;
    clearInterval(this.#timer);
    await attempt?.settle();
    if (!attempt) job.notify(isPausing ? 'Paused before any row.' : 'The input has no rows.');
    if (!attempt) return undefined;
    if (attempt.isReplaying && isPausing) return undefined;
    if (attempt.isReplaying) throw new ChangedInput();
    if (job.isFinished) {
      job.notify(`The run in ${options.state} had already finished.`);
      return undefined;
    }
    if (!isPausing) {
      for (const counts of this.#counts) counts.checkColumns();
      await attempt.finish();
    }
    if (options.state !== undefined) await this.checkpointer.take(attempt, !isPausing);
    const more = this.#source.isLive ? ', and with --finish closes the last windows' : '';
    if (isPausing)
      job.notify(`Paused after ${plural(this.stats.rows, 'row')}. The same command goes on from there${more}.`);
    else if (this.stats.rows === 0) job.notify('The input has no rows.');
    const remarks = job.plan?.operator.conclude?.(attempt.tallies, isPausing) ?? [];
    return this.#counts.map((counts, source) => counts.close(source === 0 ? remarks : [])).find((error) => error);
  }

  /** Rethrows what another attempt would not cure. */
  #prepareRetry(error: Error): void {
    const { latest } = this.checkpointer;
    if (error instanceof ChangedInput) throw this.refusal();
    if (error.name === Miscut.name && latest) {
      this.#job.dealsRanges = false;
      return this.checkpointer.reset(latest);
    }
    // The coordinator sees all the answers of a time before it chooses their columns.
    if (error.name === UnknownField.name && this.#encodesOnWorkers) return void (this.#encodesOnWorkers = false);
    if (error instanceof Overlap) return void (this.#doBatchesOverlap = true);
    if (error instanceof OutOfOrder && latest)
      return this.checkpointer.reset({ schemas: latest.schemas, pace: 'blocking' });
    if (error instanceof Strays && latest)
      return this.checkpointer.reset({ schemas: latest.schemas, pace: 'blocking', fences: error.fences });
    if (!(error instanceof WorkerDeath) || this.#job.gate.error) throw error;
    // An attempt that got past all that the last one had been given, or had nothing to do, has died of something else.
    if ((this.attempt?.position ?? 0) > this.#furthest || this.attempt?.wasIdle)
      [this.#deaths, this.#furthest] = [0, this.attempt?.fed ?? 0];
    if (!(error instanceof Reshuffle)) this.#deaths++;
    if (this.#deaths >= MOST_DEATHS) {
      throw new ManyworldsError(
        `${error.message}. That is ${MOST_DEATHS} deaths at one place, soon after ${this.#counts[0]?.place}, so the query stops.`,
      );
    }
    return this.#job.notify(`${error.message}. New workers go on from the last checkpoint.`);
  }

  async #startFrom(first: Event): Promise<Attempt> {
    const schemas = (first.samples ?? [first.sample]).map((sample, source) => this.#job.schemaOf(sample, source));
    this.checkpointer.reset({ schemas, pace: paceOf(this.#job.planFor(schemas), this.#source) });
    return this.#start(this.checkpointer.latest as Checkpoint);
  }

  async #start({ schemas, pace, fences, attempt: saved }: Checkpoint): Promise<Attempt> {
    const job = this.#job;
    const { options, outbox, text } = job;
    const plan = job.planFor(schemas);
    const state = saved?.isVersion1 ? upgraded(saved, plan) : saved;
    const { timeline, settings } = plan.scope;
    const { actors, lost, isRemote, bytesAWorker } = await job.gate.during(job.home.pool());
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
      ({ scope }, source) => new RowCounts(scope, job, state?.sources[source].accounts, this.#counts[source]),
    ));
    this.checkpointer.rewind();
    // Without a state, a whole input is read again from its start. Only nodes are lost often enough to need more.
    const log = this.#source instanceof Journal ? this.#source.log : undefined;
    const isNeeded = log !== undefined || options.state !== undefined;
    const isSaved = isNeeded || isRemote;
    const isPlain = plan.scans.length === 1 && !plan.scope.hasAlternatives;
    const areBatchesSegments = isPlain && pace !== 'blocking' && !isSaved && !this.#doBatchesOverlap;
    const keepsLateRows = options.late !== undefined;
    const onChange = (): void => job.gate.check();
    const setup = { actors, lost, isRemote, plan, spec, clocks, counts, outbox, keepsLateRows, onChange };
    const attempt = (this.attempt = new Attempt({ ...setup, areBatchesSegments }, state));

    const take = (): void =>
      void this.checkpointer.takeIfDue(attempt, log).catch((error: unknown) => attempt.close(errorFrom(error)));
    if (isSaved) this.#timer = setInterval(take, checkpointMilliseconds(options, isNeeded ? 1 : 10)).unref();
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
