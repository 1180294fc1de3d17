import { createRequire } from 'node:module';
import { normalDensity, normalTail } from './normal.ts';

type Statistics = { readonly studentt: { cdf(t: number, freedom: number): number } };

// Loaded at first use, to keep start-up short.
let statistics: Statistics | undefined;

/** Past this, jstat's continued fraction is cut short, and one correction to the normal tail is good to 1e-9. */
const MANY_DEGREES = 2e4;

/** P(T > t) for Student's T with so many degrees of freedom. */
export function studentTail(t: number, freedom: number): number {
  if (Math.abs(t) > 1e100) return +(t < 0);
  if (freedom > MANY_DEGREES) return normalTail(t) + (normalDensity(t) * t * (t * t + 1)) / (4 * freedom);
  statistics ??= createRequire(import.meta.url)('jstat') as Statistics;
  // Its formula cancels for large negative values.
  const beyond = 1 - statistics.studentt.cdf(Math.abs(t), freedom);
  return t > 0 ? beyond : 1 - beyond;
}
