/** One owner's answers for one window, as columns. */
import { concatArrays } from '../../protocol/columns/arrays.ts';
import { concat, take, type Coded } from '../../protocol/columns/columns.ts';
import { joinBeliefs, takeBeliefs, type Beliefs } from './confidence/beliefs.ts';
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

export const STATES = ['resolved', 'firing', 'no_data'] as const;

export type TrendChunk = {
  readonly time: number;
  readonly from: number;
  readonly lastX: number;
  /** As in a part. */
  readonly keys: readonly Coded[];
  readonly values: Float64Array;
  readonly beliefs?: Beliefs | undefined;
  /** For alerts: each cell's place in STATES. */
  readonly states?: Uint8Array | undefined;
};

/** Some of a window's cells, and their places among them all. */
export interface Selected {
  readonly chunk: TrendChunk;
  readonly places: Int32Array;
}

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

/** For cells that have nothing in the window. */
export function emptyChunk({ to, from, lastX }: Window, keys: readonly Coded[], beliefs?: Beliefs): TrendChunk {
  const one = NUMBERS.map((name) => (name === 'count' || name === 'is_estimate' ? 0 : NaN));
  const values = new Float64Array(keys[0].codes.length * one.length).map((_, at) => one[at % one.length]);
  return { time: to, from, lastX, keys, values, beliefs };
}

export function joinKeys(parts: readonly (readonly Coded[])[]): Coded[] {
  return parts[0].map((_, at) => concat(parts.map((part) => part[at])));
}

/** Chunks of one window. `keys` may be given if they are known. */
export function joinChunks(
  chunks: readonly TrendChunk[],
  keys = joinKeys(chunks.map((chunk) => chunk.keys)),
): TrendChunk {
  const [first] = chunks;
  if (chunks.length === 1) return { ...first, keys };
  const values = chunks.map((chunk) => chunk.values);
  const states = chunks.flatMap((chunk) => chunk.states ?? []);
  return {
    ...first,
    keys,
    values: concatArrays(Float64Array, values),
    beliefs: first.beliefs && joinBeliefs(chunks.flatMap(({ beliefs }) => beliefs ?? [])),
    states: first.states && concatArrays(Uint8Array, states),
  };
}
