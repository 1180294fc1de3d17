/** What a chunk holds beside the sketch, for a query that asks for more. */
import { concatArrays } from '../../../protocol/columns/arrays.ts';
import type { Atoms } from '../../shared/probability/atoms.ts';
import { METHODS } from '../../shared/probability/bracket.ts';
import { takeSums } from '../part.ts';
import type { Inquiry } from './inquiry.ts';

/** A cell's numbers, in the order in which `numbers` holds them. Its quantiles follow. `method` is a place in METHODS. */
export const BELIEFS = ['confidence', 'low', 'high', 'method', 'undecided', 'underlying_confidence'] as const;
export const [CONFIDENCE, LOW, HIGH, METHOD, UNDECIDED, UNDERLYING] = BELIEFS.keys();

export type Beliefs = {
  readonly width: number;
  readonly numbers: Float64Array;
  /** For each cell, if they are asked for. Null where there is no line. */
  readonly lines?: (Atoms | null)[] | undefined;
};

/** Those of cells that have no line, or are yet to be judged. */
export function emptyBeliefs({ quantiles, wantsLines }: Inquiry, length: number): Beliefs {
  const width = BELIEFS.length + quantiles.length;
  const numbers = new Float64Array(length * width).fill(NaN);
  for (let at = 0; at < numbers.length; at += width)
    [numbers[at + METHOD], numbers[at + UNDECIDED]] = [METHODS.indexOf('exact'), 0];
  return { width, numbers, lines: wantsLines ? Array.from({ length }, () => null) : undefined };
}

export function takeBeliefs({ width, numbers, lines }: Beliefs, cells: Int32Array): Beliefs {
  return { width, numbers: takeSums(numbers, width, cells), lines: lines && Array.from(cells, (cell) => lines[cell]) };
}

export function joinBeliefs(all: readonly Beliefs[]): Beliefs {
  const [{ width, lines }] = all;
  const parts = all.map(({ numbers }) => numbers);
  return { width, numbers: concatArrays(Float64Array, parts), lines: lines && all.flatMap((each) => each.lines ?? []) };
}

export interface Line {
  readonly slope: number;
  readonly intercept: number;
  readonly probability: number;
}

/** An atom's x is a slope, and its y an intercept. */
export function linesFromAtoms({ xs, ys, probabilities }: Atoms): Line[] {
  return Array.from(xs, (slope, at) => ({ slope, intercept: ys[at], probability: probabilities[at] }));
}
