/** Release 0.1.0 saved keys as the input spelled them, so 2.50 lay in another key group than 2.5 does now. */
import { bytesFromTable, tableFromBytes } from '../../protocol/columns/codec.ts';
import type { Zone } from '../../protocol/time/zone.ts';
import { inStandardSpelling } from '../expressions/spelling.ts';
import { takeRows } from '../scan/batch.ts';
import { KEY_GROUPS, rowsByOwner } from '../shared/keys/key-groups.ts';
import { batchFromRows, joinRows, rowsFromBatch, type PatternRows } from './part.ts';
import type { Routing } from './routing.ts';

/** The same rows, each under its key as it is spelled now. The first `partitionWidth` columns of a key are left alone. */
export function respelled(
  keyGroups: readonly Uint8Array[],
  partitionWidth: number,
  { routeWidth }: Routing,
  zone: Zone,
): readonly Uint8Array[] {
  const keysOf = ({ keys }: PatternRows): PatternRows['keys'] =>
    keys.map((key, at) => (at < partitionWidth ? key : inStandardSpelling(key, zone)));
  const saved = keyGroups.filter(({ length }) => length > 0).map((bytes) => tableFromBytes(bytes) as PatternRows);
  if (saved.every((rows) => keysOf(rows).every((key, at) => key === rows.keys[at]))) return keyGroups;

  const all = joinRows(saved.map((rows) => ({ ...rows, keys: keysOf(rows) })));
  const batch = batchFromRows(all);
  return rowsByOwner(all.keys.slice(0, routeWidth), all.times.length, KEY_GROUPS).map((own) =>
    own.length > 0 ? bytesFromTable(rowsFromBatch(takeRows(batch, own), all)) : new Uint8Array(0),
  );
}
