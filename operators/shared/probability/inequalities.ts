/** What a few moments of a sum say of P(sum > edge): the ladder's first two rungs. */
import { exactly, narrowed, type Bracket } from './bracket.ts';
import { noiseVariance } from './noise.ts';
import { normalTail } from './normal.ts';
import type { Sum } from './sum.ts';

/** Shevtsova's constant, for terms that need not be alike. */
const BERRY_ESSEEN = 0.56;

export interface Shape {
  readonly mean: number;
  readonly variance: number;
  /** No less than the sum of the terms' third absolute central moments. */
  readonly third: number;
  /** For Bernstein's inequality: how far a value can be from its term's mean, and the variance at the most noise. */
  readonly largest: number;
  readonly widestVariance: number;
  /** The sum is never outside these. */
  readonly least: number;
  readonly most: number;
}

export function shapeOf(sum: Sum): Shape {
  const { starts, values, probabilities, variances, halfWidths, hasNoise } = sum;
  let mean = 0;
  let least = 0;
  let most = 0;
  let spread = 0;
  let third = 0;
  let largest = 0;
  let noise = sum.variance;
  let widestNoise = sum.variance;
  for (let term = 0; term < starts.length - 1; term++) {
    const end = starts[term + 1];
    let centre = 0;
    for (let at = starts[term]; at < end; at++) centre += probabilities[at] * values[at];
    let low = 0;
    let high = 0;
    let widest = 0;
    for (let at = starts[term]; at < end; at++) {
      const distance = Math.abs(values[at] - centre);
      const square = distance * distance;
      const own = hasNoise ? noiseVariance(variances[at], halfWidths[at]) : 0;
      const reach = own === 0 ? 0 : variances[at] > 0 ? Infinity : halfWidths[at];
      spread += probabilities[at] * square;
      noise += probabilities[at] * own;
      // With noise, the second and fourth moments bound the third, by Cauchy and Schwarz.
      third +=
        probabilities[at] *
        (own === 0 ? square * distance : Math.sqrt((square + own) * (square * (square + 6 * own) + 3 * own * own)));
      if (distance > largest) largest = distance;
      if (own > widest) widest = own;
      if (values[at] - reach < low) low = values[at] - reach;
      if (values[at] + reach > high) high = values[at] + reach;
    }
    mean += centre;
    least += low;
    most += high;
    widestNoise += widest;
  }
  return {
    mean: sum.constant + mean,
    variance: spread + noise,
    third,
    largest,
    widestVariance: spread + widestNoise,
    least: sum.variance > 0 ? -Infinity : sum.constant + least,
    most: sum.variance > 0 ? Infinity : sum.constant + most,
  };
}

/** The paper's Lemmas 5 and 6: the most probability that can lie `distance` or more to one side of the mean. */
export function cantelliTail(distance: number, variance: number): number {
  return distance > 0 ? variance / (variance + distance * distance) : 1;
}

/** The same, by Bernstein. Normal and uniform noise both have tails that its variance term covers. */
export function bernsteinTail(distance: number, { widestVariance, largest }: Shape): number {
  return distance > 0 ? Math.exp((-distance * distance) / (2 * widestVariance + (2 * largest * distance) / 3)) : 1;
}

/** The distance at which `bernsteinTail` is `mass`. */
export function reachOf({ widestVariance, largest }: Shape, mass: number): number {
  const half = (-Math.log(mass) * largest) / 3;
  return half + Math.sqrt(half * half - 2 * Math.log(mass) * widestVariance);
}

export function bracketFromShape(shape: Shape, edge: number): Bracket {
  const { mean, variance, third, least, most } = shape;
  if (edge >= most || edge < least) return exactly(+(edge < least));
  const excess = mean - edge;
  const estimate = normalTail(-excess / Math.sqrt(variance));
  const error = (BERRY_ESSEEN * third) / variance ** 1.5;
  const brackets: Bracket[] = [
    { low: 1 - cantelliTail(excess, variance), estimate, high: cantelliTail(-excess, variance), method: 'cantelli' },
    { low: estimate - error, estimate, high: estimate + error, method: 'berry-esseen' },
    { low: 1 - bernsteinTail(excess, shape), estimate, high: bernsteinTail(-excess, shape), method: 'bernstein' },
  ];
  return brackets.reduce(narrowed);
}
