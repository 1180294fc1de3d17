import { Method, beats, type Listing } from '../compact-set.ts';
import { ChanceTable } from '../rank-table.ts';

/** PK_TOPK: the k rows likeliest to be in the top k. With a threshold, PT_K: all those that are likelier than it. */
export class LikeliestRows extends Method<ChanceTable> {
  readonly threshold: number | undefined;
  /** The best so far, likeliest first. */
  readonly #places: number[] = [];
  readonly #chances: number[] = [];
  #size = 0;
  /** What a row has to beat to be among them. */
  #bar = 0;

  constructor(k: number, threshold?: number) {
    super(k);
    this.threshold = threshold;
  }

  listing(): Listing {
    return { rows: this.#places.slice(0, this.#size), probabilities: this.#chances.slice(0, this.#size) };
  }

  protected newTable(): ChanceTable {
    return new ChanceTable(this.k);
  }

  protected start(): void {
    this.#size = 0;
    this.#bar = this.threshold ?? 0;
  }

  protected see(place: number, probability: number, above: ChanceTable): void {
    // While the table's top count is impossible its total is 1, which adding it up would blur.
    const chance = above.high < this.k ? probability : probability * Math.min(1, above.total);
    if (!beats(chance, this.#bar)) return;
    const [places, chances] = [this.#places, this.#chances];
    const most = this.threshold === undefined ? this.k : Infinity;
    let at = this.#size < most ? this.#size++ : this.#size - 1;
    for (; at > 0 && beats(chance, chances[at - 1]); at--) {
      places[at] = places[at - 1];
      chances[at] = chances[at - 1];
    }
    places[at] = place;
    chances[at] = chance;
    if (this.#size === most) this.#bar = chances[this.k - 1];
  }

  protected isSettled(seen: ChanceTable, ceiling: number): boolean {
    return !beats(ceiling * seen.total, this.#bar);
  }
}
