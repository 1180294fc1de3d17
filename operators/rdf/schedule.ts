/** When a query runs, and what its windows then hold. Evaluations are numbered by their multiple of COMPUTED EVERY. */
import type { Query } from '../../protocol/language/sparql/algebra.ts';
import type { Zone } from '../../protocol/time/zone.ts';
import { gridOf, type Grid } from '../shared/windows/grid.ts';
import type { Reach } from '../shared/windows/reach.ts';
import { reachOfDates } from '../shared/windows/timeline.ts';

/**
 * Evaluations are dealt to this many key groups in turn, and an element goes to each lane that will see it. More lanes
 * would let more workers evaluate, but would repeat a sliding window more often in a snapshot. It is a stored format.
 */
export const LANES = 16;
/** ISTREAM and DSTREAM need the evaluation before too, so a lane has several in a row. */
const RUN_OF_CHANGES = 4;

export class Schedule {
  readonly grid: Grid;
  /** How many evaluations before its own an answer needs. */
  readonly lookBack: number;
  readonly #windows: readonly { readonly stream: number; readonly range: Reach; readonly steps: Grid }[];
  readonly #run: number;

  constructor({ every = { amount: 1 }, windows, reports }: Query, zone: Zone) {
    this.grid = gridOf(every, zone);
    this.lookBack = reports === 'RSTREAM' ? 0 : 1;
    this.#run = reports === 'RSTREAM' ? 1 : RUN_OF_CHANGES;
    this.#windows = windows.map(({ stream, range, step }) => ({
      stream,
      range: reachOfDates(range, step, zone),
      steps: gridOf(step, zone),
    }));
  }

  laneOf(evaluation: number): number {
    return ((Math.floor(evaluation / this.#run) % LANES) + LANES) % LANES;
  }

  /** The window holds the elements from the first time up to, but not at, the second. */
  extent(window: number, evaluation: number): [number, number] {
    const { range, steps } = this.#windows[window];
    const end = steps.start(steps.indexOf(this.grid.start(evaluation)));
    return [range.startOf(end), end];
  }

  /** The earliest time in a stream that this evaluation or a later one needs. */
  horizon(stream: number, evaluation: number): number {
    return Math.min(
      ...this.#windows.map((each, at) =>
        each.stream === stream ? this.extent(at, evaluation - this.lookBack)[0] : Infinity,
      ),
    );
  }

  /** A bit for each lane that needs an element for some evaluation from `earliest` on. */
  lanesFor(stream: number, time: number, earliest = -Infinity): number {
    let lanes = 0;
    for (const { stream: own, range, steps } of this.#windows) {
      if (own !== stream) continue;
      const first = Math.max(earliest, this.#firstFrom(steps.start(steps.indexOf(time) + 1)));
      const end = this.#firstFrom(steps.start(steps.indexOf(range.lastEndUpTo(time)) + 1)) + this.lookBack;
      for (let evaluation = first; evaluation < Math.min(end, first + LANES * this.#run); evaluation++)
        lanes |= 1 << this.laneOf(evaluation);
    }
    return lanes;
  }

  #firstFrom(time: number): number {
    const evaluation = this.grid.indexOf(time);
    return this.grid.start(evaluation) < time ? evaluation + 1 : evaluation;
  }
}
