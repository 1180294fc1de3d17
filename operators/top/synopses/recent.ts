import type { Method } from '../compact-set.ts';
import { compactSetOf, joined, oldestIn, type Tuple, type Tuples } from './tuples.ts';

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
