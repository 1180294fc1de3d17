/**
 * Cuts the held batches into segments of time, from their summaries alone. Batches that are already in order come out
 * whole, on the workers that hold them; those that overlap are merged, a bounded number of rows at a time.
 */
import { countUpTo, justAfter } from '../../operators/shared/windows/span.ts';
import { MARK_ROWS, type Skipped, type Actor, type Cut, type RunSummary } from '../../workers/actor.ts';

const SEGMENT_MARKS = 2 ** 18 / MARK_ROWS;

interface HeldRun extends RunSummary {
  readonly channel: number;
  readonly batch: number;
  readonly worker: number;
}

interface PlannedSegment {
  /** No row of it is later, and no row of a later segment is earlier. */
  readonly time: number;
  readonly cuts: readonly (Cut & { readonly worker: number })[];
}

/** Rows are ordered by time, then by batch. */
interface Position {
  readonly time: number;
  readonly batch: number;
}

interface Pending extends HeldRun {
  /** None of its remaining rows is earlier. */
  next: number;
}

const compare = (a: Position, b: Position): number => a.time - b.time || a.batch - b.batch;

/** Has a segment's holders give up its rows to one of them, which splits it. */
export async function release(
  actors: readonly Actor[],
  query: number,
  number: number,
  { cuts }: PlannedSegment,
): Promise<Skipped[]> {
  const holders = [...new Set(cuts.map(({ worker }) => worker))];
  const segment = { number, splitter: holders[Math.abs(number) % holders.length], holders: holders.length };
  const cutsOf = (holder: number): Cut[] => cuts.filter(({ worker }) => worker === holder);
  const releases = holders.map((holder) => actors[holder].release(query, segment, cutsOf(holder)));
  return (await Promise.all(releases)).flat();
}

export class Segmenter {
  /** Whether all the rows of one time must share a segment, as alternatives must. */
  readonly #keepsTimesWhole: boolean;
  #waiting: Pending[] = [];
  #isWaitingSorted = true;
  /** The runs that the cutting has reached. */
  #active: Pending[] = [];

  constructor(keepsTimesWhole: boolean) {
    this.#keepsTimesWhole = keepsTimesWhole;
  }

  /** The first batch that still has rows here. */
  get oldestBatch(): number {
    return [...this.#active, ...this.#waiting].reduce((oldest, { batch }) => Math.min(oldest, batch), Infinity);
  }

  /** The rows before this time can leave. */
  horizonAt(clock: number): number {
    return this.#keepsTimesWhole ? clock : justAfter(clock);
  }

  copy(): Segmenter {
    const copy = new Segmenter(this.#keepsTimesWhole);
    for (const run of [...this.#active, ...this.#waiting]) copy.add({ ...run, first: run.next });
    return copy;
  }

  add(run: HeldRun): void {
    this.#waiting.push({ ...run, next: run.first });
    this.#isWaitingSorted = false;
  }

  /** The segments that can leave, given that no row earlier than `clock` is to come. */
  *upTo(clock: number): Generator<PlannedSegment> {
    const horizon = this.horizonAt(clock);
    while (horizon > -Infinity && this.#waiting.length + this.#active.length > 0) {
      const end = this.#nextEnd();
      const cuts = this.#active
        .map((run) => ({ run, before: Math.min(horizon, run.batch <= end.batch ? justAfter(end.time) : end.time) }))
        .filter(({ run, before }) => run.next < before);
      if (cuts.length === 0) return;
      for (const { run, before } of cuts) run.next = before;
      this.#active = this.#active.filter((run) => run.next <= run.last);
      yield {
        time: Math.min(end.time, clock),
        cuts: cuts.map(({ run: { channel, batch, worker }, before }) => ({ channel, batch, worker, before })),
      };
    }
  }

  /** Where the first run ends, or sooner if many overlap. It makes active every run that starts by then. */
  #nextEnd(): Position {
    const startOf = ({ next, batch }: Pending): Position => ({ time: next, batch: this.#keepsTimesWhole ? -1 : batch });
    const least = (a: Position, b: Position): Position => (compare(b, a) < 0 ? b : a);
    const endOf = ({ last, batch }: Pending): Position => ({ time: last, batch });
    if (!this.#isWaitingSorted) this.#waiting = this.#waiting.toSorted((a, b) => b.next - a.next || b.batch - a.batch);
    this.#isWaitingSorted = true;

    let end = this.#active.map(endOf).reduce(least, { time: Infinity, batch: 0 });
    for (let run; (run = this.#waiting.at(-1)) && compare(startOf(run), end) <= 0; this.#waiting.pop()) {
      this.#active.push(run);
      end = least(end, endOf(run));
    }
    if (this.#active.length > 2) {
      const quota = Math.ceil(SEGMENT_MARKS / this.#active.length);
      for (const { marks, next, batch } of this.#active) {
        end = least(end, { time: marks[countUpTo(marks, next, true) + quota] ?? Infinity, batch });
      }
    }
    if (!this.#keepsTimesWhole) return end;
    // The rows at the end time may be shared with other runs. They go by themselves, so that the rest need not be merged.
    return { time: end.time, batch: this.#active.some(({ next }) => next < end.time) ? -1 : Infinity };
  }
}
