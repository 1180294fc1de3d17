import { TIE } from '../../shared/probability/ties.ts';
import { Scan, beats, type Listing, type Ranked } from '../compact-set.ts';
import { ChanceTable, LEAST_CHANCE, LogTable, type RankTable } from '../rank-table.ts';

/** U_KRANKS: for each rank, the row likeliest to hold it. */
export class LikeliestRanks extends Scan {
  override readonly isOrdered = true;
  /** Logarithms are slow, so they serve only for windows with a rank so unlikely that its chances underflow. */
  readonly #isInLogs: boolean;
  #inLogs: LikeliestRanks | undefined;
  /** By the number of rows above: rank 1 is at 0. */
  readonly #places: Int32Array;
  readonly #chances: Float64Array;

  constructor(k: number, isInLogs = false) {
    super(k, () => (isInLogs ? new LogTable(k, false) : new ChanceTable(k)));
    this.#isInLogs = isInLogs;
    this.#places = new Int32Array(k);
    this.#chances = new Float64Array(k);
  }

  listing(ranked: Ranked): Listing {
    const { length, objects } = ranked;
    const ranks = Math.min(this.k, objects ? new Set(objects.subarray(0, length)).size : length);
    const listing: Listing = { rows: [], probabilities: [] };
    for (let rank = 0; rank < ranks; rank++) {
      const chance = this.#chances[rank];
      if (!this.#isInLogs && chance < LEAST_CHANCE / TIE ** 2) {
        (this.#inLogs ??= new LikeliestRanks(this.k, true)).settle(ranked, 1);
        return this.#inLogs.listing(ranked);
      }
      listing.rows.push(this.#places[rank]);
      listing.probabilities.push(this.#isInLogs ? Math.exp(chance) : chance);
    }
    return listing;
  }

  protected override start(): void {
    this.#chances.fill(this.#isInLogs ? -Infinity : 0);
  }

  protected see(place: number, probability: number, { values, low, high }: RankTable): void {
    const [places, chances, isInLogs] = [this.#places, this.#chances, this.#isInLogs];
    const own = isInLogs ? Math.log(probability) : probability;
    for (let rank = low; rank < high; rank++) {
      const chance = isInLogs ? own + values[rank] : own * values[rank];
      if (isInLogs ? chance > chances[rank] + TIE : beats(chance, chances[rank])) {
        chances[rank] = chance;
        places[rank] = place;
      }
    }
  }

  /** A lower row holds a rank only in worlds where fewer rows than that have been seen. */
  protected isSettled({ values, low, high }: RankTable, ceiling: number): boolean {
    const chances = this.#chances;
    if (this.#isInLogs || high < this.k || (low < high && beats(ceiling * values[high - 1], chances[high - 1])))
      return false;
    for (let rank = low, likeliest = 0; rank < high; rank++) {
      if (values[rank] > likeliest) likeliest = values[rank];
      if (beats(ceiling * likeliest, chances[rank])) return false;
    }
    return true;
  }
}
