/** Who owns a key. The hash and the number of groups are part of the stored format: neither may change. */
import { allocateZeros, allocate } from '../../../protocol/columns/arena.ts';
import { sequence, takeCodes, type Codes } from '../../../protocol/columns/arrays.ts';
import { packedOf, valueCount, withCodes, type Coded } from '../../../protocol/columns/columns.ts';
import type { PackedValues } from '../../../protocol/columns/packed-values.ts';
import { scramble } from '../probability/random.ts';
import { rowsByCode } from './grouping.ts';

export const KEY_GROUPS = 128;

const [FNV_BASIS, FNV_PRIME] = [0x811c9dc5 | 0, 0x01000193];

/** FNV-1a over the UTF-16 units of each value's text. In ASCII, those are its bytes. */
function hashesOf(values: PackedValues): Int32Array {
  const { words, starts } = values;
  const hashes = allocate(Int32Array, values.length);
  for (let code = 0; code < hashes.length; code++) {
    let [hash, bits] = [FNV_BASIS, 0];
    for (let at = starts[code]; at < starts[code + 1]; at++) {
      bits |= words[at];
      for (let word = words[at]; word !== 0; word >>>= 8) hash = Math.imul(hash ^ (word & 255), FNV_PRIME);
    }
    hashes[code] = (bits & 0x80808080) === 0 && values.isText(code) ? hash : hashOf(String(values.at(code) ?? ''));
  }
  return hashes;
}

function hashOf(text: string): number {
  let hash = FNV_BASIS;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), FNV_PRIME);
  return hash;
}

export function ownerOf(keyGroup: number, owners: number): number {
  return keyGroup % owners;
}

/** The owner of each row's key. With `KEY_GROUPS` owners, that is its key group. */
export function ownersOf(keys: readonly Coded[], length: number, owners: number): Int32Array {
  if (owners === 1) return allocateZeros(Int32Array, length);
  if (keys.length === 1 && valueCount(keys[0]) < length) {
    const size = valueCount(keys[0]);
    return takeCodes(ownersOf([withCodes(keys[0], sequence(size))], size, owners), keys[0].codes);
  }
  const hashes = allocateZeros(Int32Array, length);
  for (const key of keys) mixIn(hashesOf(packedOf(key)), key.codes, hashes);
  const ownerOfGroup = sequence(KEY_GROUPS).map((keyGroup) => ownerOf(keyGroup, owners));
  for (let row = 0; row < length; row++) hashes[row] = ownerOfGroup[hashes[row] & (KEY_GROUPS - 1)];
  return hashes;
}

function mixIn(ofValues: Int32Array, codes: Codes, hashes: Int32Array): void {
  for (let row = 0; row < hashes.length; row++) hashes[row] = scramble(hashes[row] + ofValues[codes[row]]);
}

/** For each owner, the rows whose keys are its own, in their order. */
export function rowsByOwner(keys: readonly Coded[], length: number, owners: number): Int32Array[] {
  return rowsByCode({ codes: ownersOf(keys, length, owners), size: owners });
}
