/**
 * The sums that a least-squares line needs, as `MOMENTS` numbers at an offset in an array.
 *
 * They are sums of dx = x − ANCHOR_X and dy = y − ANCHOR_Y. Raw sums of epoch times would cancel to nothing; about an
 * anchor among the points they keep their digits, and a constant series has a slope of exactly 0.
 */
export const ANCHOR_X = 0;
export const ANCHOR_Y = 1;
/** Σw, Σw·dx, Σw·dy, Σw·dx², Σw·dx·dy and Σw·dy², where w is a point's weight. */
export const N = 2;
export const X = 3;
export const Y = 4;
export const XX = 5;
export const XY = 6;
export const YY = 7;
/** Σv, Σv·dx and Σv·dx², where v is the variance that a point's y has over the worlds. */
export const V = 8;
export const VX = 9;
export const VXX = 10;
export const MOMENTS = 11;

export function addPoint(sums: Float64Array, at: number, x: number, y: number, weight: number, variance: number): void {
  const dx = x - sums[at + ANCHOR_X];
  const dy = y - sums[at + ANCHOR_Y];
  sums[at + N] += weight;
  sums[at + X] += weight * dx;
  sums[at + Y] += weight * dy;
  sums[at + XX] += weight * dx * dx;
  sums[at + XY] += weight * dx * dy;
  sums[at + YY] += weight * dy * dy;
  sums[at + V] += variance;
  sums[at + VX] += variance * dx;
  sums[at + VXX] += variance * dx * dx;
}

/** Like `addPoint`, but the first point becomes the anchor. */
export function anchorAndAdd(
  sums: Float64Array,
  at: number,
  x: number,
  y: number,
  weight: number,
  variance: number,
): void {
  if (sums[at + N] === 0) {
    sums[at + ANCHOR_X] = x;
    sums[at + ANCHOR_Y] = y;
  }
  addPoint(sums, at, x, y, weight, variance);
}

/** Writes the sums of `a` and `b` together to `into`, which may be either. The heavier one's anchor stays. */
export function joinMoments(
  into: Float64Array,
  at: number,
  a: Float64Array,
  aAt: number,
  b: Float64Array,
  bAt: number,
): void {
  if (a[aAt + N] >= b[bAt + N]) joinOnto(into, at, a, aAt, b, bAt);
  else joinOnto(into, at, b, bAt, a, aAt);
}

function joinOnto(into: Float64Array, at: number, a: Float64Array, aAt: number, b: Float64Array, bAt: number): void {
  const sx = b[bAt + ANCHOR_X] - a[aAt + ANCHOR_X];
  const sy = b[bAt + ANCHOR_Y] - a[aAt + ANCHOR_Y];
  const n = b[bAt + N];
  const x = b[bAt + X];
  const y = b[bAt + Y];
  const v = b[bAt + V];
  const vx = b[bAt + VX];
  into[at + ANCHOR_X] = a[aAt + ANCHOR_X];
  into[at + ANCHOR_Y] = a[aAt + ANCHOR_Y];
  into[at + N] = a[aAt + N] + n;
  into[at + X] = a[aAt + X] + x + n * sx;
  into[at + Y] = a[aAt + Y] + y + n * sy;
  into[at + XX] = a[aAt + XX] + b[bAt + XX] + sx * (2 * x + n * sx);
  into[at + XY] = a[aAt + XY] + b[bAt + XY] + sx * y + sy * (x + n * sx);
  into[at + YY] = a[aAt + YY] + b[bAt + YY] + sy * (2 * y + n * sy);
  into[at + V] = a[aAt + V] + v;
  into[at + VX] = a[aAt + VX] + vx + v * sx;
  into[at + VXX] = a[aAt + VXX] + b[bAt + VXX] + sx * (2 * vx + v * sx);
}
