/** The noise on an uncertain value: a normal part with `variance`, plus a uniform part on ± `halfWidth`. */
import { normalDensity, normalTail } from './normal.ts';

export function noiseVariance(variance: number, halfWidth: number): number {
  return variance + (halfWidth * halfWidth) / 3;
}

/** P(mean + noise > 0). Without noise, `orEqual` decides a mean of 0. */
export function chanceAboveZero(mean: number, variance: number, halfWidth: number, orEqual: boolean): number {
  if (Number.isNaN(mean + variance + halfWidth)) return NaN;
  if (variance === 0 && halfWidth === 0) return +(mean > 0 || (orEqual && mean === 0));
  if (variance === 0) return Math.min(1, Math.max(0, 0.5 + mean / (2 * halfWidth)));
  const sd = Math.sqrt(variance);
  if (halfWidth < 1e-5 * sd) return normalTail(-mean / sd);
  // The normal tail, averaged over the uniform part. The smaller side is the one that keeps its digits.
  const distance = Math.abs(mean);
  const beyond =
    ((tailArea((distance - halfWidth) / sd) - tailArea((distance + halfWidth) / sd)) * sd) / (2 * halfWidth);
  return mean > 0 ? 1 - beyond : beyond;
}

/** The integral of the normal tail from z on. */
function tailArea(z: number): number {
  return normalDensity(z) - z * normalTail(z);
}
