/** TREND SUM and COUNT: the line through the totals of ticks. It is linear in the rows, so its sketch is exact. */
import type { Model } from './model.ts';
import { ANCHOR_X, ANCHOR_Y, MOMENTS, N, X, XX, XY, Y, YY, anchorAndAdd, joinMoments } from './moments.ts';
import type { Shares } from './object-variances.ts';

/** An entry: the expected number of rows, the mean and variance of their total, and how many there are. */
const COUNT = 0;
const TOTAL = 1;
const VARIANCE = 2;
const ROWS = 3;
const WIDTH = 4;

/** A summary: the moments of the ticks that have rows, then the expected number of rows. */
const SUMMARY_COUNT = MOMENTS;

/** Replaces the variances of the `touched` entries with those of the objects' shares. */
export function setVariances(entries: Float64Array, touched: Int32Array, { cells, terms }: Shares): void {
  for (let i = 0; i < touched.length; i++) entries[touched[i] * WIDTH + VARIANCE] = 0;
  for (let share = 0; share < cells.length; share++) entries[(cells[share] << 2) | VARIANCE] += terms[(share << 1) | 1];
}

export const TOTALS: Model = {
  entryWidth: WIDTH,
  summaryWidth: MOMENTS + 1,

  accumulate({ readings: { probabilities, means, variances }, cells, start, end }, _, into) {
    for (let row = start; row < end; row++) {
      const at = cells[row] << 2;
      const probability = probabilities[row];
      const mean = means[row];
      const expected = probability * mean;
      const variance = variances === undefined ? 0 : variances[row];
      into[at | COUNT] += probability;
      into[at | TOTAL] += expected;
      into[at | VARIANCE] += expected * (1 - probability) * mean + probability * variance;
      into[at | ROWS]++;
    }
  },

  isEmpty: (entries, at) => entries[at + ROWS] === 0,

  combine(into, at, entries, entryAt) {
    into[at + COUNT] += entries[entryAt + COUNT];
    into[at + TOTAL] += entries[entryAt + TOTAL];
    into[at + VARIANCE] += entries[entryAt + VARIANCE];
    into[at + ROWS] += entries[entryAt + ROWS];
  },

  fold(into, at, entries, entryAt, tick) {
    anchorAndAdd(into, at, tick, entries[entryAt + TOTAL], 1, entries[entryAt + VARIANCE]);
    into[at + SUMMARY_COUNT] += entries[entryAt + COUNT];
  },

  join(into, a, aAt, b, bAt) {
    joinMoments(into, 0, a, aAt, b, bAt);
    into[SUMMARY_COUNT] = a[aAt + SUMMARY_COUNT] + b[bAt + SUMMARY_COUNT];
  },

  describe(sums, { low, high }, sketch) {
    // The ticks without rows are points at y = 0. Their sums of x are those of all the ticks, less the others'.
    const ticks = high - low;
    const empty = ticks - sums[N];
    const zero = -sums[ANCHOR_Y];
    const middle = low + (ticks - 1) / 2 - sums[ANCHOR_X];
    sums[XY] += zero * (ticks * middle - sums[X]);
    sums[Y] += zero * empty;
    sums[YY] += zero * zero * empty;
    sums[N] = ticks;
    sums[X] = ticks * middle;
    sums[XX] = ticks * (middle * middle + (ticks * ticks - 1) / 12);
    sketch.fit(sums, 0, low, 1);
    sketch.count = sums[SUMMARY_COUNT];
  },

  rowsIn: (entries, at) => entries[at + ROWS],
};
