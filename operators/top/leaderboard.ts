import { listTheSame, type Listing, type Method, type Ranked } from './compact-set.ts';
import { leewayOf } from './leeway.ts';
import { LikeliestRows } from './methods/likeliest-rows.ts';
import { Ranking, outranks, overwritten, type Rows } from './ranking.ts';

const NOTHING: Listing = { rows: [], probabilities: [] };

/** A compact set this many times k is made of unlikely rows, and is worth a leeway. */
const LONG = 16;

/**
 * The answer of one sliding window. It is worked out again only if a row has entered or left its compact set.
 * It is asked either for its answers or for its changes; to go from one to the other, set `expiry` to -Infinity.
 */
export class Leaderboard {
  /** The time or the count at which the answer may next change, if no row comes. -Infinity if it is out of date. */
  expiry = Infinity;
  #listing = NOTHING;
  #listed = NOTHING.rows;
  readonly #rows: Rows;
  readonly #method: Method;
  readonly #ranking: Ranking;
  /** No object is likelier. */
  #ceiling = 0;
  /** Rows below this one do not matter. -1 if all do. */
  #cut = -1;
  /** With DISTINCT, the same for the rows of some groups. */
  #groupCuts: Map<number, number> | undefined;
  /** What is left of a leeway for new rows. */
  #leeway: { readonly bar: number; gain: number } | undefined;

  constructor(rows: Rows, method: Method) {
    this.#rows = rows;
    this.#method = method;
    this.#ranking = new Ranking(rows);
  }

  /** As of the last call that took a `now`. */
  get isEmpty(): boolean {
    return this.#ranking.depth === 0;
  }

  /** `sum` is the probability of the row and those of its alternatives that were added before it. */
  add(row: number, sum: number): void {
    const leeway = this.#leeway;
    this.#ranking.add(row);
    if (sum > this.#ceiling) {
      this.#ceiling = sum;
      this.expiry = -Infinity;
    } else if (this.#isAbove(row, this.#cut) && this.#isAbove(row, this.#groupCuts?.get(this.#groupOf(row)) ?? -1)) {
      if (!leeway || sum > leeway.bar || (leeway.gain -= sum) < 0) this.expiry = -Infinity;
    }
  }

  /** `now` never goes back. */
  answerAt(now: number): Listing {
    if (now >= this.expiry) this.#listing = this.#refresh(now, false);
    return this.#listing;
  }

  /** The answer, if its rows are not those of the last. */
  changeAt(now: number): Listing | undefined {
    if (now < this.expiry) return undefined;
    const listing = this.#refresh(now, true);
    const listed = listing.groups ?? listing.rows;
    if (listTheSame(this.#listed, listed, this.#method)) return undefined;
    this.#listed = overwritten(this.#listed, listed, listed.length);
    return listing;
  }

  #isAbove(row: number, cut: number): boolean {
    return cut < 0 || outranks(this.#rows.scores, row, cut);
  }

  #groupOf(row: number): number {
    return this.#rows.traits?.[0][row] ?? 0;
  }

  #refresh(now: number, isForRowsOnly: boolean): Listing {
    const ranking = this.#ranking;
    const method = this.#method;
    const ranked = ranking.settle(method, Math.min(1, this.#ceiling), now);
    const { best, depth, isSettled } = ranking;
    const { ends, objects } = this.#rows;
    const listing = method.listing(ranked);
    const { rows, reach } = listing;
    this.#leeway = undefined;
    this.#cut = isSettled ? best[depth - 1] : -1;
    this.#groupCuts = reach && new Map(reach.cuts.map((place) => [this.#groupOf(best[place]), best[place]]));
    const used = reach?.used.filter((place) => place < depth).map((place) => best[place]);
    this.expiry = ends && depth > 0 ? ends[leastOf(used ?? best, used?.length ?? depth)] : Infinity;
    const isLong = isForRowsOnly && depth > LONG * method.k && !objects;
    if (isLong && method instanceof LikeliestRows) this.#takeLeeway(method, ranked, rows);
    for (let at = 0; at < rows.length; at++) rows[at] = best[rows[at]];
    if (reach) this.#forgetShadowed(reach.used.map((place) => best[place]));
    return listing;
  }

  /** A row below its group's cut never matters again, if the `used` rows of that group all outlast it. */
  #forgetShadowed(used: readonly number[]): void {
    const oldest = new Map<number, number>();
    for (const row of used) oldest.set(this.#groupOf(row), Math.min(row, oldest.get(this.#groupOf(row)) ?? row));
    this.#ranking.retain((row) => {
      const group = this.#groupOf(row);
      const cut = this.#groupCuts?.get(group) ?? -1;
      const mayOutlast = this.#rows.ends !== undefined && row > (oldest.get(group) as number);
      return mayOutlast || row === cut || this.#isAbove(row, cut);
    });
  }

  #takeLeeway(method: LikeliestRows, ranked: Ranked, places: readonly number[]): void {
    const { best, isSettled } = this.#ranking;
    const { bar, gain, loss } = leewayOf(method, ranked, places, isSettled ? this.#ceiling : 0);
    if (bar === 0) return;
    this.#leeway = { bar, gain };
    this.#cut = isSettled ? best[best.length - 1] : -1;
    const { ends, probabilities } = this.#rows;
    if (!ends) return;
    const oldestListed = places.reduce((oldest, place) => Math.min(oldest, best[place]), Infinity);
    const leaving = new Int32Array(best.filter((row) => row <= oldestListed)).toSorted();
    let at = 0;
    for (let lost = 0; at < leaving.length - 1; at++)
      if (!((lost -= Math.log1p(-probabilities[leaving[at]])) < loss)) break;
    this.expiry = ends[leaving[at]];
  }
}

function leastOf(rows: readonly number[], length: number): number {
  let least = Infinity;
  for (let at = 0; at < length; at++) if (rows[at] < least) least = rows[at];
  return least;
}
