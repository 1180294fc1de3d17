/**
 * The compact set: the fewest rows, from the highest score down, that settle an answer. Adding objects never makes it
 * reach lower, so a row below the compact set of some objects is of no use to any window that holds them all.
 */
import { TIE } from '../shared/probability/ties.ts';
import type { RankTable } from './rank-table.ts';

/** Rows from the highest rank down. A row's place is its index here. */
export interface Ranked {
  readonly length: number;
  readonly probabilities: Float64Array;
  /** Rows with the same number are alternatives. Absent if each row is an object. */
  readonly objects: Float64Array | undefined;
  /** Whatever else the method has to know of each row. */
  readonly traits: readonly Float64Array[];
}

/** An answer's rows, in the order of the answer. */
export interface Listing {
  readonly rows: number[];
  readonly probabilities: number[];
  /** With DISTINCT, the groups that the rows stand for. */
  readonly groups?: number[];
  /** With DISTINCT, the places that the answer rests on, and those below which a group's own rows do not matter. */
  readonly reach?: { readonly used: number[]; readonly cuts: number[] };
}

/** A meaning of "top k". */
export interface Method {
  readonly k: number;
  /** Whether the same rows in another order are another answer. */
  readonly isOrdered: boolean;
  /** With DISTINCT: a row below this method's compact set of its own group is of no use either. */
  readonly inGroup?: Method;
  /**
   * The size of the compact set, or 0 if these rows have none. No object below them may be likelier than `ceiling`;
   * only a ceiling of 1 gives a set that holds whatever is added.
   */
  settle(ranked: Ranked, ceiling: number): number;
  /** The answer for the rows last given to `settle`, which had a compact set or were the whole window. Rows are places. */
  listing(ranked: Ranked): Listing;
}

/** A method that is shown one row after another, until no lower row could change its answer. */
export abstract class Scan<Table extends RankTable = RankTable> implements Method {
  readonly k: number;
  readonly isOrdered: boolean = false;
  readonly newTable: () => Table;
  readonly #tables: Table[] = [];

  constructor(k: number, newTable: () => Table) {
    this.k = k;
    this.newTable = newTable;
  }

  settle(ranked: Ranked, ceiling: number): number {
    this.start();
    const table = this.#table(0);
    table.reset();
    if (ranked.objects) return this.#descend(factorsOf(ranked, ranked.length), ceiling, 0, ranked.length, 1, []);
    const { length, probabilities } = ranked;
    for (let place = 0; place < length; place++) {
      const probability = probabilities[place];
      this.see(place, probability, table);
      table.add(1 - probability, probability, probability);
      if (this.isSettled(table, ceiling)) return place + 1;
    }
    return 0;
  }

  abstract listing(ranked: Ranked): Listing;

  /** Forgets the last scan. */
  protected start(): void {}

  /** `above` is of the higher rows, leaving out the row's own object. */
  protected abstract see(place: number, probability: number, above: Table): void;

  /** `seen` is of all the rows so far. */
  protected abstract isSettled(seen: Table, ceiling: number): boolean;

  #table(level: number): Table {
    return (this.#tables[level] ??= this.newTable());
  }

  /**
   * A row's own object has to be left out of its table, and dividing it back out is unstable. So the places are halved
   * again and again, and a factor goes in at the first stretch that it covers whole. `open` are those yet to go in.
   */
  #descend(factors: Factors, ceiling: number, start: number, end: number, level: number, open: number[]): number {
    const { probabilities, absent, present, best, until } = factors;
    const table = this.#table(level);
    table.copy(this.#table(level - 1));
    const left: number[] = [];
    for (const place of open) {
      if (until[place] >= end) table.add(absent[place], present[place], best[place]);
      else if (until[place] > start) left.push(place);
    }
    if (start === end) return 0;
    if (start + 1 === end) {
      this.see(start, probabilities[start], table);
      table.add(absent[start], present[start], best[start]);
      return this.isSettled(table, ceiling) ? end : 0;
    }
    const middle = (start + end) >> 1;
    const depth = this.#descend(factors, ceiling, start, middle, level + 1, left);
    if (depth > 0) return depth;
    for (let place = start; place < middle; place++) left.push(place);
    return this.#descend(factors, ceiling, middle, end, level + 1, left);
  }
}

type Factors = ReturnType<typeof factorsOf>;

/**
 * For each row, what its object is from that row on, `until` the place of the object's next row: the chances that it is
 * `absent` and `present`, and the probability and the place of its `best` row.
 */
export function factorsOf({ probabilities, objects }: Ranked, length: number) {
  const [absent, present, best, bestPlace, until]: number[][] = [[], [], [], [], []];
  const latest = new Map<number, number>();
  for (let place = 0; place < length; place++) {
    const previous = objects && latest.get(objects[place]);
    if (objects) latest.set(objects[place], place);
    if (previous !== undefined) until[previous] = place;
    const probability = probabilities[place];
    const sum = probability + (previous === undefined ? 0 : present[previous]);
    present.push(sum);
    absent.push(previous !== undefined && sum > 1 - TIE / 1000 ? 0 : 1 - sum);
    bestPlace.push(previous === undefined || beats(probability, best[previous]) ? place : bestPlace[previous]);
    best.push(probabilities[bestPlace[place]]);
    until.push(length);
  }
  return { probabilities, absent, present, best, bestPlace, until };
}

/** Whether a chance is larger by more than rounding. If not, the higher-ranked row wins. */
export function beats(chance: number, other: number): boolean {
  return chance > other * (1 + TIE);
}

/** Whether two answers list the same rows, as EMIT ON CHANGE means it. */
export function listTheSame(a: readonly number[], b: readonly number[], { isOrdered }: Method): boolean {
  if (a.length !== b.length) return false;
  let moved = 0;
  let difference = 0;
  for (let at = 0; at < a.length; at++) {
    moved += +(a[at] !== b[at]);
    difference += a[at] - b[at];
  }
  if (moved === 0 || isOrdered || difference !== 0) return moved === 0;
  const rows = new Set(a);
  return b.every((row) => rows.has(row));
}
