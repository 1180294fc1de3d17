import { Dictionary, compactCoded, type Coded } from '../../protocol/columns.ts';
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
      const own = dictionary.codesOf(values);
      for (let row = 0; row < length; row++) ids[row] = pairs.idOf(ids[row], own[codes[row]]);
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
