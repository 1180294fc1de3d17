/** One owner's answers for one window, as columns. */
import { take, type Coded } from '../../protocol/columns.ts';
import { takeBeliefs, type Beliefs } from './confidence/beliefs.ts';
import type { Cube } from './cube.ts';
import { takeSums } from './part.ts';
import type { Sketch } from './sketch.ts';
import type { Window } from './windows.ts';

/** A cell's numbers, in the order in which `values` holds them. */
export const NUMBERS = [
  'count',
  'slope',
  'intercept',
  'slope_sd',
  'intercept_sd',
  'covariance',
  'scatter_sd',
  'is_estimate',
] as const;

export type TrendChunk = {
  readonly time: number;
  readonly from: number;
  readonly lastX: number;
  /** As in a part. */
  readonly keys: readonly Coded[];
  readonly values: Float64Array;
  readonly beliefs?: Beliefs | undefined;
};

/** `visit` hears of each cell once its numbers are there. */
export function chunkFrom(
  cube: Cube,
  window: Window,
  beliefs?: Beliefs,
  visit?: (chunk: TrendChunk, cell: number, sketch: Sketch) => void,
): TrendChunk {
  const values = new Float64Array(cube.window.cells.length * NUMBERS.length);
  const chunk = { time: window.to, from: window.from, lastX: window.lastX, keys: cube.keys, values, beliefs };
  cube.describe(window, (sketch, cell) => {
    const at = cell * NUMBERS.length;
    values[at] = sketch.count;
    values[at + 1] = sketch.slope;
    values[at + 2] = sketch.intercept;
    values[at + 3] = Math.sqrt(sketch.slopeVariance);
    values[at + 4] = Math.sqrt(sketch.interceptVariance);
    values[at + 5] = sketch.covariance;
    values[at + 6] = Math.sqrt(sketch.scatterVariance);
    values[at + 7] = +sketch.isEstimate;
    visit?.(chunk, cell, sketch);
  });
  return chunk;
}

export function lengthOf({ values }: TrendChunk): number {
  return values.length / NUMBERS.length;
}

export function takeCells(chunk: TrendChunk, cells: Int32Array): TrendChunk {
  return {
    ...chunk,
    keys: chunk.keys.map((key) => take(key, cells)),
    values: takeSums(chunk.values, NUMBERS.length, cells),
    beliefs: chunk.beliefs && takeBeliefs(chunk.beliefs, cells),
  };
}
