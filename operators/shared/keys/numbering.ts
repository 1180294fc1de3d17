/** Rows and partitions are numbered afresh whenever some of them go their own way. */
import { positionsOf, sequence, takeCodes } from '../../../protocol/columns/arrays.ts';
import { codesInUse } from '../../../protocol/columns/columns.ts';
import { rowsByCode } from './grouping.ts';

/** Writes each item's place among them to `places`, and gives them back. */
export function numbered(items: Int32Array, places: Int32Array): Int32Array {
  for (let at = 0; at < items.length; at++) places[items[at]] = at;
  return items;
}

/** Replaces each item by its place among the distinct ones, and gives those in rising order. `places` is any room. */
export function renumber(items: Int32Array, places: Int32Array): Int32Array {
  const areDense = 16 * items.length > places.length;
  if (areDense) places.fill(0);
  for (let at = 0; areDense && at < items.length; at++) places[items[at]] = 1;
  const sorted = numbered(areDense ? positionsOf(places, 1) : codesInUse(items, places.length).used.toSorted(), places);
  for (let at = 0; at < items.length; at++) items[at] = places[items[at]];
  return sorted;
}

/** For each owner, the places in `partitions` that hold one of its own. */
export function deal(partitions: Int32Array, ownerOf: Int32Array, owners: number): Int32Array[] {
  if (owners === 1) return [sequence(partitions.length)];
  return rowsByCode({ codes: takeCodes(ownerOf, partitions), size: owners });
}
