/** Release 0.1.0 saved keys as the input spelled them, so 2.50 lay in another key group than 2.5 does now. */
import { bytesFromTable, tableFromBytes } from '../../protocol/columns/codec.ts';
import { inStandardSpelling } from '../expressions/spelling.ts';
import { KEY_GROUPS, rowsByOwner } from '../shared/keys/key-groups.ts';
import type { Design } from './design.ts';
import { joinRows, type PatternRows } from './part.ts';

/** The same rows, each under its key as it is spelled now. The partition's columns are left alone. */
export function respelled(keyGroups: readonly Uint8Array[], { syntax, routing, carried }: Design): typeof keyGroups {
  const { zone } = carried.scope.reading;
  const keysOf = ({ keys }: PatternRows): PatternRows['keys'] =>
    keys.map((key, at) => (at < syntax.partition.length ? key : inStandardSpelling(key, zone)));
  const saved = keyGroups.filter(({ length }) => length > 0).map((bytes) => tableFromBytes(bytes) as PatternRows);
  if (saved.every((rows) => keysOf(rows).every((key, at) => key === rows.keys[at]))) return keyGroups;

  const all = joinRows(saved.map((rows) => ({ ...rows, keys: keysOf(rows) })));
  return rowsByOwner(all.keys.slice(0, routing.routeWidth), all.times.length, KEY_GROUPS).map((own) =>
    own.length > 0 ? bytesFromTable(joinRows([all], own)) : new Uint8Array(0),
  );
}
