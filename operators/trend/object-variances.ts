/**
 * The variance that each object adds to the total of each cell that it may be in.
 *
 * Two alternatives with expected values y₁ and y₂ exclude each other, so together their variance is less than their own
 * two by 2·y₁·y₂. That is all that a total needs to know of them, and a third of the work of collapsing readings.
 */
import { Scratch } from '../../protocol/columns/scratch.ts';
import { TIE } from '../shared/probability/ties.ts';
import type { Stretch } from './model.ts';

/** Objects' shares of cells. Share i has `terms[2i]` as its expected value and `terms[2i + 1]` as its variance. */
export interface Shares {
  readonly cells: Int32Array;
  readonly terms: Float64Array;
  /** Where each object's shares start, and then their number. */
  readonly objects: Int32Array;
  /** Each whole object's variance, worked out about its mean: the subtractions would lose it if the values were large. */
  readonly wholes: Float64Array;
}

/** Room for one set of shares at a time. */
export class ShareRoom {
  readonly #cells = new Scratch(Int32Array);
  readonly #terms = new Scratch(Float64Array);
  readonly #objects = new Scratch(Int32Array);
  readonly #wholes = new Scratch(Float64Array);
  /** For each cell, the place of its latest share, counted across calls so that it never has to be cleared. */
  #latest = new Int32Array(0);
  #base = 1;

  /** A share for each row. */
  ofRows(rows: Stretch): Shares {
    const { start, end } = rows;
    const old = rows.objects as Int32Array;
    const shares = {
      cells: rows.cells.subarray(start, end),
      terms: this.#terms.take(2 * (end - start)),
      objects: this.#objects.take(old.length),
      wholes: this.#wholes.take(old.length - 1),
    };
    describeRows(rows, old, shares);
    return shares;
  }

  /** Joins each object's shares of one cell, or of one of those cells' `parents`. */
  join(old: Shares, parents: Int32Array | undefined, cellCount: number): Shares {
    const room = old.cells.length;
    if (this.#latest.length < cellCount || this.#base + room > 2 ** 30)
      [this.#latest, this.#base] = [new Int32Array(2 * cellCount), 1];
    const joined = {
      cells: this.#cells.take(room),
      terms: this.#terms.take(2 * room),
      objects: this.#objects.take(old.objects.length),
      wholes: old.wholes,
    };
    const count = joinShares(old, parents, this.#latest, this.#base, joined);
    this.#base += count;
    return { cells: joined.cells.subarray(0, count), terms: joined.terms, objects: joined.objects, wholes: old.wholes };
  }
}

function describeRows({ readings, start }: Stretch, old: Int32Array, { terms, objects, wholes }: Shares): void {
  const { probabilities, means, variances } = readings;
  objects[wholes.length] = old[wholes.length] - start;
  for (let object = 0; object < wholes.length; object++) {
    const first = means[old[object]];
    let weight = 0;
    let offset = 0;
    let squares = 0;
    objects[object] = old[object] - start;
    for (let row = old[object], end = old[object + 1]; row < end; row++) {
      const probability = probabilities[row];
      const mean = means[row];
      const noise = variances === undefined ? 0 : variances[row];
      terms[2 * (row - start)] = probability * mean;
      terms[2 * (row - start) + 1] = probability * ((1 - probability) * mean * mean + noise);
      weight += probability;
      offset += probability * (mean - first);
      squares += probability * ((mean - first) * (mean - first) + noise);
    }
    // An object whose rows all lack their measure has no weight.
    const shift = weight > 0 ? offset / weight : 0;
    const level = first + shift;
    wholes[object] =
      Math.abs(squares - offset * shift) + (weight > 1 - TIE ? 0 : weight * (1 - weight) * level * level);
  }
}

/** There is no branch on whether a share is new: the next free place is cleared in any case. */
function joinShares(
  old: Shares,
  parents: Int32Array | undefined,
  latest: Int32Array,
  base: number,
  { cells, terms, objects, wholes }: Shares,
): number {
  const { cells: oldCells, terms: oldTerms, objects: oldObjects } = old;
  let count = 0;
  for (let object = 0, share = 0; object < wholes.length; object++) {
    const first = (objects[object] = count);
    for (const end = oldObjects[object + 1]; share < end; share++) {
      const cell = parents === undefined ? oldCells[share] : parents[oldCells[share]];
      const seen = (latest[cell] - base) | 0;
      const isNew = (seen - first) >> 31;
      const at = (count & isNew) | (seen & ~isNew);
      cells[count] = cell;
      terms[count << 1] = terms[(count << 1) | 1] = 0;
      latest[cell] = at + base;
      const sofar = terms[at << 1];
      const expected = oldTerms[share << 1];
      terms[at << 1] = sofar + expected;
      terms[(at << 1) | 1] += oldTerms[(share << 1) | 1] - 2 * sofar * expected;
      count = (count - isNew) | 0;
    }
    if (count === first + 1) terms[(first << 1) | 1] = wholes[object];
  }
  objects[wholes.length] = count;
  return count;
}
