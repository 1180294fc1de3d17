/** What travels to the owner of some cells. */
import { concatArrays, takeNumbers, type Coded } from '../../protocol/columns.ts';

import type { Readings } from './model.ts';

export type TrendPart = {
  /** For each cell: its cuboid's number, then each dimension's value, or null where that is rolled up. */
  readonly keys: readonly Coded[];
  /** For each entry, in the order of their panes: its cell, its pane and its sums. */
  readonly cells: Int32Array;
  readonly panes: Float64Array;
  readonly sums: Float64Array;
  readonly kept?: Kept | undefined;
};

/** Readings that are kept beside their sums, each with its cell. */
export type Kept = Readings & { readonly cells: Int32Array };

export function takeReadings(
  { times, probabilities, means, variances, spreads }: Readings,
  rows: Int32Array,
): Readings {
  return {
    times: takeNumbers(times, rows),
    probabilities: takeNumbers(probabilities, rows),
    means: takeNumbers(means, rows),
    variances: variances && takeNumbers(variances, rows),
    spreads: spreads && takeNumbers(spreads, rows),
  };
}

/** Takes records of `width` numbers. */
export function takeSums(sums: Float64Array, width: number, rows: Int32Array): Float64Array {
  const taken = new Float64Array(rows.length * width);
  for (let i = 0, at = 0; i < rows.length; i++) {
    for (let from = rows[i] * width, end = from + width; from < end;) taken[at++] = sums[from++];
  }
  return taken;
}

export function sliceReadings(
  { times, probabilities, means, variances, spreads }: Readings,
  start: number,
  end: number,
): Readings {
  return {
    times: times.subarray(start, end),
    probabilities: probabilities.subarray(start, end),
    means: means.subarray(start, end),
    variances: variances?.subarray(start, end),
    spreads: spreads?.subarray(start, end),
  };
}

export function joinKept(parts: readonly Kept[]): Kept | undefined {
  if (parts.length <= 1) return parts.at(0);
  const joined = (column: (part: Kept) => Float64Array): Float64Array => concatArrays(Float64Array, parts.map(column));
  return {
    cells: concatArrays(
      Int32Array,
      parts.map(({ cells }) => cells),
    ),
    times: joined(({ times }) => times),
    probabilities: joined(({ probabilities }) => probabilities),
    means: joined(({ means }) => means),
    variances: parts[0].variances && joined(({ variances }) => variances as Float64Array),
    spreads: parts[0].spreads && joined(({ spreads }) => spreads as Float64Array),
  };
}
