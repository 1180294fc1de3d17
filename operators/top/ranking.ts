import { withRoom } from '../../protocol/columns/arrays.ts';
import type { Method, Ranked } from './compact-set.ts';

/** Rows in the order of their arrival. A row is its index here. */
export interface Rows {
  readonly scores: Float64Array;
  readonly probabilities: Float64Array;
  /** Rising numbers, which alternatives share. Absent if each row is an object. */
  readonly objects: Float64Array | undefined;
  /** See `Ranked`. */
  readonly traits?: readonly Float64Array[];
  /** The time or the count at which each row leaves the window. Absent if none does. */
  readonly ends?: Float64Array | undefined;
}

/** Of two equal scores, the later row ranks first. */
export function outranks(scores: Float64Array, a: number, b: number): boolean {
  return scores[a] > scores[b] || (scores[a] === scores[b] && a > b);
}

/** The first `length` of `rows`, in the old array if it has that length, so that many partitions make little garbage. */
export function overwritten(old: number[], rows: readonly number[], length: number): number[] {
  if (old.length !== length) return rows.slice(0, length);
  for (let at = 0; at < length; at++) old[at] = rows[at];
  return old;
}

const sorted: number[] = [];
const few = Array.from({ length: 16 }, () => 0);
let probabilities: Float64Array = new Float64Array(0);
let objects: Float64Array = new Float64Array(0);
const NO_TRAITS: readonly Float64Array[] = [];

/**
 * Rows in order of rank, sorted only as far down as their compact set needs. The others wait in a heap, and those that
 * have left the window are dropped when they come to the top.
 */
export class Ranking {
  /** The best rows at the last `settle`, of which the first `depth` are the compact set, or all if there is none. */
  best: number[] = [];
  depth = 0;
  isSettled = false;
  readonly #rows: Rows;
  readonly #heap: number[] = [];

  constructor(rows: Rows) {
    this.#rows = rows;
  }

  add(row: number): void {
    const { scores } = this.#rows;
    const heap = this.#heap;
    let at = heap.length;
    for (; at > 0 && outranks(scores, row, heap[(at - 1) >> 1]); at = (at - 1) >> 1) heap[at] = heap[(at - 1) >> 1];
    heap[at] = row;
  }

  /** Finds the compact set of the rows that end after `now`. What it gives is valid until any ranking next settles. */
  settle(method: Method, ceiling: number, now: number): Ranked {
    for (let count = Math.max(method.k, this.depth + (this.depth >> 3)) + 4; ; count *= 2) {
      this.#sortBest(count, now);
      const ranked = this.#gather(this.best.length);
      const depth = method.settle(ranked, ceiling);
      this.isSettled = depth > 0;
      this.depth = depth || ranked.length;
      if (depth > 0 || ranked.length < count) return ranked;
    }
  }

  /** Settles on these rows alone. After that, `best` may have others too, and no row may be added. */
  settleAnew(start: number, end: number, method: Method, now: number): Ranked {
    const { scores, ends } = this.#rows;
    if (end - start > few.length || ends) {
      [this.best, this.depth, this.#heap.length] = [[], 0, 0];
      for (let row = start; row < end; row++) this.add(row);
      return this.settle(method, 1, now);
    }
    for (let row = start; row < end; row++) {
      const score = scores[row];
      let place = row - start;
      for (; place > 0 && scores[few[place - 1]] <= score; place--) few[place] = few[place - 1];
      few[place] = row;
    }
    this.best = few;
    const ranked = this.#gather(end - start);
    method.settle(ranked, 1);
    return ranked;
  }

  /** Forgets the rows below a compact set, which is safe if no row will leave. */
  prune(): void {
    this.#heap.length = 0;
    this.best.length = this.depth;
  }

  /** Forgets those of the best rows that no later window needs. */
  retain(isNeeded: (row: number) => boolean): void {
    this.depth = this.best.slice(0, this.depth).filter(isNeeded).length;
    this.best = this.best.filter(isNeeded);
  }

  #sortBest(count: number, now: number): void {
    const { scores, ends } = this.#rows;
    const heap = this.#heap;
    const old = this.best;
    let size = 0;
    let next = 0;
    while (size < count && (next < old.length || heap.length > 0)) {
      const isOld = next < old.length && (heap.length === 0 || outranks(scores, old[next], heap[0]));
      const row = isOld ? old[next++] : this.#pop();
      if (!ends || ends[row] > now) sorted[size++] = row;
    }
    while (next < old.length) this.add(old[next++]);
    this.best = overwritten(old, sorted, size);
  }

  #pop(): number {
    const { scores } = this.#rows;
    const heap = this.#heap;
    const top = heap[0];
    const row = heap.pop() as number;
    let at = 0;
    for (let child = 1; child < heap.length; at = child, child = 2 * at + 1) {
      if (child + 1 < heap.length && outranks(scores, heap[child + 1], heap[child])) child++;
      if (outranks(scores, row, heap[child])) break;
      heap[at] = heap[child];
    }
    if (heap.length > 0) heap[at] = row;
    return top;
  }

  #gather(length: number): Ranked {
    const [{ best }, rows] = [this, this.#rows];
    probabilities = gather(rows.probabilities, best, probabilities, length);
    if (rows.objects) objects = gather(rows.objects, best, objects, length);
    const traits = rows.traits?.length
      ? rows.traits.map((trait) => gather(trait, best, new Float64Array(0), length))
      : NO_TRAITS;
    return { length, probabilities, objects: rows.objects && objects, traits };
  }
}

/** The column's values at the first so many `rows`, at the start of `room` if they fit. */
function gather(column: Float64Array, rows: number[], room: Float64Array, length: number): Float64Array {
  const into = withRoom(room, length);
  for (let at = 0; at < length; at++) into[at] = column[rows[at]];
  return into;
}
