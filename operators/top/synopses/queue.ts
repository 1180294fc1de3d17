import { Synopsis } from './synopsis.ts';
import { Recent, byRank, grown, joined, oldestIn, reaches, type Tuple, type Tuples } from './tuples.ts';

/**
 * The distinct compact sets of the window's suffixes, oldest first, as an array would hold them. A longer suffix is an
 * older set, and reaches less far down.
 */
interface Sets<Row> {
  at(end: 0 | -1): Tuples<Row> | undefined;
  push(set: Tuples<Row>): void;
  pop(): void;
  shift(): void;
}

/** The paper's Algorithm 1. */
abstract class Queue<Row> extends Synopsis<Row> {
  protected abstract readonly sets: Sets<Row>;
  protected readonly recent = new Recent<Row>();

  protected add(tuple: Tuple<Row>): void {
    const { sets, method } = this;
    const changed = [];
    for (let newest; (newest = sets.at(-1)) && reaches(tuple, newest); sets.pop())
      changed.push(grown(newest, [tuple], method));
    for (const set of [...changed.toReversed(), ...this.recent.add(tuple, this.start, method)]) {
      const newest = sets.at(-1);
      if (newest?.length !== set.length || set.some((each, place) => each !== newest[place])) sets.push(set);
    }
    while (oldestIn(sets.at(0) ?? []) < this.start) sets.shift();
  }

  protected supply(): Tuples<Row> {
    return this.sets.at(0) ?? this.recent.tuples;
  }
}

class SetDeltas<Row> implements Sets<Row> {
  #oldest: Tuples<Row> | undefined;
  #newest: Tuples<Row> | undefined;
  /** The tuples that only the older of two neighbours has, and only the newer: the paper's Δ− and Δ+. */
  readonly #deltas: { readonly older: Tuples<Row>; readonly newer: Tuples<Row> }[] = [];

  get size(): number {
    const ends = (this.#oldest?.length ?? 0) + (this.#newest?.length ?? 0);
    return this.#deltas.reduce((size, { older, newer }) => size + older.length + newer.length, ends);
  }

  at(end: 0 | -1): Tuples<Row> | undefined {
    return end === 0 ? this.#oldest : this.#newest;
  }

  push(set: Tuples<Row>): void {
    if (this.#newest) this.#deltas.push({ older: without(this.#newest, set), newer: without(set, this.#newest) });
    this.#oldest ??= set;
    this.#newest = set;
  }

  pop(): void {
    const delta = this.#deltas.pop();
    this.#newest = delta && this.#newest && joined(without(this.#newest, delta.newer), delta.older);
    if (!delta) this.#oldest = undefined;
  }

  shift(): void {
    const delta = this.#deltas.shift();
    this.#oldest = delta && this.#oldest && joined(without(this.#oldest, delta.older), delta.newer);
    if (!delta) this.#newest = undefined;
  }
}

function without<Row>(set: Tuples<Row>, others: Tuples<Row>): Tuples<Row> {
  let next = 0;
  return set.filter((tuple) => {
    while (next < others.length && byRank(others[next], tuple) < 0) next++;
    return others[next] !== tuple;
  });
}

/** CSQ: the compact set of every suffix of the window. Space O(H² log W), where H is the size of a compact set. */
export class CompactSetQueue<Row = unknown> extends Queue<Row> {
  protected readonly sets: Tuples<Row>[] = [];

  protected get stored(): number {
    return this.sets.reduce((size, set) => size + set.length, this.recent.tuples.length);
  }
}

/** CCSQ: the same, stored as the differences between neighbours. Space O(H (k + log W)). */
export class CompressedCompactSetQueue<Row = unknown> extends Queue<Row> {
  protected readonly sets = new SetDeltas<Row>();

  protected get stored(): number {
    return this.sets.size + this.recent.tuples.length;
  }
}
