import { Scan, beats, type Listing } from '../compact-set.ts';
import { ChanceTable } from '../rank-table.ts';
import { Shortlist } from './shortlist.ts';

/** PK_TOPK: the k rows likeliest to be in the top k. With a threshold, PT_K: all those that are likelier than it. */
export class LikeliestRows extends Scan<ChanceTable> {
  readonly threshold: number | undefined;
  readonly #shortlist: Shortlist;

  constructor(k: number, threshold?: number) {
    // No listed row's total is under the threshold, or without one under about 1 / rows, so far less is of no account.
    super(k, () => new ChanceTable(k, 1e-22 * (threshold ?? 1e-6)));
    this.threshold = threshold;
    this.#shortlist = new Shortlist(k, threshold);
  }

  listing(): Listing {
    return this.#shortlist.listing();
  }

  protected override start(): void {
    this.#shortlist.clear();
  }

  protected see(place: number, probability: number, above: ChanceTable): void {
    this.#shortlist.offer(place, probability * above.total);
  }

  protected isSettled(seen: ChanceTable, ceiling: number): boolean {
    return !beats(ceiling * seen.total, this.#shortlist.bar);
  }
}
