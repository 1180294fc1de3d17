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
export const BLOCK = 16;
/** A product of terms can only shrink, so one this small is taken for 0. */
const NEGLIGIBLE = 1e-9;
/** Covers that at every frequency, and rounding. */
const SLACK = 2e-8;
/** The most probability that may lie beyond one period. */
const BEYOND = 1e-7;

/** The real and imaginary parts of a block: for one term, and for the product so far. */
const [termReal, termImaginary, real, imaginary] = [0, 1, 2, 3].map(() => new Float64Array(BLOCK));

export class Spectrum {
  readonly #sum: Sum;
  readonly #period: number;
  /** The sum's mean and its constant, less the edge. */
  readonly #excess: number;
  readonly #offset: number;
  readonly #error: number;
  /** No bracket is narrower than an atom at the edge, so the likeliest is taken out of φ, and added back exactly. */
  readonly #atom: number;
  /** For each outcome: the cosine and sine of its angle at the lowest frequency, then those at the next to be done. */
  readonly #turns: Float64Array;
  /** How many terms have the first pair, and how many the second. */
  #started = 0;
  #current = 0;
  /** φ, as pairs of real and imaginary parts, from k = 1 on. */
  #values: Float64Array = new Float64Array(0);
  #degree = 0;

  constructor(sum: Sum, shape: Shape, edge: number) {
    this.#sum = sum;
    this.#excess = shape.mean - edge;
    this.#offset = sum.constant - edge;
    const distance = Math.abs(this.#excess);
    const whole = 1.01 * Math.max(shape.most - edge, edge - shape.least);
    this.#period = Math.min(whole, distance + reachOf(shape, BEYOND));
    // Each further period has less than half the probability of the one before.
    this.#error = SLACK + (this.#period < whole ? 2 * bernsteinTail(this.#period - distance, shape) : 0);
    const atom = firstAtomOf(sum);
    this.#atom = atom > NEGLIGIBLE ? atom : 0;
    this.#turns = new Float64Array(4 * sum.values.length);
  }

  /** `degree` is a multiple of `BLOCK`. Undefined if the effort runs out. */
  bracket(degree: number, effort: Effort): Bracket | undefined {
    this.#values = withRoom(this.#values, 2 * degree);
    while (this.#degree < degree) {
      if (effort.steps <= 0) return undefined;
      effort.steps -= BLOCK * (this.#sum.starts[this.#multiplyTerms()] + 8);
      this.#store();
    }
    const values = this.#values;
    const atom = this.#atom;
    let estimate = (1 - atom) / 2 + (this.#excess - atom * this.#offset) / this.#period + (this.#offset > 0 ? atom : 0);
    let fejer = 1 - atom;
    for (let k = 1; k <= degree; k++) {
      if (values[2 * k - 2] === 0 && values[2 * k - 1] === 0) continue;
      const share = k / (degree + 1);
      const damping = (Math.PI * share * (1 - share)) / Math.tan(Math.PI * share) + share;
      estimate += (damping * values[2 * k - 1]) / (Math.PI * k);
      fejer += 2 * (1 - share) * values[2 * k - 2];
    }
    const error = fejer / (2 * degree + 2) + this.#error;
    return { low: estimate - error, estimate, high: estimate + error, method: 'fourier' };
  }

  /** Leaves the next block's product in `real` and `imaginary`, and gives the number of terms that it took. */
  #multiplyTerms(): number {
    const { starts, variance, probabilities, hasNoise } = this.#sum;
    const unit = (2 * Math.PI) / this.#period;
    const lowest = this.#degree + 1;
    for (let k = 0; k < BLOCK; k++) {
      real[k] = variance > 0 ? Math.exp((-variance * (unit * (lowest + k)) ** 2) / 2) : 1;
      imaginary[k] = 0;
    }
    let term = 0;
    for (let isLarge = real[0] > NEGLIGIBLE; isLarge && term < starts.length - 1; term++) {
      if (term >= this.#current) this.#aim(term, unit, lowest);
      // A first outcome without noise is the same at every frequency.
      const steady = hasNoise ? 0 : probabilities[starts[term]];
      for (let k = 0; k < BLOCK; k++) {
        termReal[k] = steady;
        termImaginary[k] = 0;
      }
      for (let at = starts[term] + +!hasNoise; at < starts[term + 1]; at++) {
        if (hasNoise) this.#dampen(at, unit, lowest);
        turn(this.#turns, 4 * at, probabilities[at], hasNoise ? dampings : UNDAMPED);
      }
      isLarge = multiply();
    }
    this.#current = term;
    this.#started = Math.max(this.#started, term);
    return term;
  }

  #aim(term: number, unit: number, lowest: number): void {
    const { starts, values } = this.#sum;
    const turns = this.#turns;
    for (let at = starts[term]; at < starts[term + 1]; at++) {
      const angle = unit * values[at];
      if (term >= this.#started) {
        turns[4 * at] = Math.cos(angle);
        turns[4 * at + 1] = Math.sin(angle);
      }
      turns[4 * at + 2] = lowest === 1 ? turns[4 * at] : Math.cos(lowest * angle);
      turns[4 * at + 3] = lowest === 1 ? turns[4 * at + 1] : Math.sin(lowest * angle);
    }
  }

  /** Sets `dampings` to the characteristic function of an outcome's noise. */
  #dampen(at: number, unit: number, lowest: number): void {
    const rate = (this.#sum.variances[at] * unit * unit) / 2;
    const angle = this.#sum.halfWidths[at] * unit;
    // From one square to the next is 2k + 1, so the bell curve needs no exponential for each frequency.
    const change = Math.exp(-2 * rate);
    let ratio = Math.exp(-rate * (2 * lowest + 1));
    let bell = Math.exp(-rate * lowest * lowest);
    for (let k = 0; k < BLOCK; k++, bell *= ratio, ratio *= change)
      dampings[k] = angle > 0 ? (bell * Math.sin(angle * (lowest + k))) / (angle * (lowest + k)) : bell;
  }

  /** Adds the block to φ, without the atom, and moved by the constant. */
  #store(): void {
    const isWhole = this.#current === this.#sum.starts.length - 1;
    for (let k = 0; k < BLOCK && (isWhole || this.#atom > 0); k++) {
      const at = this.#degree + k;
      const angle = (2 * Math.PI * (at + 1) * this.#offset) / this.#period;
      const cosine = Math.cos(angle);
      const sine = Math.sin(angle);
      this.#values[2 * at] = (real[k] - this.#atom) * cosine - imaginary[k] * sine;
      this.#values[2 * at + 1] = (real[k] - this.#atom) * sine + imaginary[k] * cosine;
    }
    this.#degree += BLOCK;
  }
}

const dampings = new Float64Array(BLOCK);
const UNDAMPED = new Float64Array(BLOCK).fill(1);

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
