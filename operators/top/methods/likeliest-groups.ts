import { Scan, type Listing, type Ranked } from '../compact-set.ts';
import { ChanceTable } from '../rank-table.ts';
import { LikeliestRows } from './likeliest-rows.ts';
import { Shortlist } from './shortlist.ts';

/** What lower rows could still add to a group's chance, when they are left out. */
const REMAINDER = 1e-12;
/** A group this unlikely to be absent needs no more rows. It is well under REMAINDER, which 0.1¹² misses by rounding. */
const SURE = REMAINDER / 2;

interface Group {
  readonly group: number;
  /** That of its highest row. */
  readonly place: number;
  /** The chance that none of its rows so far is true. */
  absent: number;
  /** Of being in the top k by one of those rows. */
  chance: number;
}

/**
 * DISTINCT: the groups likeliest to be in the top k. Only one row of a group is its best true one, so a group is an
 * object whose alternatives are its rows, each with its chance of being that one. The first trait is the group's number.
 */
export class LikeliestGroups extends Scan<ChanceTable> {
  readonly inGroup = new LikeliestRows(1, SURE / 2);
  readonly #remainder: number;
  readonly #shortlist: Shortlist;
  /** In the order of their highest rows. */
  #groups: Group[] = [];
  #groupAt: number[] = [];
  #reach: NonNullable<Listing['reach']> = { used: [], cuts: [] };

  constructor(k: number, threshold?: number) {
    const remainder = Math.min(REMAINDER, 1e-9 * (threshold ?? 1));
    super(k, () => new ChanceTable(k, 1e-12 * remainder));
    this.#remainder = remainder;
    this.#shortlist = new Shortlist(k, threshold);
  }

  override settle({ length, probabilities, objects, traits: [groupOf] }: Ranked): number {
    const groups: Group[] = (this.#groups = []);
    const groupAt: number[] = (this.#groupAt = []);
    const [numbers, sums] = [new Map<number, number>(), new Map<number, number>()];
    const [places, cuts, chances]: number[][] = [[], [], []];
    this.#reach = { used: places, cuts };
    for (let place = 0; place < length; place++) {
      const group = groupOf[place];
      if (!numbers.has(group)) numbers.set(group, groups.push({ group, place, absent: 1, chance: 0 }) - 1);
      const number = numbers.get(group) as number;
      const { absent } = groups[number];
      if (absent <= SURE) continue;
      // Given that no higher row of the group is true, none of this row's higher alternatives is.
      const sum = (objects && sums.get(objects[place])) ?? 0;
      if (objects) sums.set(objects[place], sum + probabilities[place]);
      const given = Math.min(1, probabilities[place] / (1 - sum));
      groups[number].absent *= 1 - given;
      if (groups[number].absent <= SURE) cuts.push(place);
      places.push(place);
      chances.push(absent * given);
      groupAt.push(number);
    }
    const asObjects = { probabilities: new Float64Array(chances), objects: new Float64Array(groupAt), traits: [] };
    const depth = super.settle({ length: places.length, ...asObjects }, 1);
    return depth && places[depth - 1] + 1;
  }

  listing(): Listing {
    const groups = this.#groups;
    this.#shortlist.clear();
    groups.forEach(({ chance }, number) => this.#shortlist.offer(number, Math.min(1, chance)));
    const { rows, probabilities } = this.#shortlist.listing();
    return {
      rows: rows.map((number) => groups[number].place),
      probabilities,
      groups: rows.map((number) => groups[number].group),
      reach: this.#reach,
    };
  }

  protected see(place: number, probability: number, above: ChanceTable): void {
    this.#groups[this.#groupAt[place]].chance += probability * above.total;
  }

  /** A lower row counts only in worlds where fewer than k groups have been seen. */
  protected isSettled(seen: ChanceTable): boolean {
    return seen.total <= this.#remainder;
  }
}
