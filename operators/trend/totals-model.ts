/** TREND SUM and COUNT: the line through the totals of ticks. It is linear in the rows, so its sketch is exact. */
import type { Model } from './model.ts';
import { ANCHOR_X, ANCHOR_Y, MOMENTS, N, X, XX, XY, Y, YY, anchorAndAdd, joinMoments } from './moments.ts';
import type { Points } from './windows.ts';

/** An entry: the expected number of rows, the mean and variance of their total, and how many there are. */
const COUNT = 0;
const TOTAL = 1;
export const VARIANCE = 2;
const ROWS = 3;
const WIDTH = 4;

/**
 * A row that lacks its measure comes with probability 0, and counts this little among ROWS. So a tick whose rows all
 * lack it, a gap, has an entry with ROWS below 1.
 */
const TRACE = 1e-30;

/**
 * A summary: the moments of the ticks that have rows, then the expected number of rows. Then of the gaps: their number,
 * one of their ticks, and Σdx and Σdx² about that tick.
 */
const SUMMARY_COUNT = MOMENTS;
const [GAPS, GAP_ANCHOR, GAP_X, GAP_XX] = [MOMENTS + 1, MOMENTS + 2, MOMENTS + 3, MOMENTS + 4];

/** Adds gaps, whose sums are about `anchor`, to those of a summary. */
function addGaps(into: Float64Array, at: number, count: number, anchor: number, x: number, xx: number): void {
  if (into[at + GAPS] === 0) into[at + GAP_ANCHOR] = anchor;
  const shift = anchor - into[at + GAP_ANCHOR];
  into[at + GAPS] += count;
  into[at + GAP_X] += x + count * shift;
  into[at + GAP_XX] += xx + shift * (2 * x + count * shift);
}

function allTicks(count: number): Points {
  return { count, centre: (count - 1) / 2, spread: (count * (count * count - 1)) / 12 };
}

export const TOTALS: Model = {
  entryWidth: WIDTH,
  summaryWidth: MOMENTS + 5,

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
      into[at | ROWS] += probability > 0 ? 1 : TRACE;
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
    if (entries[entryAt + ROWS] < 1) return addGaps(into, at, 1, tick, 0, 0);
    anchorAndAdd(into, at, tick, entries[entryAt + TOTAL], 1, entries[entryAt + VARIANCE]);
    into[at + SUMMARY_COUNT] += entries[entryAt + COUNT];
  },

  join(into, a, aAt, b, bAt) {
    joinMoments(into, 0, a, aAt, b, bAt);
    into[SUMMARY_COUNT] = a[aAt + SUMMARY_COUNT] + b[bAt + SUMMARY_COUNT];
    for (let slot = GAPS; slot <= GAP_XX; slot++) into[slot] = a[aAt + slot];
    if (b[bAt + GAPS] > 0) addGaps(into, 0, b[bAt + GAPS], b[bAt + GAP_ANCHOR], b[bAt + GAP_X], b[bAt + GAP_XX]);
  },

  describe(sums, { low, high, points = allTicks(high - low) }, sketch) {
    // The points are the window's ticks less the cell's gaps. Those without rows are at y = 0.
    const ticks = points.count - sums[GAPS];
    const middle = low - sums[ANCHOR_X] + points.centre;
    const shift = sums[GAP_ANCHOR] - sums[ANCHOR_X];
    const x = points.count * middle - (sums[GAP_X] + sums[GAPS] * shift);
    const gapSquares = sums[GAP_XX] + shift * (2 * sums[GAP_X] + sums[GAPS] * shift);
    const empty = ticks - sums[N];
    const zero = -sums[ANCHOR_Y];
    // With no empty tick, the sums are whole as they are, and free of the rounding of a difference.
    if (empty > 0) {
      sums[XY] += zero * (x - sums[X]);
      sums[Y] += zero * empty;
      sums[YY] += zero * zero * empty;
      sums[N] = ticks;
      sums[X] = x;
      sums[XX] = points.count * middle * middle + points.spread - gapSquares;
    }
    sketch.fit(sums, 0, low, 1);
    sketch.count = sums[SUMMARY_COUNT];
  },

  hasRows: (summaries, at) => summaries[at + N] > 0,

  isEmptySummary: (summaries, at) => summaries[at + N] + summaries[at + GAPS] === 0,

  rowsIn: (entries, at) => Math.floor(entries[at + ROWS]),
};
