import { listTheSame, type Listing, type Method } from './compact-set.ts';
import { Ranking, outranks, type Rows } from './ranking.ts';

const NOTHING: Listing = { rows: [], probabilities: [] };

/** The answer of one sliding window. It is worked out again only if a row has entered or left its compact set. */
export class Leaderboard {
  /** The time or the count at which the answer may next change, if no row comes. -Infinity if it is out of date. */
  expiry = Infinity;
  #listing = NOTHING;
  readonly #rows: Rows;
  readonly #method: Method;
  readonly #ranking: Ranking;
  /** No object is likelier. */
  #ceiling = 0;
  /** Rows below this one do not matter. -1 if all do. */
  #cut = -1;

  constructor(rows: Rows, method: Method) {
    this.#rows = rows;
    this.#method = method;
    this.#ranking = new Ranking(rows);
  }

  /** As of the last call that took a `now`. */
  get isEmpty(): boolean {
    return this.#ranking.depth === 0;
  }

  /** Adds the rows of one object. */
  add(start: number, end: number): void {
    const { scores, probabilities } = this.#rows;
    let sum = 0;
    for (let row = start; row < end; row++) {
      this.#ranking.add(row);
      sum += probabilities[row];
      if (this.#cut < 0 || outranks(scores, row, this.#cut)) this.expiry = -Infinity;
    }
    if (sum <= this.#ceiling) return;
    this.#ceiling = sum;
    this.expiry = -Infinity;
  }

  /** `now` never goes back. */
  answerAt(now: number): Listing {
    if (now >= this.expiry) this.#refresh(now);
    return this.#listing;
  }

  /** The answer, if its rows are not those of the last. */
  changeAt(now: number): Listing | undefined {
    if (now < this.expiry) return undefined;
    const before = this.#listing.rows;
    this.#refresh(now);
    return listTheSame(before, this.#listing.rows, this.#method) ? undefined : this.#listing;
  }

  #refresh(now: number): void {
    const ranking = this.#ranking;
    const ranked = ranking.settle(this.#method, Math.min(1, this.#ceiling), now);
    this.#listing = ranking.listing(this.#method, ranked);
    const { best, depth, isSettled } = ranking;
    const { ends } = this.#rows;
    this.#cut = isSettled ? best[depth - 1] : -1;
    let oldest = best[0];
    for (let place = 1; place < depth; place++) if (best[place] < oldest) oldest = best[place];
    this.expiry = ends && depth > 0 ? ends[oldest] : Infinity;
  }
}
