import type { Bracket } from '../../shared/probability/bracket.ts';
import { TIE } from '../../shared/probability/ties.ts';
import type { TrendChunk } from '../chunk.ts';
import type { OfCell } from '../fields.ts';
import { CONFIDENCE, type Beliefs } from './beliefs.ts';

export type Believed = TrendChunk & { readonly beliefs: Beliefs };

/** A condition on a cell's fields, one of which, the confidence, is known only between bounds. */
export class Condition {
  readonly #holds: OfCell<boolean>;
  /** The only confidences at which its truth can change. */
  readonly #cutoffs: readonly OfCell<number>[];

  constructor(holds: OfCell<boolean>, cutoffs: readonly OfCell<number>[]) {
    this.#holds = holds;
    this.#cutoffs = cutoffs;
  }

  /** Undefined if it holds for some confidences in the bracket, and not for others. */
  verdict(chunk: Believed, cell: number, { low, high }: Pick<Bracket, 'low' | 'high'>): boolean | undefined {
    const verdict = this.#holdsAt(chunk, cell, low);
    if (!(low < high)) return verdict;
    if (this.#holdsAt(chunk, cell, high) !== verdict) return undefined;
    for (const cutoffOf of this.#cutoffs) {
      const cutoff = cutoffOf(chunk, cell);
      if (!(cutoff >= low && cutoff <= high)) continue;
      // Each stretch between cutoffs starts at `low`, or just past one of them.
      const past = Math.min(high, cutoff + 2 * TIE);
      if (this.#holdsAt(chunk, cell, cutoff) !== verdict || this.#holdsAt(chunk, cell, past) !== verdict)
        return undefined;
    }
    return verdict;
  }

  #holdsAt(chunk: Believed, cell: number, confidence: number): boolean {
    chunk.beliefs.numbers[cell * chunk.beliefs.width + CONFIDENCE] = confidence;
    return this.#holds(chunk, cell);
  }
}
