/** Ways to sum one pane's rows in the finest cuboid, and then in each coarser one. */
import { takeCodes } from '../../protocol/columns/arrays.ts';
import { Collapser } from './collapse.ts';
import type { Model, Stretch } from './model.ts';
import { sliceReadings } from './part.ts';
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
export class ReadingSummer implements Summer<Stretch | undefined> {
  readonly #model: Model;
  readonly #collapsers: Collapser[] = [];

  constructor(model: Model) {
    this.#model = model;
  }

  finest(rows: Stretch, step: Step): Stretch | undefined {
    return this.#sum(rows, undefined, step);
  }

  rollUp(rows: Stretch | undefined, finer: Int32Array, parents: Int32Array, step: Step): Stretch | undefined {
    // Where an object's alternatives are in different cells, the variances of those cells do not add up.
    if (rows?.objects && rows.end - rows.start >= rows.objects.length) return this.#sum(rows, parents, step);
    addUp(this.#model, step.sums, finer, parents);
    if (!rows || !this.#model.needsReadings) return undefined;
    const { readings, cells, start, end } = rows;
    const moved = {
      readings: sliceReadings(readings, start, end),
      cells: takeCodes(parents, cells.subarray(start, end)),
      start: 0,
      end: end - start,
    };
    step.parts.keep(moved, step.sums);
    return moved;
  }

  #sum(rows: Stretch, parents: Int32Array | undefined, { depth, touched, sums, cellCount, parts }: Step): Stretch {
    const own = rows.objects ? (this.#collapsers[depth] ??= new Collapser()).collapse(rows, parents, cellCount) : rows;
    this.#model.accumulate(own, touched, sums);
    if (this.#model.needsReadings) parts.keep(own, sums);
    return own;
  }
}
