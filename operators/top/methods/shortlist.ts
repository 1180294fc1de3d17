import { withRoom } from '../../../protocol/columns/arrays.ts';
import { beats, type Listing } from '../compact-set.ts';

const STRIDE = 32;

/** The k likeliest of some places, or with a threshold all those that are likelier than it. Likeliest first. */
export class Shortlist {
  /** What a chance has to beat to get in. */
  bar = 0;
  readonly #threshold: number | undefined;
  readonly #most: number;
  #places: Int32Array;
  #chances: Float64Array;
  #size = 0;

  constructor(k: number, threshold: number | undefined) {
    this.#threshold = threshold;
    this.#most = threshold === undefined ? k : -1;
    this.#places = new Int32Array(k);
    this.#chances = new Float64Array(k);
  }

  clear(): void {
    this.#size = 0;
    this.bar = this.#threshold ?? 0;
  }

  /** Places are offered from the highest rank down. */
  offer(place: number, chance: number): void {
    if (beats(chance, this.bar)) this.#admit(place, chance);
  }

  listing(): Listing {
    const listing: Listing = { rows: [], probabilities: [] };
    for (let at = 0; at < this.#size; at++) {
      listing.rows.push(this.#places[at]);
      listing.probabilities.push(this.#chances[at]);
    }
    return listing;
  }

  #admit(place: number, chance: number): void {
    const end = this.#size === this.#most ? this.#size - 1 : this.#size++;
    if (end === this.#places.length) {
      this.#places = withRoom(this.#places, end + 1);
      this.#chances = withRoom(this.#chances, end + 1);
    }
    const places = this.#places;
    const chances = this.#chances;
    // Long strides go by memory moves, and the last few entries one by one.
    let at = end;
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
    if (this.#size === this.#most) this.bar = chances[this.#most - 1];
  }
}
