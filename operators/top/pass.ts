import type { Method } from './compact-set.ts';
import { Ranking, type Rows } from './ranking.ts';

/**
 * Goes through rows in one direction, and flags each that is not below the compact set of the objects before it. That
 * set is brought up to date only now and then, which lets a few more rows through and saves most of the work.
 */
export class Pass {
  readonly ranking: Ranking;
  /** The lowest score in the compact set. */
  floor = -Infinity;
  readonly #rows: Rows;
  readonly #method: Method;
  readonly #flags: Uint8Array;
  readonly #step: 1 | -1;
  #next: number;
  #lastFlagged: number;
  #count = 0;
  /** The count of flagged rows at which the set is next brought up to date. */
  #due: number;

  constructor(rows: Rows, method: Method, flags: Uint8Array, from: number, step: 1 | -1) {
    this.ranking = new Ranking(rows);
    this.#rows = rows;
    this.#method = method;
    this.#flags = flags;
    this.#step = step;
    this.#next = this.#lastFlagged = from;
    this.#due = 2 * method.k + 2;
  }

  /** Goes on up to the row `to`, or until the floor is above `enough`. */
  run(to: number, enough = Infinity): this {
    const { scores, objects } = this.#rows;
    const skip = this.#step > 0 ? skipForward : skipBack;
    let row = this.#next;
    for (; this.floor <= enough && (row = skip(scores, row, to, this.floor)) !== to; row += this.#step) {
      if (this.#count++ >= this.#due && (!objects || objects[row] !== objects[this.#lastFlagged])) this.#raiseFloor();
      this.ranking.add((this.#lastFlagged = row));
      this.#flags[row] = 1;
    }
    this.#next = row;
    return this;
  }

  #raiseFloor(): void {
    const { ranking } = this;
    const count = this.#count;
    ranking.settle(this.#method, 1, -Infinity);
    this.#due = count + (ranking.isSettled ? Math.max(ranking.depth >> 1, count >> 4) : count);
    if (!ranking.isSettled) return;
    this.floor = this.#rows.scores[ranking.best[ranking.depth - 1]];
    ranking.prune();
  }
}

// A score equal to the floor ranks above it if it comes later, and below if it comes earlier.

function skipForward(scores: Float64Array, from: number, to: number, floor: number): number {
  let row = from;
  while (
    row + 3 < to &&
    scores[row] < floor &&
    scores[row + 1] < floor &&
    scores[row + 2] < floor &&
    scores[row + 3] < floor
  )
    row += 4;
  while (row < to && scores[row] < floor) row++;
  return row;
}

function skipBack(scores: Float64Array, from: number, to: number, floor: number): number {
  let row = from;
  while (
    row - 3 > to &&
    scores[row] <= floor &&
    scores[row - 1] <= floor &&
    scores[row - 2] <= floor &&
    scores[row - 3] <= floor
  )
    row -= 4;
  while (row > to && scores[row] <= floor) row--;
  return row;
}
