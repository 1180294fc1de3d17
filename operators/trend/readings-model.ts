import { Scratch } from '../scratch.ts';
import { varianceOf, type Entries, type Model, type Readings } from './model.ts';
import { ANCHOR_X, ANCHOR_Y, MOMENTS, N, X, Y, YY, addPoint, joinMoments } from './moments.ts';
import type { Sketch } from './sketch.ts';
import type { Window } from './windows.ts';

/** TREND of readings that are all certain to be there. The line is linear in their values, so its sketch is exact. */
export class ReadingsModel implements Model {
  readonly entryWidth = MOMENTS;
  readonly summaryWidth = MOMENTS;
  readonly #per: number;

  constructor(per: number) {
    this.#per = per;
  }

  accumulate(readings: Readings, { codes, size }: Entries, into: Float64Array): void {
    sumReadings(readings, codes, size, into, MOMENTS);
  }

  combine(into: Float64Array, at: number, entries: Float64Array, entryAt: number): void {
    joinMoments(into, at, into, at, entries, entryAt);
  }

  fold(into: Float64Array, at: number, entries: Float64Array, entryAt: number): void {
    this.combine(into, at, entries, entryAt);
  }

  join(into: Float64Array, a: Float64Array, aAt: number, b: Float64Array, bAt: number): void {
    joinMoments(into, 0, a, aAt, b, bAt);
  }

  describe(sums: Float64Array, { from }: Window, sketch: Sketch): void {
    sketch.fit(sums, 0, from, this.#per);
    sketch.count = sums[N];
  }
}

const meanScratch = new Scratch(Float64Array);
/** Of the moments, those up to Y are enough for a mean. */
const MEAN_WIDTH = Y + 1;

/** Sums readings, weighted by probability, into the moments at `codes[row] * stride`. A first pass anchors each at its mean. */
export function sumReadings(
  readings: Readings,
  codes: Int32Array,
  size: number,
  into: Float64Array,
  stride: number,
): void {
  const { times, probabilities, means, spreads } = readings;
  const rough = meanScratch.zeros(size * MEAN_WIDTH);
  for (let row = 0; row < codes.length; row++) {
    const at = codes[row] * MEAN_WIDTH;
    if (rough[at + N] === 0) {
      rough[at + ANCHOR_X] = times[row];
      rough[at + ANCHOR_Y] = means[row];
    }
    rough[at + N] += probabilities[row];
    rough[at + X] += probabilities[row] * (times[row] - rough[at + ANCHOR_X]);
    rough[at + Y] += probabilities[row] * (means[row] - rough[at + ANCHOR_Y]);
  }
  for (let code = 0, at = 0; code < size; code++, at += MEAN_WIDTH) {
    if (rough[at + N] === 0) continue;
    into[code * stride + ANCHOR_X] = rough[at + ANCHOR_X] + rough[at + X] / rough[at + N];
    into[code * stride + ANCHOR_Y] = rough[at + ANCHOR_Y] + rough[at + Y] / rough[at + N];
  }
  for (let row = 0; row < codes.length; row++) {
    const weight = probabilities[row];
    addPoint(into, codes[row] * stride, times[row], means[row], weight, weight * varianceOf(readings, row));
    // Each alternative is a point of the scatter.
    if (spreads) into[codes[row] * stride + YY] += weight * spreads[row];
  }
}
