/** What travels to the owner of some cells, and how it is divided among owners. */
import { concatArrays, take, takeCodes, takeNumbers, type Coded } from '../../protocol/columns.ts';
import { bucket } from '../keys/grouping.ts';
import { rowsByOwner } from '../keys/key-groups.ts';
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

export interface Share {
  readonly part: TrendPart;
  /** Which of the whole's cells it has. */
  readonly cells: Int32Array;
}

/** Copies out each owner's cells, with their entries taken in `order`. */
export function divide(whole: TrendPart, width: number, owners: number, order?: Int32Array): (Share | undefined)[] {
  const cellCount = whole.keys[0].codes.length;
  const cellsByOwner = rowsByOwner(whole.keys, cellCount, owners);
  const ownerOfCell = new Int32Array(cellCount);
  const placeOfCell = new Int32Array(cellCount);
  cellsByOwner.forEach((cells, owner) => {
    for (let place = 0; place < cells.length; place++) {
      ownerOfCell[cells[place]] = owner;
      placeOfCell[cells[place]] = place;
    }
  });
  const byOwner = (cells: Int32Array, within?: Int32Array): ((owner: number) => Int32Array) => {
    if (owners === 1 && within) return () => within;
    const { rows, starts } = bucket({ codes: takeCodes(ownerOfCell, cells), size: owners }, within);
    return (owner) => rows.subarray(starts[owner], starts[owner + 1]);
  };
  const placesOf = (cells: Int32Array, rows: Int32Array): Int32Array => takeCodes(placeOfCell, takeCodes(cells, rows));
  const { kept } = whole;
  const entriesOf = byOwner(whole.cells, order);
  const keptOf = kept && byOwner(kept.cells);

  return cellsByOwner.map((cells, owner) => {
    if (cells.length === 0) return undefined;
    const entries = entriesOf(owner);
    const readings = keptOf?.(owner);
    const part: TrendPart = {
      keys: whole.keys.map((key) => take(key, cells)),
      cells: placesOf(whole.cells, entries),
      panes: takeNumbers(whole.panes, entries),
      sums: takeSums(whole.sums, width, entries),
      kept: kept && readings && { ...takeReadings(kept, readings), cells: placesOf(kept.cells, readings) },
    };
    return { part, cells };
  });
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
