/**
 * How much a line varies because readings may be absent, to first order.
 *
 * A reading with probability p moves the line as a point with variance p(1 − p)·r² would, where r is its residual.
 * The line is not known until the end, so these are the sums of p(1 − p)·dxⁱ·dyʲ from which that can be worked out.
 */
import { ANCHOR_X, ANCHOR_Y, N, V, X, XX, XY, Y } from './moments.ts';

/** Where the powers of dx start for each power of dy, and how many there are. */
const STARTS = [0, 5, 9];
const POWERS = [5, 4, 3];
export const PRESENCE = 12;

export function addPresence(sums: Float64Array, at: number, dx: number, dy: number, probability: number): void {
  let weight = probability * (1 - probability);
  for (let j = 0, index = at; j < 3; j++, weight *= dy) {
    for (let i = 0, term = weight; i < POWERS[j]; i++, term *= dx) sums[index++] += term;
  }
}

const shifted = new Float64Array(PRESENCE);

/** Adds sums whose anchor lies (sx, sy) beyond that of `into`. */
export function addShifted(into: Float64Array, sums: Float64Array, at: number, sx: number, sy: number): void {
  for (let index = 0; index < PRESENCE; index++) shifted[index] = sums[at + index];
  for (let j = 0; j < 3; j++) {
    // Pascal's triangle, in place.
    for (let done = 1; done < POWERS[j]; done++) {
      for (let i = STARTS[j] + POWERS[j] - 1; i >= STARTS[j] + done; i--) shifted[i] += sx * shifted[i - 1];
    }
  }
  for (let i = 0; i < POWERS[2]; i++) shifted[STARTS[2] + i] += sy * (2 * shifted[STARTS[1] + i] + sy * shifted[i]);
  for (let i = 0; i < POWERS[1]; i++) shifted[STARTS[1] + i] += sy * shifted[i];
  for (let index = 0; index < PRESENCE; index++) into[index] += shifted[index];
}

const centred = new Float64Array(PRESENCE);

/** Adds that variance to `moments`, which hold all of a cell's readings. The presence sums are about (x, y). */
export function addPresenceVariance(moments: Float64Array, sums: Float64Array, at: number, x: number, y: number): void {
  addShifted(centred.fill(0), sums, at, x - moments[ANCHOR_X], y - moments[ANCHOR_Y]);
  const meanX = moments[X] / moments[N];
  const b = (moments[XY] - meanX * moments[Y]) / (moments[XX] - meanX * moments[X]);
  const a = moments[Y] / moments[N] - b * meanX;
  for (let i = 0; i < 3; i++) {
    const onLine = a * a * centred[i] + 2 * a * b * centred[i + 1] + b * b * centred[i + 2];
    const crossed = a * centred[STARTS[1] + i] + b * centred[STARTS[1] + i + 1];
    moments[V + i] += centred[STARTS[2] + i] - 2 * crossed + onLine;
  }
}
