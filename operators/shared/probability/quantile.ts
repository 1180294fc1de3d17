/** The least x for which P(sum ≤ x) reaches a given share. */
import type { Atoms } from './atoms.ts';
import { widthOf, type Bracket, type Found } from './bracket.ts';
import { shapeOf } from './inequalities.ts';
import { chanceAbove } from './ladder.ts';
import { latticeOf } from './lattice.ts';
import { listSum, massAbove } from './listing.ts';
import { firstAtomOf, hasFewWorlds, type Sum } from './sum.ts';
import { TIE } from './ties.ts';

const EXACT_STEPS = 2 ** 19;
const MOST_TRIES = 48;

type Moments = { readonly mean: number; readonly variance: number };

/** Where it cannot be exact, it is searched for on the ladder, until its share is within the precision. */
export function quantileOf(sum: Sum, share: number, precision: number): Found<number> {
  const shape = shapeOf(sum);
  const effort = { steps: hasFewWorlds(sum) ? Infinity : EXACT_STEPS };
  const atoms = latticeOf(sum, shape, { steps: EXACT_STEPS }) ?? listSum(sum, effort);
  if (atoms) return { value: quantileOfAtoms(atoms, share), method: 'exact' };

  const isMet = (bracket: Bracket): boolean =>
    widthOf(bracket) <= precision || Math.abs(1 - bracket.estimate - share) > 2 * widthOf(bracket);
  const massUpTo = (x: number, orEqual = false) => 1 - chanceAbove(sum, x, orEqual, { precision, isMet }).estimate;
  // A search would only creep up on the step that a sparse sum has at its likeliest value.
  const atom = firstAtomOf(sum);
  const upToAtom = atom > precision ? massUpTo(sum.constant) : 0;
  const isInAtom = upToAtom >= share && massUpTo(sum.constant, true) < share;
  return { value: isInAtom ? sum.constant : solve(massUpTo, shape, share, precision / 2), method: 'fourier' };
}

/** An atom's y is the variance of its noise. Their probabilities add up to 1. */
export function quantileOfAtoms(atoms: Atoms, share: number): number {
  const { xs, ys, probabilities } = atoms;
  let [below, mean, variance, hasNoise] = [0, 0, 0, false];
  for (let at = 0; at < xs.length; at++) mean += probabilities[at] * xs[at];
  for (let at = 0; at < xs.length; at++) {
    variance += probabilities[at] * ((xs[at] - mean) ** 2 + ys[at]);
    hasNoise ||= ys[at] > 0;
  }
  if (hasNoise) return solve((x) => 1 - massAbove(atoms, x), { mean, variance }, share, 1e-12);
  return xs.find((_, at) => (below += probabilities[at]) >= share * (1 - TIE)) ?? xs[xs.length - 1];
}

/** False position and halving by turns, between the ends that Cantelli's inequality gives. */
function solve(massUpTo: (x: number) => number, { mean, variance }: Moments, share: number, tolerance: number): number {
  let low = mean - Math.sqrt((variance * (1 - share)) / share);
  let high = mean + Math.sqrt((variance * share) / (1 - share));
  let [deficit, surplus] = [share, 1 - share];
  for (let tries = 0; tries < (tolerance < TIE ? 4 : 1) * MOST_TRIES; tries++) {
    const x = low + (high - low) * (tries % 3 === 2 ? 0.5 : deficit / (deficit + surplus));
    if (!(x > low && x < high)) break;
    const miss = massUpTo(x) - share;
    if (Math.abs(miss) <= tolerance * Math.min(1, 10 * share, 10 * (1 - share))) return x;
    if (miss < 0) [low, deficit] = [x, -miss];
    else [high, surplus] = [x, miss];
  }
  return high;
}
