import type { Codes } from '../../../protocol/columns/arrays.ts';
import { Dictionary, compactCoded, type Coded } from '../../../protocol/columns/columns.ts';
import { PairTable } from './pair-table.ts';

/**
 * An owner's ids for its cells or partitions, counting from 0 and the same from batch to batch.
 * It never forgets a key: to be rid of old ones, make a new table from those that are still in use.
 */
export class KeyTable {
  /** A key is a path down a tree: each level pairs the id so far with the code of the next value. */
  readonly #levels: readonly { dictionary: Dictionary; pairs: PairTable }[];

  constructor(width: number) {
    this.#levels = Array.from({ length: width }, () => ({ dictionary: new Dictionary(), pairs: new PairTable() }));
  }

  /** With no columns there is always the one empty key. */
  get size(): number {
    return this.#levels.at(-1)?.pairs.size ?? 1;
  }

  idsOf(keys: readonly Coded[], length: number): Int32Array {
    const ids = new Int32Array(length);
    this.#levels.forEach(({ dictionary, pairs }, level) => {
      const { codes, values } = keys[level];
      const own = (code: number): number => dictionary.codeOf(values[code]);
      if (level === 0) translate(codes, values.length, (code) => pairs.idOf(0, own(code)), ids);
      else pairUp(ids, translate(codes, values.length, own, new Int32Array(length)), pairs);
    });
    return ids;
  }

  keysOf(ids: Int32Array): Coded[] {
    const parents = ids.slice();
    const keys = this.#levels.toReversed().map(({ dictionary, pairs }) => {
      const codes = parents.map((id) => pairs.secondOf(id));
      for (let row = 0; row < parents.length; row++) parents[row] = pairs.firstOf(parents[row]);
      return compactCoded({ codes, values: dictionary.values });
    });
    return keys.toReversed();
  }
}

/** Only the codes that some row holds are looked up, or the values of other owners' rows would pile up in the table. */
function translate(codes: Codes, size: number, lookUp: (code: number) => number, into: Int32Array): Int32Array {
  const known = new Int32Array(size).fill(-1);
  for (let row = 0; row < into.length; row++) {
    const code = codes[row];
    into[row] = known[code] >= 0 ? known[code] : (known[code] = lookUp(code));
  }
  return into;
}

/** A cube's cells come in order, so most have the same path as the one before, up to the last level. */
function pairUp(ids: Int32Array, codes: Int32Array, pairs: PairTable): void {
  for (let row = 0, parent = -1, code = -1, id = -1; row < ids.length; row++) {
    if (ids[row] !== parent || codes[row] !== code) id = pairs.idOf((parent = ids[row]), (code = codes[row]));
    ids[row] = id;
  }
}
