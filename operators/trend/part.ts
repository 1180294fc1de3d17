/** What travels to the owner of some cells. */
import type { Coded } from '../../protocol/columns/columns.ts';
import type { Kept } from './kept.ts';

export type TrendPart = {
  /** For each cell: its cuboid's number, then each dimension's value, or null where that is rolled up. */
  readonly keys: readonly Coded[];
  /** For each entry, in the order of their panes: its cell, its pane and its sums. */
  readonly cells: Int32Array;
  readonly panes: Float64Array;
  readonly sums: Float64Array;
  /** If the window does not slide: the cells that have had entries added up, and the summaries of those. */
  readonly summarized: Int32Array;
  readonly summaries: Float64Array;
  /** The panes between these two have no rows in any other part, and may go into the summaries at once. */
  readonly whole?: readonly [after: number, before: number] | undefined;
  /** The doubtful readings of cells that are too small for their sums to do. */
  readonly doubtful?: Kept | undefined;
  /** All the rows, for a query that asks about more than the sketch. */
  readonly rows?: Kept | undefined;
};

/** Takes records of `width` numbers. */
export function takeSums(sums: Float64Array, width: number, rows: Int32Array): Float64Array {
  const taken = new Float64Array(rows.length * width);
  for (let i = 0, at = 0; i < rows.length; i++) {
    for (let from = rows[i] * width, end = from + width; from < end;) taken[at++] = sums[from++];
  }
  return taken;
}
