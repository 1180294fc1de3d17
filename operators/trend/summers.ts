/** Ways to sum one pane's rows in the finest cuboid, and then in each coarser one. */
import { takeCodes } from '../../protocol/columns/arrays.ts';
import { Collapser } from './collapse.ts';
import { mapRows } from './kept.ts';
import type { Model, Stretch } from './model.ts';
import type { PartBuilder } from './part-builder.ts';

/** One cuboid's turn. */
export interface Step {
  /** Its number of dimensions. What is carried from a cuboid has to last while those rolled up from it are summed. */
  readonly depth: number;
  readonly touched: Int32Array;
  readonly sums: Float64Array;
  readonly cellCount: number;
  readonly parts: PartBuilder;
}

/** `Carried` is what the cuboids rolled up from one need to know of it, beyond its sums. */
export interface Summer<Carried> {
  finest(rows: Stretch, step: Step): Carried;
  rollUp(carried: Carried, finer: Int32Array, parents: Int32Array, step: Step): Carried;
}

export function addUp(model: Model, sums: Float64Array, cells: Int32Array, parents: Int32Array): void {
  const width = model.entryWidth;
  for (let i = 0; i < cells.length; i++) model.combine(sums, parents[cells[i]] * width, sums, cells[i] * width);
}

/** For any model: an object's alternatives in a cell become one reading. Independent rows are simply added up. */
export function readingSummer(model: Model): Summer<Stretch | undefined> {
  const collapsers: Collapser[] = [];

  function sum(rows: Stretch, { depth, touched, sums, cellCount, parts }: Step, parents?: Int32Array): Stretch {
    const own = rows.objects ? (collapsers[depth] ??= new Collapser()).collapse(rows, parents, cellCount) : rows;
    model.accumulate(own, touched, sums);
    if (model.needsReadings) parts.keep(own, sums);
    return own;
  }

  function rollUp(rows: Stretch | undefined, finer: Int32Array, parents: Int32Array, step: Step): Stretch | undefined {
    // Where an object's alternatives are in different cells, the variances of those cells do not add up.
    if (rows?.objects && rows.end - rows.start >= rows.objects.length) return sum(rows, step, parents);
    addUp(model, step.sums, finer, parents);
    if (!rows || !model.needsReadings) return undefined;
    const { start, end } = rows;
    const readings = mapRows(rows.readings, (column) => column.subarray(start, end));
    const moved = { readings, cells: takeCodes(parents, rows.cells.subarray(start, end)), start: 0, end: end - start };
    step.parts.keep(moved, step.sums);
    return moved;
  }

  return { finest: sum, rollUp };
}
