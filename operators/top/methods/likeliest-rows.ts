import { withRoom } from '../../../protocol/columns.ts';
import { Method, beats, type Listing } from '../compact-set.ts';
import { ChanceTable } from '../rank-table.ts';

const STRIDE = 32;

/** PK_TOPK: the k rows likeliest to be in the top k. With a threshold, PT_K: all those that are likelier than it. */
export class LikeliestRows extends Method<ChanceTable> {
  readonly threshold: number | undefined;
  /** The best so far, likeliest first. */
  #places: Int32Array = new Int32Array(this.k);
  #chances: Float64Array = new Float64Array(this.k);
  #size = 0;
  /** What a row has to beat to be among them. */
  #bar = 0;

  constructor(k: number, threshold?: number) {
    super(k);
    this.threshold = threshold;
  }

  listing(): Listing {
    const listing: Listing = { rows: [], probabilities: [] };
    for (let at = 0; at < this.#size; at++) {
      listing.rows.push(this.#places[at]);
      listing.probabilities.push(this.#chances[at]);
    }
    return listing;
  }

  /** No listed row's total is under the threshold, or without one under about 1 / rows, so far less is of no account. */
  newTable(): ChanceTable {
    return new ChanceTable(this.k, 1e-22 * (this.threshold ?? 1e-6));
  }

  protected start(): void {
    this.#size = 0;
    this.#bar = this.threshold ?? 0;
  }

  protected see(place: number, probability: number, above: ChanceTable): void {
    // While the table's top count is impossible its total is 1, which adding it up would blur.
    const chance = above.high < this.k ? probability : probability * Math.min(1, above.total);
    if (beats(chance, this.#bar)) this.#admit(place, chance);
  }

  protected isSettled(seen: ChanceTable, ceiling: number): boolean {
    return !beats(ceiling * seen.total, this.#bar);
  }

  #admit(place: number, chance: number): void {
    const most = this.threshold === undefined ? this.k : Infinity;
    let at = this.#size < most ? this.#size++ : this.#size - 1;
    if (at === this.#places.length)
      [this.#places, this.#chances] = [withRoom(this.#places, at + 1), withRoom(this.#chances, at + 1)];
    const places = this.#places;
    const chances = this.#chances;
    // Long strides go by memory moves, and the last few entries one by one.
    const end = at;
    while (at > STRIDE && beats(chance, chances[at - STRIDE])) at -= STRIDE;
    if (at < end) {
      places.copyWithin(at + 1, at, end);
      chances.copyWithin(at + 1, at, end);
    }
    for (; at > 0 && beats(chance, chances[at - 1]); at--) {
      places[at] = places[at - 1];
      chances[at] = chances[at - 1];
    }
    places[at] = place;
    chances[at] = chance;
    if (this.#size === most) this.#bar = chances[this.k - 1];
  }
}
