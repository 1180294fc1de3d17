/** The exact distribution of a sum that takes few values. An atom's x is a value, and its y the variance of the noise on it. */
import { atomAt, convolve, sliceAtoms, type Atoms } from './atoms.ts';
import type { Effort } from './bracket.ts';
import { chanceAboveZero } from './noise.ts';
import type { Sum } from './sum.ts';

/** Far enough below a tie that merged values cannot drift across one. */
const SAME_VALUE = 1e-15;
const STEPS_A_TERM = 256;

/** The sum of the terms from `start` up to `end`, added to `atoms`. Undefined if the effort runs out. */
function addTerms(atoms: Atoms, sum: Sum, start: number, end: number, effort: Effort): Atoms | undefined {
  const { starts, values, variances, probabilities, size } = sum;
  const outcomes = { xs: values, ys: variances, probabilities };
  for (let term = start; term < end; term++) {
    const count = starts[term + 1] - starts[term];
    const steps = STEPS_A_TERM + atoms.xs.length * count * Math.log2(2 * count);
    if (steps > effort.steps) return undefined;
    effort.steps -= steps;
    atoms = convolve(atoms, sliceAtoms(outcomes, starts[term], starts[term + 1]), [SAME_VALUE * size, 0]);
  }
  return atoms;
}

/** Undefined also if it has uniform noise, which atoms cannot hold. */
export function listSum(sum: Sum, effort: Effort): Atoms | undefined {
  if (sum.hasNoise && sum.halfWidths.some((halfWidth) => halfWidth > 0)) return undefined;
  return addTerms(atomAt(sum.constant, sum.variance), sum, 0, sum.starts.length - 1, effort);
}

/** `edge` allows for ties with the threshold, which a value with noise does not have. */
export function massAbove({ xs, ys, probabilities }: Atoms, edge: number, threshold = edge): number {
  let mass = 0;
  for (let at = 0; at < xs.length; at++)
    mass += probabilities[at] * (ys[at] > 0 ? chanceAboveZero(xs[at] - threshold, ys[at], 0, false) : +(xs[at] > edge));
  return mass;
}

/** P(sum > edge) for a sum without noise, from the lists of its two halves: the square root of the work. */
export function meetInTheMiddle(sum: Sum, edge: number, effort: Effort): number | undefined {
  const terms = sum.starts.length - 1;
  const left = addTerms(atomAt(sum.constant, 0), sum, 0, terms >> 1, effort);
  const right = left && addTerms(atomAt(0, 0), sum, terms >> 1, terms, effort);
  if (!left || !right) return undefined;
  let [mass, above] = [0, 0];
  for (let i = 0, j = right.xs.length - 1; i < left.xs.length; i++) {
    while (j >= 0 && left.xs[i] + right.xs[j] > edge) above += right.probabilities[j--];
    mass += left.probabilities[i] * above;
  }
  return mass;
}
