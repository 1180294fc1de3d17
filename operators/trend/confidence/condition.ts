import type { Bracket } from '../../shared/probability/bracket.ts';
import { TIE } from '../../shared/probability/ties.ts';
import type { TrendChunk } from '../chunk.ts';
import type { OfCell } from '../fields.ts';
import { CONFIDENCE, type Beliefs } from './beliefs.ts';

export type Believed = TrendChunk & { readonly beliefs: Beliefs };

/** Whether a cell meets a condition. Undefined if it does for some confidences in the bracket, and not for others. */
export type Condition = (chunk: Believed, cell: number, confidence: Bracket) => boolean | undefined;

/** For a confidence that is known only between bounds. `cutoffs` are the only ones at which `holds` can change. */
export function conditionOf(holds: OfCell<boolean>, cutoffs: readonly OfCell<number>[]): Condition {
  const holdsAt = (chunk: Believed, cell: number, confidence: number): boolean => {
    chunk.beliefs.numbers[cell * chunk.beliefs.width + CONFIDENCE] = confidence;
    return holds(chunk, cell);
  };
  return (chunk, cell, { low, high }) => {
    const verdict = holdsAt(chunk, cell, low);
    if (!(low < high)) return verdict;
    if (holdsAt(chunk, cell, high) !== verdict) return undefined;
    for (const cutoffOf of cutoffs) {
      const cutoff = cutoffOf(chunk, cell);
      if (!(cutoff >= low && cutoff <= high)) continue;
      // Each stretch between cutoffs starts at `low`, or just past one of them.
      const past = Math.min(high, cutoff + 2 * TIE);
      if (holdsAt(chunk, cell, cutoff) !== verdict || holdsAt(chunk, cell, past) !== verdict) return undefined;
    }
    return verdict;
  };
}
