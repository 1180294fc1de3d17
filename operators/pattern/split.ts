import { withoutArena, allocate } from '../../protocol/columns/arena.ts';
import { takeCodes } from '../../protocol/columns/arrays.ts';
import { take, type Column } from '../../protocol/columns/columns.ts';
import { Scratch } from '../../protocol/columns/scratch.ts';
import { probabilitiesOf, type Batch, type Slot } from '../scan/batch.ts';
import { bucket, group, keyFrom } from '../shared/keys/grouping.ts';
import { rowsByOwner } from '../shared/keys/key-groups.ts';
import type { Carried } from './carried.ts';
import { cutsOf } from './cuts.ts';
import type { Design } from './design.ts';
import { unmarkHopeless } from './episodes.ts';
import { ALTERNATIVE } from './marks.ts';
import type { PatternPart, PatternRows } from './part.ts';
import { shardByTime, type Selection } from './time-shards.ts';

const markScratch = new Scratch(Int32Array);
const rowScratch = new Scratch(Int32Array);

/** Shrinks a batch to the rows that could be in a match or in its way, and the columns that are still to be read. */
export function splitterOf({ syntax, routing, marker, carried, window: { length: window } }: Design) {
  /** The marks that every match has. */
  const needed = syntax.positives.reduce((bits, { bit }) => bits | bit, 0);
  const mayPrune = !syntax.isExists && syntax.positives.length > 1 && routing.keys.length > 0 && window < Infinity;
  /** Where few episodes were hopeless, so many batches go by before the next look. No answer depends on it. */
  let pause = 0;

  return (batch: Batch, owners: number): PatternPart[] => {
    const keys = routing.keys.map((key) => key.of(batch));
    const batchLength = batch.times.length;
    const marks = marker.mark(batch, markScratch.take(batchLength));
    if (mayPrune && --pause < 0) {
      const columns = keys.map(keyFrom);
      const key = columns.length > 1 ? group(columns, allocate(Int32Array, batchLength)) : columns[0];
      const hopeless = unmarkHopeless(marks, batch.times, key, needed, window);
      pause = 2 * hopeless > batchLength ? 0 : Math.min(32, batchLength >> 14);
    }
    const rows = markedRows(marks);
    let all: Selection = { rows, marks: takeCodes(marks, rows), keys: keys.map((key) => take(key, rows)) };
    const cuts = cutsOf(batch.times, all, syntax, window);
    if (routing.isByTime) all = shardByTime(all, batch.times, window);
    if (batch.objects) all = markAlternatives(all, batch.objects);

    const types = marker.typesIn(batch);
    return rowsByOwner(all.keys.slice(0, routing.routeWidth), all.rows.length, owners).map((own, owner) => ({
      batchLength,
      cuts,
      types: owner === 0 ? types : undefined,
      // An owner keeps these, so in an arena they would only be copied again.
      rows: withoutArena(() => rowsOf(batch, owners === 1 ? all : narrow(all, own), carried)),
    }));
  };
}

function rowsOf(batch: Batch, { rows, marks, keys }: Selection, carried: Carried): PatternRows | undefined {
  if (rows.length === 0) return undefined;
  const own = <C extends Column>(column: Slot<C>): C => take(column.of(batch), rows);
  return {
    marks,
    positions: rows,
    keys,
    times: take(batch.times, rows),
    probabilities: take(probabilitiesOf(batch), rows),
    numbers: carried.numbers.map(own),
    values: carried.values.map(own),
    records: carried.records && own(carried.records),
  };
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
