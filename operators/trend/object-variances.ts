/**
 * For totals of alternatives: all adds up as for independent rows, and then the variances are put right.
 *
 * Two alternatives with expected values y₁ and y₂ exclude each other, so together their variance is less than their own
 * two by 2·y₁·y₂. That is all that a total needs to know of them, and a third of the work of collapsing readings.
 */
import { Scratch } from '../../protocol/columns/scratch.ts';
import { TIE } from '../shared/probability/ties.ts';
import type { Stretch } from './model.ts';
import { addUp, type Step, type Summer } from './summers.ts';
import { TOTALS, VARIANCE } from './totals-model.ts';

/** One pane's objects. Row i has `terms[2i]` as its expected value and `terms[2i + 1]` as its variance. */
interface Objects {
  readonly terms: Float64Array;
  /** Where each one's rows start, and then their number. */
  readonly starts: Int32Array;
  /** Each whole object's variance, worked out about its mean: the subtractions would lose it if the values were large. */
  readonly wholes: Float64Array;
}

/** The rows' cells in one cuboid. */
type Placed = { readonly objects: Objects; readonly cells: Int32Array };

const [termScratch, wholeScratch] = [new Scratch(Float64Array), new Scratch(Float64Array)];
const startScratch = new Scratch(Int32Array);
/** By depth. */
const cellScratches: Scratch<Int32Array>[] = [];
/** For each cell, the expected value of the rows so far of the object in hand. All zeros between objects. */
let earlier = new Float64Array(0);

export const OBJECT_SUMMER: Summer<Placed | undefined> = {
  finest(rows, step) {
    TOTALS.accumulate(rows, step.touched, step.sums);
    const [{ start, end }, { length }] = [rows, rows.objects as Int32Array];
    const [terms, wholes] = [termScratch.take(2 * (end - start)), wholeScratch.take(length - 1)];
    const objects = { terms, wholes, starts: startScratch.take(length) };
    describe(rows, objects);
    return correct({ objects, cells: rows.cells.subarray(start, end) }, step);
  },

  rollUp(placed, finer, parents, step) {
    addUp(TOTALS, step.sums, finer, parents);
    if (!placed) return undefined;
    if (step.touched.length === 1)
      return void (step.sums[(step.touched[0] << 2) | VARIANCE] = sumOf(placed.objects.wholes));
    const room = (cellScratches[step.depth] ??= new Scratch(Int32Array)).take(placed.cells.length);
    return correct({ objects: placed.objects, cells: moveUp(placed.cells, parents, room) }, step);
  },
};

function sumOf(numbers: Float64Array): number {
  let sum = 0;
  for (let at = 0; at < numbers.length; at++) sum += numbers[at];
  return sum;
}

function moveUp(cells: Int32Array, parents: Int32Array, into: Int32Array): Int32Array {
  for (let row = 0; row < cells.length; row++) into[row] = parents[cells[row]];
  return into;
}

/** Once every object is in one cell, the coarser cuboids have nothing to put right. */
function correct(placed: Placed, { touched, sums, cellCount }: Step): Placed | undefined {
  if (earlier.length < cellCount) earlier = new Float64Array(2 * cellCount);
  for (let i = 0; i < touched.length; i++) sums[(touched[i] << 2) | VARIANCE] = 0;
  return addVariances(placed.objects, placed.cells, earlier, sums) ? placed : undefined;
}

function describe({ readings, start, objects }: Stretch, { terms, starts, wholes }: Objects): void {
  const [{ probabilities, means, variances }, old] = [readings, objects as Int32Array];
  starts[wholes.length] = old[wholes.length] - start;
  for (let object = 0; object < wholes.length; object++) {
    const first = means[old[object]];
    let weight = 0;
    let offset = 0;
    let squares = 0;
    starts[object] = old[object] - start;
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

/** Gives whether any object is in several cells. */
function addVariances(
  { terms, starts, wholes }: Objects,
  cells: Int32Array,
  sofar: Float64Array,
  sums: Float64Array,
): boolean {
  let isAnySpread = false;
  for (let object = 0; object < wholes.length; object++) {
    const [start, end] = [starts[object], starts[object + 1]];
    let differences = 0;
    for (let row = start + 1; row < end; row++) differences |= cells[row] ^ cells[start];
    if (differences === 0) {
      sums[(cells[start] << 2) | VARIANCE] += wholes[object];
      continue;
    }
    isAnySpread = true;
    for (let row = start; row < end; row++) {
      const [cell, expected] = [cells[row], terms[row << 1]];
      sums[(cell << 2) | VARIANCE] += terms[(row << 1) | 1] - 2 * sofar[cell] * expected;
      sofar[cell] += expected;
    }
    for (let row = start; row < end; row++) sofar[cells[row]] = 0;
  }
  return isAnySpread;
}
