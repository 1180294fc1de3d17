/**
 * A bracket on P(sum > edge) from the sum's characteristic function φ, which is the product of its terms' own.
 *
 * Within one period L of the edge, the step function is a straight line less a sawtooth. Vaaler's trigonometric
 * polynomials of degree N bound the sawtooth on both sides, and their means need φ only at 2πk / L, for k up to N.
 */
import { withRoom } from '../../../protocol/columns/arrays.ts';
import type { Bracket, Effort } from './bracket.ts';
import { bernsteinTail, reachOf, type Shape } from './inequalities.ts';
import { firstAtomOf, type Sum } from './sum.ts';

/** Frequencies are worked out this many at a time. */
const BLOCK = 16;
/** A product of terms can only shrink, so one this small is taken for 0. */
const NEGLIGIBLE = 1e-9;
/** Covers that at every frequency, and rounding. */
const SLACK = 2e-8;
/** The most probability that may lie beyond one period. */
const BEYOND = 1e-7;

/** The real and imaginary parts of a block: for one term, and for the product so far. */
const [termReal, termImaginary, real, imaginary] = [0, 1, 2, 3].map(() => new Float64Array(BLOCK));
const dampings = new Float64Array(BLOCK);
const UNDAMPED = new Float64Array(BLOCK).fill(1);

/** What is known of a sum less the edge, beside φ. */
interface Centred {
  readonly mean: number;
  readonly constant: number;
  readonly period: number;
  /** No bracket is narrower than an atom at the edge, so the likeliest is taken out of φ, and added back exactly. */
  readonly atom: number;
}

/** A bracket for each degree from `BLOCK` up, doubling, until the effort runs out. */
export function* fourierBrackets(sum: Sum, shape: Shape, edge: number, mostDegree: number, effort: Effort) {
  const distance = Math.abs(shape.mean - edge);
  const whole = 1.01 * Math.max(shape.most - edge, edge - shape.least);
  const period = Math.min(whole, distance + reachOf(shape, BEYOND));
  // Each further period has less than half the probability of the one before.
  const slack = SLACK + (period < whole ? 2 * bernsteinTail(period - distance, shape) : 0);
  const firstAtom = firstAtomOf(sum);
  const atom = firstAtom > NEGLIGIBLE ? firstAtom : 0;
  const centred = { mean: shape.mean - edge, constant: sum.constant - edge, period, atom };
  const turns = new Float64Array(4 * sum.values.length);
  /** φ, as pairs of real and imaginary parts, from k = 1 on. */
  let phi = new Float64Array(0);
  for (let degree = BLOCK, done = 0, terms = 0; degree <= mostDegree; degree *= 2) {
    phi = withRoom(phi, 2 * degree);
    for (; done < degree; done += BLOCK) {
      if (effort.steps <= 0) return;
      terms = multiplyTerms(sum, turns, terms, (2 * Math.PI) / period, done + 1);
      effort.steps -= BLOCK * (sum.starts[terms] + 8);
      if (terms === sum.starts.length - 1 || atom > 0) storeBlock(phi, done, centred);
    }
    yield { degree, bracket: vaalerBracket(phi, degree, centred, slack) };
  }
}

function vaalerBracket(phi: Float64Array, degree: number, centred: Centred, slack: number): Bracket {
  const { mean, constant, period, atom } = centred;
  let estimate = (1 - atom) / 2 + (mean - atom * constant) / period + (constant > 0 ? atom : 0);
  let fejer = 1 - atom;
  for (let k = 1; k <= degree; k++) {
    if (phi[2 * k - 2] === 0 && phi[2 * k - 1] === 0) continue;
    const share = k / (degree + 1);
    const damping = (Math.PI * share * (1 - share)) / Math.tan(Math.PI * share) + share;
    estimate += (damping * phi[2 * k - 1]) / (Math.PI * k);
    fejer += 2 * (1 - share) * phi[2 * k - 2];
  }
  const error = fejer / (2 * degree + 2) + slack;
  return { low: estimate - error, estimate, high: estimate + error, method: 'fourier' };
}

/**
 * Leaves in `real` and `imaginary` the product at the frequencies from `lowest` × `unit` on, and gives the number of
 * terms that it took. The first `ready` terms were in the block before, which left their `turns` at this one.
 */
