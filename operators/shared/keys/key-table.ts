import { takeCodes, withRoom } from '../../../protocol/columns/arrays.ts';
import { PackedCoded, codesInUse, compactCoded, packedOf, type Coded } from '../../../protocol/columns/columns.ts';
import { ValueTable } from '../../../protocol/columns/value-table.ts';
import { PairTable } from './pair-table.ts';

/**
 * An owner's ids for its cells or partitions, counting from 0 and the same from batch to batch.
 * It never forgets a key: to be rid of old ones, make a new table from those that are still in use.
 */
export class KeyTable {
  readonly #levels: readonly Level[];

  constructor(width: number) {
    this.#levels = Array.from({ length: width }, () => new Level());
  }

  /** With no columns there is always the one empty key. */
  get size(): number {
    return this.#levels.at(-1)?.size ?? 1;
  }

  idsOf(keys: readonly Coded[], length: number): Int32Array {
    const ids = new Int32Array(length);
    this.#levels.forEach((level, at) => level.descend(ids, keys[at]));
    return ids;
  }

  keysOf(ids: Int32Array): Coded[] {
    const nodes = ids.slice();
    return this.#levels
      .toReversed()
      .map((level) => level.ascend(nodes))
      .toReversed();
  }
}

/** A key is a path down a tree, which has a level for each column. A node is a value under a parent. */
class Level {
  size = 0;
  readonly #table = new ValueTable();
  /** For each node, its parent and its value's code. */
  #nodes: Int32Array = new Int32Array(0);
  /** For each value, its first node plus 1, and that node's parent. Most values have no other. */
  #firsts: Int32Array = new Int32Array(0);
  #parent = -1;
  readonly #others = new PairTable();
  readonly #nodeOfOther: number[] = [];

  /** Replaces each row's parent with its node. Values that no row holds stay out, or other owners' would pile up here. */
  descend(ids: Int32Array, key: Coded): void {
    const packed = packedOf(key);
    const { codes, used } = codesInUse(key.codes, packed.length);
    const own = this.#table.codesOf(packed, used);
    // While each value has come with one and the same parent, its node is its code.
    if (this.#parent < 0 && ids.length > 0) this.#parent = ids[0];
    if (this.#firsts.length === 0 && areAll(ids, this.#parent)) {
      for (let row = 0; row < ids.length; row++) ids[row] = own[codes[row]];
      while (this.size < this.#table.values.length) this.#add(this.#parent, this.size);
      return;
    }
    if (this.#firsts.length === 0)
      this.#firsts = new Int32Array(2 * this.size).map((_, at) => (at % 2 === 0 ? at / 2 + 1 : this.#parent));
    this.#firsts = withRoom(this.#firsts, 2 * this.#table.values.length);
    this.#pairUp(ids, takeCodes(own, codes));
  }

  /** Replaces each node with its parent, and gives its value. */
  ascend(ids: Int32Array): Coded {
    const nodes = this.#nodes;
    const codes = new Int32Array(ids.length);
    for (let row = 0; row < ids.length; row++) {
      codes[row] = nodes[2 * ids[row] + 1];
      ids[row] = nodes[2 * ids[row]];
    }
    return compactCoded(new PackedCoded(codes, this.#table.values));
  }

  #pairUp(ids: Int32Array, codes: Int32Array): void {
    const firsts = this.#firsts;
    for (let row = 0; row < ids.length; row++) {
      const [parent, code] = [ids[row], codes[row]];
      if (firsts[2 * code] === 0) {
        firsts[2 * code] = this.#add(parent, code) + 1;
        firsts[2 * code + 1] = parent;
      }
      ids[row] =
        firsts[2 * code + 1] === parent
          ? firsts[2 * code] - 1
          : (this.#nodeOfOther[this.#others.idOf(parent, code)] ??= this.#add(parent, code));
    }
  }

  #add(parent: number, code: number): number {
    const nodes = (this.#nodes = withRoom(this.#nodes, 2 * this.size + 2));
    nodes[2 * this.size] = parent;
    nodes[2 * this.size + 1] = code;
    return this.size++;
  }
}

function areAll(numbers: Int32Array, wanted: number): boolean {
  for (let at = 0; at < numbers.length; at++) if (numbers[at] !== wanted) return false;
  return true;
}
