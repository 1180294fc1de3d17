import { allocate, allocateZeros, withoutArena } from '../../protocol/columns/arena.ts';
import { take, type Coded } from '../../protocol/columns/columns.ts';
import { ownersOf } from '../shared/keys/key-groups.ts';

/** Some cells' owners, and their places in those owners' parts. A cell gets its place when it is first asked for. */
export class Dealing {
  /** By cell. One whose owner is `count` has none. */
  readonly owners: Int32Array;
  /** By cell: its place plus 1, or 0. */
  readonly places: Int32Array;
  readonly count: number;
  readonly #keys: readonly Coded[];
  /** By owner: its cells in the order of their places, how many have one so far, and their keys once asked for. */
  readonly #hands: { readonly cells: Int32Array; size: number; keys: Coded[] | undefined }[];
  readonly #lasts: boolean;

  /** One that `lasts` serves several batches. */
  constructor(keys: readonly Coded[], count: number, lasts: boolean, owners?: Int32Array) {
    const { length } = keys[0].codes;
    [this.#keys, this.count, this.#lasts] = [keys, count, lasts];
    this.places = allocateZeros(Int32Array, length);
    this.owners = owners ?? ownersOf(keys, length, count);
    const sizes = new Int32Array(count + 1);
    for (let cell = 0; cell < length; cell++) sizes[this.owners[cell]]++;
    this.#hands = Array.from(sizes.subarray(0, count), (size) => ({
      cells: allocate(Int32Array, size),
      size: 0,
      keys: undefined,
    }));
  }

  placeOf(cell: number): number {
    if (this.places[cell] === 0) {
      const hand = this.#hands[this.owners[cell]];
      hand.cells[(this.places[cell] = ++hand.size) - 1] = cell;
      hand.keys = undefined;
    }
    return this.places[cell] - 1;
  }

  /** Of the owner's cells that have a place. */
  keysOf(owner: number): Coded[] {
    const hand = this.#hands[owner];
    const taken = (): Coded[] => this.#keys.map((key) => take(key, hand.cells.subarray(0, hand.size)));
    return (hand.keys ??= this.#lasts ? withoutArena(taken) : taken());
  }
}
