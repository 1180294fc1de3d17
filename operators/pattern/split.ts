import { withoutArena, allocate } from '../../protocol/columns/arena.ts';
import { takeCodes } from '../../protocol/columns/arrays.ts';
import { take, type Column } from '../../protocol/columns/columns.ts';
import { Scratch } from '../../protocol/columns/scratch.ts';
import { probabilitiesOf, type Batch } from '../scan/batch.ts';
import { bucket, group, keyFrom } from '../shared/keys/grouping.ts';
import { rowsByOwner } from '../shared/keys/key-groups.ts';
import type { Carried } from './carried.ts';
import { cutsOf } from './cuts.ts';
import { unmarkHopeless } from './episodes.ts';
import type { Marker } from './marker.ts';
import { ALTERNATIVE } from './marks.ts';
import type { PatternPart, PatternRows } from './part.ts';
import type { Routing } from './routing.ts';
import type { PatternSyntax } from './syntax.ts';
import { shardByTime, type Selection } from './time-shards.ts';

const markScratch = new Scratch(Int32Array);
const rowScratch = new Scratch(Int32Array);

/** Shrinks a batch to the rows that could be in a match or in its way, and the columns that are still to be read. */
export class Splitter {
  readonly #syntax: PatternSyntax;
  readonly #routing: Routing;
  readonly #marker: Marker;
  readonly #carried: Carried;
  readonly #window: number;
  /** Where few episodes were hopeless, so many batches go by before the next look. No answer depends on it. */
  #pause = 0;

  constructor(syntax: PatternSyntax, routing: Routing, marker: Marker, carried: Carried, window: number) {
    this.#syntax = syntax;
    this.#routing = routing;
    this.#marker = marker;
    this.#carried = carried;
    this.#window = window;
  }

  split(batch: Batch, owners: number): PatternPart[] {
    const { isByTime, routeWidth } = this.#routing;
    const keys = this.#routing.keys.map((key) => key.of(batch));
    const batchLength = batch.times.length;
    const marks = this.#marker.mark(batch, markScratch.take(batchLength));
    const { isExists, positives } = this.#syntax;
    const needed = positives.filter(({ least }) => least > 0).map(({ bit }) => bit);
    if (!isExists && needed.length > 1 && keys.length > 0 && this.#window < Infinity && --this.#pause < 0) {
      const columns = keys.map(keyFrom);
      const key = columns.length > 1 ? group(columns, allocate(Int32Array, batchLength)) : columns[0];
      const hopeless = unmarkHopeless(
        marks,
        batch.times,
        key,
        needed.reduce((all, bit) => all | bit),
        this.#window,
      );
      this.#pause = 2 * hopeless > batchLength ? 0 : Math.min(32, batchLength >> 14);
    }
    const rows = markedRows(marks);
    let all: Selection = { rows, marks: takeCodes(marks, rows), keys: keys.map((key) => take(key, rows)) };
    const cuts = cutsOf(batch.times, all, this.#syntax, this.#window);
    if (isByTime) all = shardByTime(all, batch.times, this.#window);
    if (batch.objects) all = markAlternatives(all, batch.objects);

    const types = this.#marker.typesIn(batch);
    return rowsByOwner(all.keys.slice(0, routeWidth), all.rows.length, owners).map((own, owner) => ({
      batchLength,
      cuts,
      types: owner === 0 ? types : undefined,
      // An owner keeps these, so in an arena they would only be copied again.
      rows: withoutArena(() => this.#rowsOf(batch, owners === 1 ? all : narrow(all, own))),
    }));
  }

  #rowsOf(batch: Batch, { rows, marks, keys }: Selection): PatternRows | undefined {
    if (rows.length === 0) return undefined;
    const { numbers, values, records } = this.#carried;
    const own = <C extends Column>(column: C): C => take(column, rows);
    return {
      marks,
      positions: rows,
      keys,
      times: own(batch.times),
      probabilities: own(probabilitiesOf(batch)),
      numbers: numbers.map((column) => own(column.of(batch))),
      values: values.map((column) => own(column.of(batch))),
      records: records && own(records.of(batch)),
    };
  }
}

function markedRows(marks: Int32Array): Int32Array {
  const rows = rowScratch.take(marks.length);
  let count = 0;
  for (let row = 0; row < marks.length; row++) {
    rows[count] = row;
    count += +(marks[row] !== 0);
  }
  return rows.slice(0, count);
}

function narrow({ rows, marks, keys }: Selection, kept: Int32Array): Selection {
  return { rows: takeCodes(rows, kept), marks: takeCodes(marks, kept), keys: keys.map((key) => take(key, kept)) };
}

/** Puts together the rows that an object has under one key. Under different keys they never meet. */
function markAlternatives(selection: Selection, objects: Int32Array): Selection {
  const { rows, keys } = selection;
  const codes = new Int32Array(rows.length);
  for (let i = 0, object = 0; i < rows.length; i++) {
    while (objects[object + 1] <= rows[i]) object++;
    codes[i] = object;
  }
  const groups = group([{ codes, size: objects.length }, ...keys.map(keyFrom)], new Int32Array(rows.length));
  const { rows: order } = bucket(groups);
  const together = narrow(selection, order);
  for (let i = 1; i < order.length; i++) {
    if (groups.codes[order[i]] === groups.codes[order[i - 1]]) together.marks[i] |= ALTERNATIVE;
  }
  return together;
}
