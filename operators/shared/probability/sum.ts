/** A sum of independent random terms: what the slope and the intercept of a line are. */
import { withRoom } from '../../../protocol/columns/arrays.ts';
import { TIE } from './ties.ts';

/**
 * `constant`, plus normal noise with `variance`, plus the terms. Each term takes one of its outcomes, which is a value
 * with noise of its own. A term's first outcome has the value 0, and is its likeliest one without noise, if it has any.
 */
export interface Sum {
  readonly constant: number;
  readonly variance: number;
  /** The size of what was added up, to tell rounding by. */
  readonly size: number;
  /** Where each term's outcomes start, and then their number. */
  readonly starts: Int32Array;
  readonly values: Float64Array;
  readonly probabilities: Float64Array;
  readonly variances: Float64Array;
  readonly halfWidths: Float64Array;
  /** Whether any outcome has noise. */
  readonly hasNoise: boolean;
}

/** Takes each term's outcomes, and then `endTerm`. */
export class SumBuilder {
  #starts: Int32Array = new Int32Array(16);
  #values: Float64Array = new Float64Array(16);
  #probabilities: Float64Array = new Float64Array(16);
  #variances: Float64Array = new Float64Array(16);
  #halfWidths: Float64Array = new Float64Array(16);
  #terms = 0;
  #outcomes = 0;
  #constant = 0;
  #variance = 0;
  #size = 0;
  #hasNoise = false;

  /** Starts a new sum, in the memory of the last. */
  start(constant = 0, variance = 0): this {
    if (this.#hasNoise || this.#variance > 0) {
      this.#variances.fill(0, 0, this.#outcomes + 1);
      this.#halfWidths.fill(0, 0, this.#outcomes + 1);
    }
    this.#terms = this.#outcomes = 0;
    this.#hasNoise = false;
    this.#constant = constant;
    this.#variance = variance;
    this.#size = Math.abs(constant);
    return this;
  }

  add(value: number, probability: number, variance = 0, halfWidth = 0): void {
    const at = this.#outcomes++;
    if (at === this.#values.length) this.#grow();
    this.#values[at] = value;
    this.#probabilities[at] = probability;
    if (variance > 0) this.#variances[at] = variance;
    if (halfWidth > 0) this.#halfWidths[at] = halfWidth;
  }

  /** What its outcomes leave of a probability of 1 goes to the value 0. */
  endTerm(): void {
    const start = this.#starts[this.#terms];
    let total = 0;
    for (let at = start; at < this.#outcomes; at++) total += this.#probabilities[at];
    if (total < 1 - TIE) this.add(0, 1 - total);
    else if (total !== 1) for (let at = start; at < this.#outcomes; at++) this.#probabilities[at] /= total;

    const values = this.#values;
    const probabilities = this.#probabilities;
    const variances = this.#variances;
    const halfWidths = this.#halfWidths;
    const end = this.#outcomes;
    let first = start;
    let best = -Infinity;
    let isFixed = true;
    let hasNoise = false;
    for (let at = start; at < end; at++) {
      const isNoisy = variances[at] + halfWidths[at] > 0;
      const rank = isNoisy ? probabilities[at] - 1 : probabilities[at];
      if (rank > best) {
        best = rank;
        first = at;
      }
      hasNoise ||= isNoisy;
      isFixed &&= values[at] === values[start] && variances[at] === variances[start] && halfWidths[at] === 0;
      this.#size += probabilities[at] * Math.abs(values[at]);
    }
    const base = values[first];
    this.#constant += base;
    if (isFixed) {
      this.#variance += variances[start];
      if (hasNoise) variances.fill(0, start, end);
      this.#outcomes = start;
      return;
    }
    for (let at = start; at < end; at++) values[at] -= base;
    swap(values, start, first);
    swap(probabilities, start, first);
    if (hasNoise) {
      swap(variances, start, first);
      swap(halfWidths, start, first);
      this.#hasNoise = true;
    }
    this.#close(end);
  }

  /** The same as `add` and `endTerm` for a value with no noise and no alternative, but with no branch to mispredict. */
  addPlainTerm(value: number, probability: number): void {
    this.#size += probability * Math.abs(value);
    if (probability >= 1 - TIE || value === 0) return void (this.#constant += value);
    const at = this.#outcomes;
    if (at + 2 > this.#values.length) this.#grow();
    const isLikely = (2 * probability) | 0;
    this.#constant += isLikely * value;
    this.#values[at] = 0;
    this.#values[at + 1] = value - 2 * isLikely * value;
    this.#probabilities[at + 1 - isLikely] = probability;
    this.#probabilities[at + isLikely] = 1 - probability;
    this.#close(at + 2);
  }

  /** It lasts until the next `start`. */
  get sum(): Sum {
    const length = this.#outcomes;
    return {
      constant: this.#constant,
      variance: this.#variance,
      size: this.#size,
      starts: this.#starts.subarray(0, this.#terms + 1),
      values: this.#values.subarray(0, length),
      probabilities: this.#probabilities.subarray(0, length),
      variances: this.#variances.subarray(0, length),
      halfWidths: this.#halfWidths.subarray(0, length),
      hasNoise: this.#hasNoise,
    };
  }

  #close(end: number): void {
    if (++this.#terms === this.#starts.length) this.#starts = withRoom(this.#starts, 4 * this.#terms);
    this.#starts[this.#terms] = this.#outcomes = end;
  }

  #grow(): void {
    const room = 4 * this.#values.length;
    this.#values = withRoom(this.#values, room);
    this.#probabilities = withRoom(this.#probabilities, room);
    this.#variances = withRoom(this.#variances, room);
    this.#halfWidths = withRoom(this.#halfWidths, room);
  }
}

function swap(numbers: Float64Array, a: number, b: number): void {
  const held = numbers[a];
  numbers[a] = numbers[b];
  numbers[b] = held;
}

/** The probability of the world in which every term has its first outcome, or 0 if that world has noise. */
export function firstAtomOf({ variance, starts, probabilities, variances, halfWidths }: Sum): number {
  let probability = +(variance === 0);
  for (let term = 0; term < starts.length - 1 && probability > 0; term++) {
    const first = starts[term];
    probability *= variances[first] + halfWidths[first] > 0 ? 0 : probabilities[first];
  }
  return probability;
}

export function isDiscrete({ hasNoise, variance }: Sum): boolean {
  return !hasNoise && variance === 0;
}

/** A sum with no more worlds than this is always listed. */
export const FEW_WORLDS = 4096;

export function hasFewWorlds({ starts }: Sum): boolean {
  let worlds = 1;
  for (let term = 1; term < starts.length && worlds <= FEW_WORLDS; term++) worlds *= starts[term] - starts[term - 1];
  return worlds <= FEW_WORLDS;
}
