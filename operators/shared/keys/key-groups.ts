/** Who owns a key. The hash and the number of groups are part of the stored format: neither may change. */
import { sequence } from '../../../protocol/columns/arrays.ts';
import type { Coded, Value } from '../../../protocol/columns/columns.ts';
import { scramble } from '../probability/random.ts';
import { bucket, type Key } from './grouping.ts';

export const KEY_GROUPS = 128;

/** FNV-1a over the UTF-16 units of the value's text. */
function hashOf(value: Value): number {
  const text = value === null ? '' : String(value);
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash;
}

export function ownerOf(keyGroup: number, owners: number): number {
  return keyGroup % owners;
}

/** The owner of each row's key. With `KEY_GROUPS` owners, that is its key group. */
export function ownersOf(keys: readonly Coded[], length: number, owners: number): Key {
  const hashes = new Int32Array(length);
  if (owners > 1 && keys.length === 1 && keys[0].values.length < length) {
    const [{ codes, values }] = keys;
    const ofValues = ownersOf([{ codes: sequence(values.length), values }], values.length, owners);
    for (let row = 0; row < length; row++) hashes[row] = ofValues.codes[codes[row]];
  } else if (owners > 1) {
    for (const { codes, values } of keys) {
      const valueHashes = Int32Array.from(values, hashOf);
      for (let row = 0; row < length; row++) hashes[row] = scramble(hashes[row] + valueHashes[codes[row]]);
    }
    for (let row = 0; row < length; row++) hashes[row] = ownerOf(hashes[row] & (KEY_GROUPS - 1), owners);
  }
  return { codes: hashes, size: owners };
}

/** For each owner, the rows whose keys are its own, in their order. */
export function rowsByOwner(keys: readonly Coded[], length: number, owners: number): Int32Array[] {
  const { rows, starts } = bucket(ownersOf(keys, length, owners));
  return Array.from({ length: owners }, (_, owner) => rows.subarray(starts[owner], starts[owner + 1]));
}
