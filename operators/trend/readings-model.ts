import { varianceOf, type Model, type Stretch } from './model.ts';
import { ANCHOR_X, ANCHOR_Y, MOMENTS, N, X, Y, YY, addPoint, joinMoments } from './moments.ts';

/** TREND of readings that are all certain to be there. The line is linear in their values, so its sketch is exact. */
export function readingsModel(per: number): Model {
  const combine: Model['combine'] = (into, at, entries, entryAt) => joinMoments(into, at, into, at, entries, entryAt);
  return {
    entryWidth: MOMENTS,
    summaryWidth: MOMENTS,
    accumulate: (rows, touched, into) => sumReadings(rows, touched, into, MOMENTS, 0),
    isEmpty: (entries, at) => entries[at + N] === 0,
    combine,
    fold: combine,
    join: (into, a, aAt, b, bAt) => joinMoments(into, 0, a, aAt, b, bAt),
    describe(sums, { from }, sketch) {
      sketch.fit(sums, 0, from, per);
      sketch.count = sums[N];
    },
  };
}

/**
 * Sums readings, weighted by probability, into the moments at `cell * stride`; those that may not be there go
 * `doubtful` further on. A first pass anchors the moments at their mean.
 */
export function sumReadings(
  { readings, cells, start, end }: Stretch,
  touched: Int32Array,
  into: Float64Array,
  stride: number,
  doubtful: number,
): void {
  const { times, probabilities, means, spreads } = readings;
  for (let row = start; row < end; row++) {
    const weight = probabilities[row];
    const at = cells[row] * stride + +(weight < 1) * doubtful;
    if (into[at + N] === 0) {
      into[at + ANCHOR_X] = times[row];
      into[at + ANCHOR_Y] = means[row];
    }
    into[at + N] += weight;
    into[at + X] += weight * (times[row] - into[at + ANCHOR_X]);
    into[at + Y] += weight * (means[row] - into[at + ANCHOR_Y]);
  }
  for (let i = 0; i < touched.length; i++) {
    anchorAtMean(into, touched[i] * stride);
    anchorAtMean(into, touched[i] * stride + doubtful);
  }
  for (let row = start; row < end; row++) {
    const weight = probabilities[row];
    const at = cells[row] * stride + +(weight < 1) * doubtful;
    addPoint(into, at, times[row], means[row], weight, weight * varianceOf(readings, row));
    // Each alternative is a point of the scatter.
    if (spreads) into[at + YY] += weight * spreads[row];
  }
}

function anchorAtMean(sums: Float64Array, at: number): void {
  if (sums[at + N] === 0) return;
  sums[at + ANCHOR_X] += sums[at + X] / sums[at + N];
  sums[at + ANCHOR_Y] += sums[at + Y] / sums[at + N];
  sums[at + N] = sums[at + X] = sums[at + Y] = 0;
}
