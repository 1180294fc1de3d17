import { Recent } from './recent.ts';
import { Synopsis } from './synopsis.ts';
import { byRank, grown, joined, oldestIn, reaches, type Tuple, type Tuples } from './tuples.ts';

/** The distinct compact sets of the window's suffixes. A longer suffix is an older set, and reaches less far down. */
interface Sets<Row> {
  readonly oldest: Tuples<Row> | undefined;
  readonly newest: Tuples<Row> | undefined;
  readonly size: number;
  push(set: Tuples<Row>): void;
  dropNewest(): void;
  dropOldest(): void;
}

/** The paper's Algorithm 1. */
abstract class Queue<Row> extends Synopsis<Row> {
  protected abstract readonly sets: Sets<Row>;
  readonly #recent = new Recent<Row>();

  protected get stored(): number {
    return this.sets.size + this.#recent.tuples.length;
  }

  protected add(tuple: Tuple<Row>): void {
    const { sets, method } = this;
    const changed = [];
    for (; sets.newest && reaches(tuple, sets.newest); sets.dropNewest())
      changed.push(grown(sets.newest, [tuple], method));
    for (const set of [...changed.toReversed(), ...this.#recent.add(tuple, this.start, method)]) {
      const { newest } = sets;
      if (newest?.length !== set.length || set.some((each, place) => each !== newest[place])) sets.push(set);
    }
    while (sets.oldest && oldestIn(sets.oldest) < this.start) sets.dropOldest();
  }

  protected supply(): Tuples<Row> {
    return this.sets.oldest ?? this.#recent.tuples;
  }
}

class WholeSets<Row> implements Sets<Row> {
  readonly #sets: Tuples<Row>[] = [];

  get oldest(): Tuples<Row> | undefined {
    return this.#sets.at(0);
  }

  get newest(): Tuples<Row> | undefined {
    return this.#sets.at(-1);
  }

  get size(): number {
    return this.#sets.reduce((size, set) => size + set.length, 0);
  }

  push(set: Tuples<Row>): void {
    this.#sets.push(set);
  }

  dropNewest(): void {
    this.#sets.pop();
  }

  dropOldest(): void {
    this.#sets.shift();
  }
}

/** The tuples that only the older of two neighbours has, and only the newer: the paper's Δ− and Δ+. */
interface Delta<Row> {
  readonly older: Tuples<Row>;
  readonly newer: Tuples<Row>;
}

class SetDeltas<Row> implements Sets<Row> {
  oldest: Tuples<Row> | undefined;
  newest: Tuples<Row> | undefined;
  readonly #deltas: Delta<Row>[] = [];

  get size(): number {
    const ends = (this.oldest?.length ?? 0) + (this.newest?.length ?? 0);
    return this.#deltas.reduce((size, { older, newer }) => size + older.length + newer.length, ends);
  }

  push(set: Tuples<Row>): void {
    if (this.newest) this.#deltas.push({ older: without(this.newest, set), newer: without(set, this.newest) });
    this.oldest ??= set;
    this.newest = set;
  }

  dropNewest(): void {
    const delta = this.#deltas.pop();
    this.newest = delta && this.newest && joined(without(this.newest, delta.newer), delta.older);
    if (!delta) this.oldest = undefined;
  }

  dropOldest(): void {
    const delta = this.#deltas.shift();
    this.oldest = delta && this.oldest && joined(without(this.oldest, delta.older), delta.newer);
    if (!delta) this.newest = undefined;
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
  protected readonly sets: Sets<Row> = new WholeSets();
}

/** CCSQ: the same, stored as the differences between neighbours. Space O(H (k + log W)). */
export class CompressedCompactSetQueue<Row = unknown> extends Queue<Row> {
  protected readonly sets: Sets<Row> = new SetDeltas();
}
