import { TIE } from '../../shared/probability/ties.ts';
import { Scan, beats, factorsOf, type Listing, type Ranked } from '../compact-set.ts';
import { LogTable } from '../rank-table.ts';

/** U_TOPK: the likeliest top-k list. The scan finds its last row, from which the others follow. */
export class LikeliestList extends Scan<LogTable> {
  /** -1 until there is a list of k rows. */
  #last = -1;
  #logChance = -Infinity;

  constructor(k: number) {
    super(k, () => new LogTable(k, true));
  }

  listing(ranked: Ranked): Listing {
    const { probabilities } = ranked;
    const last = this.#last;
    const length = last < 0 ? ranked.length : last + 1;
    const { absent, best, bestPlace, until } = factorsOf(ranked, length);
    // Each other object gives its likeliest row or its absence. Those that gain most by being there are in the list.
    const others = [...until.keys()].filter((place) => until[place] === length && place !== last);
    const gainsMore = (a: number, b: number): number => +beats(best[a] * absent[b], best[b] * absent[a]);
    const rows = others
      .toSorted((a, b) => gainsMore(b, a) - gainsMore(a, b) || bestPlace[a] - bestPlace[b])
      .slice(0, this.k - 1)
      .map((place) => bestPlace[place])
      .toSorted((a, b) => a - b);
    if (last >= 0) rows.push(last);
    const chance =
      last < 0 ? rows.reduce((product, place) => product * probabilities[place], 1) : Math.exp(this.#logChance);
    return { rows, probabilities: rows.map(() => chance) };
  }

  protected override start(): void {
    this.#last = -1;
    this.#logChance = -Infinity;
  }

  protected see(place: number, probability: number, { values, low, high }: LogTable): void {
    if (high < this.k || low === high) return;
    const logChance = Math.log(probability) + values[high - 1];
    if (logChance <= this.#logChance + TIE) return;
    this.#last = place;
    this.#logChance = logChance;
  }

  /** A list that ends lower starts with a shorter one, and each row that it adds costs at least the ceiling. */
  protected isSettled({ values, low, high }: LogTable, ceiling: number): boolean {
    if (this.#last < 0) return false;
    const cost = Math.log(ceiling);
    for (let count = high - 1; count >= low; count--) {
      if (values[count] + (this.k - count) * cost > this.#logChance + TIE) return false;
    }
    return true;
  }
}
