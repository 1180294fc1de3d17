/**
 * The arithmetic of one form of TREND. Rows add up to an entry for each cell and pane, and a window's entries to a
 * summary for each cell. Both are a fixed number of doubles at an offset in an array, and both start as zeros.
 */

import type { Sketch } from './sketch.ts';
import type { Window } from './windows.ts';

/** Rows that are independent of the others in their cell. Each is there with its probability, and then has that mean. */
export type Readings = {
  readonly times: Float64Array;
  readonly probabilities: Float64Array;
  readonly means: Float64Array;
  /** The variance of its noise. */
  readonly variances?: Float64Array | undefined;
  /** For a reading that stands for several alternatives, the variance among their means. */
  readonly spreads?: Float64Array | undefined;
};

export function varianceOf({ variances, spreads }: Readings, row: number): number {
  return (variances ? variances[row] : 0) + (spreads ? spreads[row] : 0);
}

/** The readings from `start` up to `end`, each with its cell. */
export interface Stretch {
  readonly readings: Readings;
  readonly cells: Int32Array;
  readonly start: number;
  readonly end: number;
  /** If some may be alternatives of each other: where each object's readings start, and then `end`. */
  readonly objects?: Int32Array | undefined;
}

export interface Model {
  readonly entryWidth: number;
  readonly summaryWidth: number;
  /** Adds each reading to its cell's entry, which is empty so far. `touched` has those cells, and maybe others. */
  accumulate(rows: Stretch, touched: Int32Array, into: Float64Array): void;
  isEmpty(entries: Float64Array, at: number): boolean;
  /** Adds one entry to another of the same pane. */
  combine(into: Float64Array, at: number, entries: Float64Array, entryAt: number): void;
  /** Adds a finished entry to a summary. */
  fold(into: Float64Array, at: number, entries: Float64Array, entryAt: number, pane: number): void;
  /** Writes two summaries as one. */
  join(into: Float64Array, a: Float64Array, aAt: number, b: Float64Array, bAt: number): void;
  /** May overwrite the summary. `doubtful` gives the cell's kept readings. */
  describe(summary: Float64Array, window: Window, sketch: Sketch, doubtful: () => Readings): void;
  /** Whether sums alone are too little for a cell with this entry, so that its doubtful readings must be kept. */
  needsReadings?(entries: Float64Array, at: number): boolean;
  /** Where a summary can be of gaps alone: whether it has more than those. */
  hasRows?(summaries: Float64Array, at: number): boolean;
  /** Where a batch may be summarized: whether a summary is still all zeros. */
  isEmptySummary?(summaries: Float64Array, at: number): boolean;
  /** How many readings an entry holds, where rows can be left out. */
  rowsIn?(entries: Float64Array, at: number): number;
}
