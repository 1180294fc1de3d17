/** Turns rows into objects: those with one key and one time, of which at most one is true. */
import { positionsOf, take, type Coded, type Value } from '../../protocol/columns.ts';
import { bucket } from '../keys/grouping.ts';
import { Scratch } from '../scratch.ts';
import { TIE } from '../ties.ts';
import { probabilitiesOf, takeRows, type Batch } from './batch.ts';

/** Probabilities that add up to no more than this were rounded. */
const MOST_ROUNDING = 1.01;

const objectScratch = new Scratch(Int32Array);
const startScratch = new Scratch(Int32Array);

/**
 * `batch` is in time order, and has every row of its times. Rows where `kept` is 0 count towards their object's sum and
 * its place, and are then dropped. A row with no key is an object by itself.
 */
export function groupAlternatives(
  batch: Batch,
  keys: Coded,
  kept: Float64Array | undefined,
  refuse: (key: Value, time: number, sum: number) => Error,
): Batch {
  const { codes, size, starts } = numberObjects(batch.times, keys);
  const { rows, starts: objects } = starts ? { rows: undefined, starts } : bucket({ codes, size });
  const grouped = rows ? takeRows(batch, rows) : batch;

  let probabilities = probabilitiesOf(grouped);
  for (let object = 0, isCopy = false; object < size; object++) {
    let sum = 0;
    for (let row = objects[object]; row < objects[object + 1]; row++) sum += probabilities[row];
    if (sum <= 1 + TIE) continue;
    const first = rows?.[objects[object]] ?? objects[object];
    if (sum > MOST_ROUNDING + TIE) throw refuse(keys.values[keys.codes[first]], batch.times[first], sum);
    if (!isCopy) [probabilities, isCopy] = [probabilities.slice(), true];
    for (let row = objects[object]; row < objects[object + 1]; row++) probabilities[row] /= sum;
  }
  const whole = { ...grouped, probabilities, objects };
  return kept?.includes(0) ? keepRows(whole, positionsOf(rows ? take(kept, rows) : kept, 1)) : whole;
}

/** Each row's object, counted by first rows; and where each starts, if no object's rows are apart. */
function numberObjects(
  times: Float64Array,
  { codes: keys, values }: Coded,
): { codes: Int32Array; size: number; starts?: Int32Array } {
  const codes = objectScratch.take(times.length);
  const starts = startScratch.take(times.length + 1);
  const latest = new Int32Array(values.length).fill(-1);
  const noKey = values.indexOf(null);
  let size = 0;
  let firstAtTime = 0;
  let areAdjacent = true;
  for (let row = 0; row < times.length; row++) {
    if (row > 0 && times[row] !== times[row - 1]) firstAtTime = size;
    const key = keys[row];
    if (latest[key] < firstAtTime || key === noKey) starts[(latest[key] = size++)] = row;
    else if (latest[key] !== size - 1) areAdjacent = false;
    codes[row] = latest[key];
  }
  starts[size] = times.length;
  return areAdjacent ? { codes, size, starts: starts.slice(0, size + 1) } : { codes, size };
}

/** Those rows, which are in rising order, with what is left of each object. */
export function keepRows(batch: Batch, rows: Int32Array): Batch {
  if (!batch.objects) return takeRows(batch, rows);
  const starts = new Int32Array(rows.length + 1);
  let count = 0;
  for (let i = 0, next = 0; i < rows.length; i++) {
    if (rows[i] >= batch.objects[next]) starts[count++] = i;
    while (batch.objects[next] <= rows[i]) next++;
  }
  starts[count] = rows.length;
  return { ...takeRows(batch, rows), objects: starts.subarray(0, count + 1) };
}
