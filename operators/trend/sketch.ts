import { TIE } from '../shared/probability/ties.ts';
import { ANCHOR_X, ANCHOR_Y, N, V, VX, VXX, X, XX, XY, Y, YY } from './moments.ts';

/** A difference this much smaller than its terms is what their rounding left. */
const ROUNDING = 1e-13;

function beyondRounding(difference: number, size: number): number {
  return difference > ROUNDING * size ? difference : 0;
}

/** a − b, or 0 if only rounding sets them apart. */
export function differenceOf(a: number, b: number): number {
  return Math.abs(a - b) <= ROUNDING * Math.abs(b) ? 0 : a - b;
}

/**
 * One cell's line. The first five numbers are the paper's sketch: E(η), E(θ), Var(η), Var(θ) and Cov(η, θ), where η is
 * the slope and θ the intercept. They are NaN where there is no line.
 */
export class Sketch {
  slope = NaN;
  intercept = NaN;
  slopeVariance = NaN;
  interceptVariance = NaN;
  covariance = NaN;
  /** The square of the classical standard error of the slope. */
  scatterVariance = NaN;
  /** The expected number of true rows. */
  count = NaN;
  isEstimate = false;
  /** How many objects may or may not be a point of the line. While there is none, it is linear in their values. */
  doubters = 0;
  /** Of the points: their number, their mean x, and the sum of the squares of x about that. */
  points = NaN;
  centre = NaN;
  spread = NaN;

  copy(): Sketch {
    return Object.assign(new Sketch(), this);
  }

  varianceOf(quantity: 'slope' | 'intercept'): number {
    return quantity === 'slope' ? this.slopeVariance : this.interceptVariance;
  }

  /** Fits the points of these moments, with x = (their own x − `origin`) / `unit` + 1. False if there is no line. */
  fit(sums: Float64Array, at: number, origin: number, unit: number): boolean {
    const n = sums[at + N];
    const meanX = sums[at + X] / n;
    const meanY = sums[at + Y] / n;
    const sxx = sums[at + XX] - sums[at + X] * meanX;
    if (!(sxx > 0)) {
      this.slope = this.intercept = this.scatterVariance = NaN;
      this.slopeVariance = this.interceptVariance = this.covariance = NaN;
      return false;
    }
    const level = sums[at + ANCHOR_Y] + meanY;
    const syy = sums[at + YY] - sums[at + Y] * meanY;
    let sxy = sums[at + XY] - sums[at + X] * meanY;
    if (sxy * sxy <= ROUNDING * ROUNDING * sxx * (n * level * level + sums[at + YY])) sxy = 0;

    // A point's y counts (x − mean x) × `lever` towards the slope, and 1 / n towards the level.
    const lever = unit / sxx;
    const centre = (sums[at + ANCHOR_X] - origin + meanX) / unit + 1;
    const v = sums[at + V];
    const vx = sums[at + VX] - meanX * v;
    const vxx = beyondRounding(sums[at + VXX] - meanX * (sums[at + VX] + vx), sums[at + VXX]);
    // Noise at the mean x cannot tilt the line, though rounding may put it a little to one side.
    const slopeVariance = n * vxx <= ROUNDING * ROUNDING * v * sxx ? 0 : vxx * lever * lever;
    const withLevel = (vx * lever) / n;
    const apart = v / (n * n) + centre * centre * slopeVariance;
    this.slope = sxy * lever;
    this.intercept = level - this.slope * centre;
    this.slopeVariance = slopeVariance;
    this.interceptVariance = beyondRounding(apart - 2 * centre * withLevel, apart);
    this.covariance = withLevel - centre * slopeVariance;
    this.points = n;
    this.centre = centre;
    this.spread = sxx / (unit * unit);
    const residual = beyondRounding(syy - (sxy * sxy) / sxx, sums[at + YY]);
    this.scatterVariance = n > 2 + TIE ? (residual * unit * lever) / (n - 2) : NaN;
    return true;
  }
}
