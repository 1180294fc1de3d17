/** The least x for which P(sum ≤ x) reaches a given share. */
import type { Atoms } from './atoms.ts';
import { widthOf } from './bracket.ts';
import { shapeOf } from './inequalities.ts';
import { FEW_WORLDS, chanceAbove } from './ladder.ts';
import { latticeOf } from './lattice.ts';
import { listSum, massAbove } from './listing.ts';
import { firstAtomOf, worldCount, type Sum } from './sum.ts';
import { TIE } from './ties.ts';

const EXACT_STEPS = 2 ** 19;
const MOST_TRIES = 48;

export interface Quantile {
  readonly value: number;
  /** Otherwise it is searched for on the ladder, until its share is within the precision. */
  readonly isExact: boolean;
}

export function quantileOf(sum: Sum, share: number, precision: number): Quantile {
  const shape = shapeOf(sum);
  const effort = { steps: worldCount(sum, FEW_WORLDS) <= FEW_WORLDS ? Infinity : EXACT_STEPS };
  const atoms = latticeOf(sum, shape, { steps: EXACT_STEPS }) ?? listSum(sum, effort);
  if (atoms) return { value: quantileOfAtoms(atoms, share), isExact: true };

  const massUpTo = (x: number, orEqual = false): number => {
    const above = chanceAbove(sum, x, orEqual, {
      precision,
      isMet: (bracket) =>
        widthOf(bracket) <= precision || Math.abs(1 - bracket.estimate - share) > 2 * widthOf(bracket),
    });
    return 1 - above.estimate;
  };
  // A search would only creep up on the step that a sparse sum has at its likeliest value.
  const atom = firstAtomOf(sum);
  const upToAtom = atom > precision ? massUpTo(sum.constant) : 0;
  const isInAtom = upToAtom >= share && massUpTo(sum.constant, true) < share;
  return { value: isInAtom ? sum.constant : solve(massUpTo, shape, share, precision / 2), isExact: false };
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
function solve(
  massUpTo: (x: number) => number,
  { mean, variance }: { mean: number; variance: number },
  share: number,
  tolerance: number,
): number {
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
