/**
 * A whole input's times, as stretches with no long jump inside them. Input in any order has been seen to have no such jump
 * once they have all run into one. If several are left, the fullest is the input's own, and the rows of the others are strays.
 */
import type { Evaluated } from '../operators/scan/projection.ts';
import { Fate } from '../operators/scan/verdicts.ts';
import type { Span } from '../operators/shared/windows/span.ts';
import type { Timeline } from '../operators/shared/windows/timeline.ts';
import type { Fault } from '../protocol/formats/values/rows.ts';

export type Fence = { readonly first: number; readonly last: number };
export type Stretch = Fence & { readonly rows: number };

/** Only the fullest are kept, since any two are enough to show that there are strays. */
const MOST_STRETCHES = 1000;

/** NaN is passed over. */
export function stretchesOf(times: Float64Array, { first, last }: Span, longestJump: number): Stretch[] {
  if (first > last) return [];
  if (last - first <= longestJump) return [{ first, last, rows: countTimes(times) }];
  const sorted = times.toSorted().subarray(0, countTimes(times));
  const stretches: Stretch[] = [];
  for (let start = 0, end = 1; end <= sorted.length; end++) {
    if (sorted[end] - sorted[end - 1] <= longestJump) continue;
    stretches.push({ first: sorted[start], last: sorted[end - 1], rows: end - start });
    start = end;
  }
  return stretches;
}

function countTimes(times: Float64Array): number {
  let count = 0;
  for (let row = 0; row < times.length; row++) count += +!Number.isNaN(times[row]);
  return count;
}

/** The fullest comes first, and of equals the earliest. */
export function joinStretches(stretches: readonly Stretch[], longestJump: number): Stretch[] {
  const joined: Stretch[] = [];
  for (const next of stretches.toSorted((a, b) => a.first - b.first)) {
    const open = joined.at(-1);
    if (!open || next.first - open.last > longestJump) joined.push(next);
    else joined.splice(-1, 1, { ...open, last: Math.max(open.last, next.last), rows: open.rows + next.rows });
  }
  return joined.toSorted((a, b) => b.rows - a.rows).slice(0, MOST_STRETCHES);
}

export function describeStray(time: number, timeline: Timeline): string {
  return `The time ${timeline.show(time)} is so far from the others that there would be more answers between them than --max-gap allows. Put it right, or use a shorter window`;
}

/** Makes faults of the rows outside the fence. */
export function fenced(evaluated: Evaluated, { first, last }: Fence, timeline: Timeline): Evaluated {
  const { batch } = evaluated;
  const isStray = (time: number): boolean => time < first || time > last;
  const firstStray = batch.times.findIndex(isStray);
  if (firstStray < 0) return evaluated;
  // Only a batch's first fault is ever shown.
  const problem = describeStray(batch.times[firstStray], timeline);
  const fates = evaluated.fates ?? new Uint8Array(batch.times.length);
  const strays: Fault[] = [];
  const times = batch.times.map((time, row) => {
    if (!isStray(time)) return time;
    strays.push({ row, problem });
    fates[row] = Fate.VOID;
    return NaN;
  });
  const faults = evaluated.faults.concat(strays).toSorted((a, b) => a.row - b.row);
  return { ...evaluated, batch: { ...batch, times }, fates, faults, isSorted: false };
}
