/** Compact sets as the synopses hold them: arrays of tuples, from the highest rank down. */
import { withRoom } from '../../../protocol/columns/arrays.ts';
import type { Method, Ranked } from '../compact-set.ts';

export interface Tuple<Row> {
  readonly score: number;
  readonly probability: number;
  /** Its place in the stream. */
  readonly position: number;
  readonly row: Row;
}

export type Tuples<Row> = readonly Tuple<Row>[];

export function byRank<Row>(a: Tuple<Row>, b: Tuple<Row>): number {
  return b.score - a.score || b.position - a.position;
}

/** Whether a tuple ranks above the lowest of a compact set. If not, it is of no use beside that set's tuples. */
export function reaches<Row>(tuple: Tuple<Row>, set: Tuples<Row>): boolean {
  return byRank(tuple, set[set.length - 1]) < 0;
}

/** Both are in order of rank, as is the result. */
export function joined<Row>(a: Tuples<Row>, b: Tuples<Row>): Tuple<Row>[] {
  const all: Tuple<Row>[] = [];
  for (let i = 0, j = 0; i < a.length || j < b.length;)
    all.push(j === b.length || (i < a.length && byRank(a[i], b[j]) < 0) ? a[i++] : b[j++]);
  return all;
}

export function oldestIn<Row>(tuples: Tuples<Row>): number {
  let oldest = Infinity;
  for (const { position } of tuples) if (position < oldest) oldest = position;
  return oldest;
}

let probabilities: Float64Array = new Float64Array(0);

/** Valid until the next call. */
export function rankedFrom<Row>(tuples: Tuples<Row>): Ranked {
  probabilities = withRoom(probabilities, tuples.length);
  for (let place = 0; place < tuples.length; place++) probabilities[place] = tuples[place].probability;
  return { length: tuples.length, probabilities, objects: undefined, traits: [] };
}

/** The paper's C(D), if there is one. */
export function compactSetOf<Row>(tuples: Tuples<Row>, method: Method): Tuples<Row> | undefined {
  const depth = method.settle(rankedFrom(tuples), 1);
  return depth > 0 ? tuples.slice(0, depth) : undefined;
}

/** C(set ∪ more), for a compact set and tuples in order of rank. */
export function grown<Row>(set: Tuples<Row>, more: Tuples<Row>, method: Method): Tuples<Row> {
  const all = joined(set, more);
  return compactSetOf(all, method) ?? all;
}

/** The paper's D: the latest tuples, too few to have a compact set, in order of rank. */
export class Recent<Row> {
  tuples: Tuples<Row> = [];

  /** Takes a tuple, and gives the compact sets of the suffixes that now have one, the longest suffix first. */
  add(tuple: Tuple<Row>, start: number, method: Method): Tuples<Row>[] {
    const sets = [];
    let oldest = start - 1;
    for (this.tuples = joined(this.tuples, [tuple]); ;) {
      this.tuples = this.tuples.filter(({ position }) => position > oldest);
      const set = compactSetOf(this.tuples, method);
      if (!set) return sets;
      sets.push(set);
      oldest = oldestIn(set);
    }
  }
}