function multiplyTerms(sum: Sum, turns: Float64Array, ready: number, unit: number, lowest: number): number {
  const { starts, variance, probabilities, hasNoise } = sum;
  for (let k = 0; k < BLOCK; k++) {
    real[k] = variance > 0 ? Math.exp((-variance * (unit * (lowest + k)) ** 2) / 2) : 1;
    imaginary[k] = 0;
  }
  let term = 0;
  for (let isLarge = real[0] > NEGLIGIBLE; isLarge && term < starts.length - 1; term++) {
    if (term >= ready) startTurns(sum, turns, term, unit, lowest);
    // A first outcome without noise is the same at every frequency.
    const steady = hasNoise ? 0 : probabilities[starts[term]];
    for (let k = 0; k < BLOCK; k++) {
      termReal[k] = steady;
      termImaginary[k] = 0;
    }
    for (let at = starts[term] + +!hasNoise; at < starts[term + 1]; at++) {
      if (hasNoise) dampen(sum, at, unit, lowest);
      turn(turns, 4 * at, probabilities[at], hasNoise ? dampings : UNDAMPED);
    }
    isLarge = multiply();
  }
  return term;
}

/** `turns` has for each outcome the cosine and sine of its angle at the first frequency, then those at the next to do. */
function startTurns({ starts, values }: Sum, turns: Float64Array, term: number, unit: number, lowest: number): void {
  for (let at = starts[term]; at < starts[term + 1]; at++) {
    const angle = unit * values[at];
    const isUnset = turns[4 * at] === 0 && turns[4 * at + 1] === 0;
    if (isUnset) {
      turns[4 * at] = Math.cos(angle);
      turns[4 * at + 1] = Math.sin(angle);
    }
    turns[4 * at + 2] = lowest === 1 ? turns[4 * at] : Math.cos(lowest * angle);
    turns[4 * at + 3] = lowest === 1 ? turns[4 * at + 1] : Math.sin(lowest * angle);
  }
}

/** Sets `dampings` to the characteristic function of an outcome's noise. */
function dampen({ variances, halfWidths }: Sum, at: number, unit: number, lowest: number): void {
  const rate = (variances[at] * unit * unit) / 2;
  const angle = halfWidths[at] * unit;
  // From one square to the next is 2k + 1, so the bell curve needs no exponential for each frequency.
  const change = Math.exp(-2 * rate);
  let ratio = Math.exp(-rate * (2 * lowest + 1));
  let bell = Math.exp(-rate * lowest * lowest);
  for (let k = 0; k < BLOCK; k++, bell *= ratio, ratio *= change)
    dampings[k] = angle > 0 ? (bell * Math.sin(angle * (lowest + k))) / (angle * (lowest + k)) : bell;
}

/** Adds the block to the `done` frequencies of φ, without the atom, and moved by the constant. */
function storeBlock(phi: Float64Array, done: number, { constant, period, atom }: Centred): void {
  for (let k = 0, at = done; k < BLOCK; k++, at++) {
    const angle = (2 * Math.PI * (at + 1) * constant) / period;
    const cosine = Math.cos(angle);
    const sine = Math.sin(angle);
    phi[2 * at] = (real[k] - atom) * cosine - imaginary[k] * sine;
    phi[2 * at + 1] = (real[k] - atom) * sine + imaginary[k] * cosine;
  }
}

/** Adds an outcome to its term at each frequency of the block. One frequency's angle is the last one's, turned. */
function turn(turns: Float64Array, at: number, probability: number, weights: Float64Array): void {
  const byCosine = turns[at];
  const bySine = turns[at + 1];
  let cosine = turns[at + 2];
  let sine = turns[at + 3];
  for (let k = 0; k < BLOCK; k++) {
    const weight = probability * weights[k];
    termReal[k] += weight * cosine;
    termImaginary[k] += weight * sine;
    const next = cosine * byCosine - sine * bySine;
    sine = sine * byCosine + cosine * bySine;
    cosine = next;
  }
  turns[at + 2] = cosine;
  turns[at + 3] = sine;
}

/** Multiplies the product by the term. False once all of it is negligible. */
function multiply(): boolean {
  let squares = 0;
  for (let k = 0; k < BLOCK; k++) {
    const x = real[k] * termReal[k] - imaginary[k] * termImaginary[k];
    const y = real[k] * termImaginary[k] + imaginary[k] * termReal[k];
    // Numbers that are left to shrink into the subnormal range are very slow.
    const square = x * x + y * y;
    real[k] = square > 1e-60 ? x : 0;
    imaginary[k] = square > 1e-60 ? y : 0;
    squares += square;
  }
  return squares > NEGLIGIBLE * NEGLIGIBLE;
}
