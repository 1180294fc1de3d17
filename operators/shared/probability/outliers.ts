/** A few huge, unlikely outcomes hide the rest of a sum from every bound. So each is made a case of its own. */
import { noiseVariance } from './noise.ts';
import { SumBuilder, type Sum } from './sum.ts';

/** Cases branch again where several outliers happen at once, so there may be many only if they are unlikely. */
const [FEW_OUTLIERS, MOST_OUTLIERS] = [6, 64];
/** An outlier is this many times the spread of all the other outcomes, and this many times the largest of them. */
const [FAR, APART] = [24, 8];

/** One of some cases that exclude each other, and between them cover every world. */
export interface Case {
  readonly probability: number;
  sum(): Sum;
}

/** The cases "the first outlier that happens is this one", and "none happens". Undefined if there is no outlier. */
export function casesOf(sum: Sum): Case[] | undefined {
  const outliers = outliersOf(sum);
  if (outliers.length === 0) return undefined;
  const { starts, probabilities } = sum;
  const left = new Map<number, number>();
  let none = 1;
  const cases = outliers.map((outlier, index): Case => {
    const term = starts.findIndex((start) => start > outlier) - 1;
    const rest = left.get(term) ?? 1;
    const probability = (none * probabilities[outlier]) / rest;
    left.set(term, rest - probabilities[outlier]);
    none -= probability;
    return { probability, sum: () => given(sum, outliers.slice(0, index), outlier) };
  });
  return [...cases, { probability: none, sum: () => given(sum, outliers, -1) }];
}

/** The largest first. No term's first outcome is among them. */
function outliersOf({ starts, values, probabilities, variances, halfWidths, variance }: Sum): number[] {
  const squareOf = (at: number): number => values[at] ** 2 + noiseVariance(variances[at], halfWidths[at]);
  const largest: number[] = [];
  /** Of the outcomes that are known to be no outliers: the sum of their mean squares, and their largest square. */
  const rest = Float64Array.of(variance, 0);
  const isFar = (square: number): boolean => square > FAR * FAR * rest[0] && square > APART * APART * rest[1];
  const dismiss = (at: number): void => {
    rest[0] += probabilities[at] * squareOf(at);
    rest[1] = Math.max(rest[1], squareOf(at));
  };
  for (let term = 0; term < starts.length - 1; term++) {
    dismiss(starts[term]);
    for (let at = starts[term] + 1; at < starts[term + 1]; at++) {
      const square = squareOf(at);
      if (isFar(square)) largest.splice(largest.findLastIndex((other) => squareOf(other) >= square) + 1, 0, at);
      else dismiss(at);
      if (largest.length > MOST_OUTLIERS) dismiss(largest.pop() as number);
    }
  }
  const areFew = (): boolean =>
    largest.length <= FEW_OUTLIERS || largest.reduce((expected, at) => expected + probabilities[at], 0) <= 1;
  while (largest.length > 0 && !(rest[0] > 0 && isFar(squareOf(largest[largest.length - 1])) && areFew()))
    dismiss(largest.pop() as number);
  return largest;
}

/** The sum in the worlds where none of `excluded` happens, and `chosen` does, unless it is -1. */
function given(sum: Sum, excluded: readonly number[], chosen: number): Sum {
  const { starts, values, probabilities, variances, halfWidths } = sum;
  const builder = new SumBuilder().start(sum.constant, sum.variance);
  const out = new Set(excluded);
  for (let term = 0; term < starts.length - 1; term++) {
    const hasChosen = chosen >= starts[term] && chosen < starts[term + 1];
    const isPossible = (at: number): boolean => (hasChosen ? at === chosen : !out.has(at));
    let total = 0;
    for (let at = starts[term]; at < starts[term + 1]; at++) if (isPossible(at)) total += probabilities[at];
    for (let at = starts[term]; at < starts[term + 1]; at++)
      if (isPossible(at)) builder.add(values[at], probabilities[at] / total, variances[at], halfWidths[at]);
    builder.endTerm();
  }
  return builder.sum;
}
