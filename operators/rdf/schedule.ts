/** When a query runs, and what its windows then hold. Evaluations are numbered by their multiple of COMPUTED EVERY. */
import type { Query } from '../../protocol/language/sparql/algebra.ts';
import type { Zone } from '../../protocol/time/zone.ts';
import { ownerOf } from '../shared/keys/key-groups.ts';
import { gridOf } from '../shared/windows/grid.ts';
import { reachOfDates } from '../shared/windows/timeline.ts';

/**
 * Evaluations are dealt to this many key groups in turn, and an element goes to each lane that will see it. More lanes
 * would let more workers evaluate, but would repeat a sliding window more often in a snapshot. It is a stored format.
 */
export const LANES = 16;
/** ISTREAM and DSTREAM need the evaluation before too, so a lane has several in a row. */
const RUN_OF_CHANGES = 4;

export const hasLane = (lanes: number, lane: number): boolean => ((lanes >> lane) & 1) === 1;

/** A bit for each of the owner's lanes. */
export function lanesOf(owner: number, owners: number): number {
  let lanes = 0;
  for (let lane = 0; lane < LANES; lane++) if (ownerOf(lane, owners) === owner) lanes |= 1 << lane;
  return lanes;
}

export type Schedule = ReturnType<typeof scheduleOf>;

export function scheduleOf(query: Query, zone: Zone) {
  const grid = gridOf(query.every ?? { amount: 1 }, zone);
  // An answer needs `lookBack` evaluations before its own.
  const [lookBack, run] = query.reports === 'RSTREAM' ? [0, 1] : [1, RUN_OF_CHANGES];
  const windows = query.windows.map(({ stream, range, step }) => ({
    stream,
    range: reachOfDates(range, step, zone),
    steps: gridOf(step, zone),
  }));
  const laneOf = (evaluation: number): number => ((Math.floor(evaluation / run) % LANES) + LANES) % LANES;

  function firstFrom(time: number): number {
    const evaluation = grid.indexOf(time);
    return grid.start(evaluation) < time ? evaluation + 1 : evaluation;
  }

  /** The window holds the elements from the first time up to, but not at, the second. */
  function extent(window: number, evaluation: number): [number, number] {
    const { range, steps } = windows[window];
    const end = steps.start(steps.indexOf(grid.start(evaluation)));
    return [range.startOf(end), end];
  }

  /** The earliest time in a stream that this evaluation or a later one needs. */
  function horizon(stream: number, evaluation: number): number {
    const starts = windows.map((each, at) =>
      each.stream === stream ? extent(at, evaluation - lookBack)[0] : Infinity,
    );
    return Math.min(...starts);
  }

  /** A bit for each lane that needs an element for some evaluation from `earliest` on. */
  function lanesFor(stream: number, time: number, earliest = -Infinity): number {
    let lanes = 0;
    for (const { stream: own, range, steps } of windows) {
      if (own !== stream) continue;
      const first = Math.max(earliest, firstFrom(steps.start(steps.indexOf(time) + 1)));
      const end = firstFrom(steps.start(steps.indexOf(range.lastEndUpTo(time)) + 1)) + lookBack;
      for (let evaluation = first; evaluation < Math.min(end, first + LANES * run); evaluation++)
        lanes |= 1 << laneOf(evaluation);
    }
    return lanes;
  }
  return { grid, laneOf, extent, horizon, lanesFor };
}
