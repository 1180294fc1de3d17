import { Scratch } from '../../protocol/columns/scratch.ts';
import { TIE } from '../shared/probability/ties.ts';
import type { Stretch } from './model.ts';

const offsetScratch = new Scratch(Float64Array);

/** Room for the result of one collapse at a time. */
export class Collapser {
  readonly #numbers = Array.from({ length: 5 }, () => new Scratch(Float64Array));
  readonly #codes = Array.from({ length: 3 }, () => new Scratch(Int32Array));
  /** For each cell, the place of its latest reading plus 1. All zeros between calls. */
  #latest = new Int32Array(0);

  /**
   * Makes one reading of an object's alternatives in each cell, or in each of those cells' `parents`.
   * Alternatives exclude each other, so their variances do not add up; those of the resulting readings do.
   */
  collapse(rows: Stretch, parents: Int32Array | undefined, cellCount: number): Stretch {
    const { readings, start, end } = rows;
    const old = rows.objects as Int32Array;
    const [times, probabilities, means, spreads, variances] = this.#numbers.map((scratch) => scratch.take(end - start));
    const [cells, targets] = this.#codes.slice(1).map((scratch) => scratch.take(end - start));
    const objects = this.#codes[0].take(old.length);
    if (this.#latest.length < cellCount) this.#latest = new Int32Array(2 * cellCount);

    const count = assign(rows.cells, old, parents, this.#latest, targets, cells, objects);
    takeFirsts(readings.times, start, targets, times);
    takeFirsts(readings.means, start, targets, means);
    const offsets = offsetScratch.zeros(count);
    sumAboutFirst(rows, targets, means, probabilities.fill(0, 0, count), offsets, spreads.fill(0, 0, count));
    if (readings.spreads) addWeighted(rows, readings.spreads, targets, spreads);
    if (readings.variances) addWeighted(rows, readings.variances, targets, variances.fill(0, 0, count));
    if (readings.variances) divide(variances, probabilities, count);
    normalize(probabilities, means, offsets, spreads);
    return {
      readings: { times, probabilities, means, spreads, variances: readings.variances && variances },
      cells,
      start: 0,
      end: count,
      objects,
    };
  }
}

/** Gives each row its place among the new readings, and counts those. There is no branch to mispredict. */
function assign(
  oldCells: Int32Array,
  oldObjects: Int32Array,
  parents: Int32Array | undefined,
  latest: Int32Array,
  targets: Int32Array,
  cells: Int32Array,
  objects: Int32Array,
): number {
  const start = oldObjects[0];
  let count = 0;
  for (let object = 0; object < objects.length - 1; object++) {
    const first = (objects[object] = count);
    for (let row = oldObjects[object], end = oldObjects[object + 1]; row < end; row++) {
      const cell = parents ? parents[oldCells[row]] : oldCells[row];
      const seen = latest[cell] - 1;
      const isNew = (seen - first) >> 31;
      const at = (count & isNew) | (seen & ~isNew);
      cells[count] = cell;
      latest[cell] = at + 1;
      targets[row - start] = at;
      count -= isNew;
    }
  }
  objects[objects.length - 1] = count;
  for (let at = 0; at < count; at++) latest[cells[at]] = 0;
  return count;
}

function takeFirsts(column: Float64Array, start: number, targets: Int32Array, into: Float64Array): void {
  for (let i = targets.length - 1; i >= 0; i--) into[targets[i]] = column[start + i];
}

function divide(sums: Float64Array, weights: Float64Array, count: number): void {
  for (let at = 0; at < count; at++) sums[at] /= weights[at];
}

/** The sums are about each new reading's first mean, so that large values with a small spread keep it. */
function sumAboutFirst(
  { readings: { probabilities, means }, start }: Stretch,
  targets: Int32Array,
  firsts: Float64Array,
  weights: Float64Array,
  offsets: Float64Array,
  squares: Float64Array,
): void {
  for (let i = 0; i < targets.length; i++) {
    const at = targets[i];
    const probability = probabilities[start + i];
    const offset = means[start + i] - firsts[at];
    weights[at] += probability;
    offsets[at] += probability * offset;
    squares[at] += probability * offset * offset;
  }
}

function addWeighted(
  { readings: { probabilities }, start }: Stretch,
  column: Float64Array,
  targets: Int32Array,
  into: Float64Array,
): void {
  for (let i = 0; i < targets.length; i++) into[targets[i]] += probabilities[start + i] * column[start + i];
}

function normalize(weights: Float64Array, means: Float64Array, offsets: Float64Array, squares: Float64Array): void {
  for (let at = 0; at < offsets.length; at++) {
    const scale = 1 / weights[at];
    const offset = offsets[at] * scale;
    means[at] += offset;
    squares[at] = Math.abs(squares[at] * scale - offset * offset);
    if (weights[at] > 1 - TIE) weights[at] = 1;
  }
}
