/** Turns rows into objects: those with one key and one time, of which at most one is true. */
import { positionsOf, type Codes } from '../../protocol/columns/arrays.ts';
import { PackedCoded, take, valueCount, type Coded, type Value } from '../../protocol/columns/columns.ts';
import { Scratch } from '../../protocol/columns/scratch.ts';
import { bucket } from '../shared/keys/grouping.ts';
import { TIE } from '../shared/probability/ties.ts';
import { probabilitiesOf, takeRows, type Batch } from './batch.ts';

/** Probabilities that add up to no more than this were rounded. */
const MOST_ROUNDING = 1.01;

/** In place of 1 for a row that is kept: one that lacks a number, and goes on with probability 0. */
export const GAP = 2;

const objectScratch = new Scratch(Int32Array);
const startScratch = new Scratch(Int32Array);

/**
 * `batch` is in time order, and has every row of its times. Rows where `kept` is 0 count towards their object's sum and
 * its place, and are then dropped. A row with no key is an object by itself. An object whose sum is more than 1 is
 * dropped too, unless `refuse` throws.
 */
export function groupAlternatives(
  batch: Batch,
  keys: Coded,
  kept: Float64Array | undefined,
  refuse: (key: Value, time: number, sum: number, rows: number) => void,
): Batch {
  const { codes, size, starts } = numberObjects(batch.times, keys);
  const { rows, starts: objects } = starts ? { rows: undefined, starts } : bucket({ codes, size });
  const grouped = rows ? takeRows(batch, rows) : batch;

  const given = probabilitiesOf(grouped);
  let probabilities = given;
  let flags = kept && !areAllOne(kept) ? (rows ? take(kept, rows) : kept.slice()) : undefined;
  for (let object = 0; (object = nextExcessive(given, objects, object)) < size; object++) {
    const [start, end] = [objects[object], objects[object + 1]];
    const sum = sumOf(given, start, end);
    const first = rows?.[start] ?? start;
    if (sum > MOST_ROUNDING + TIE) {
      refuse(keys.values[keys.codes[first]], batch.times[first], sum, end - start);
      (flags ??= new Float64Array(given.length).fill(1)).fill(0, start, end);
    }
    if (probabilities === given) probabilities = given.slice();
    for (let row = start; row < end; row++) probabilities[row] /= sum;
  }
  if (flags?.includes(GAP)) {
    const marks = flags;
    probabilities = probabilities.map((probability, row) => (marks[row] === GAP ? 0 : probability));
    flags = marks.map(Math.sign);
  }
  const whole = { ...grouped, probabilities, objects };
  return flags ? keepRows(whole, objects, positionsOf(flags, 1)) : whole;
}

function areAllOne(flags: Float64Array): boolean {
  for (let row = 0; row < flags.length; row++) if (flags[row] !== 1) return false;
  return true;
}

function sumOf(numbers: Float64Array, start: number, end: number): number {
  let sum = 0;
  for (let row = start; row < end; row++) sum += numbers[row];
  return sum;
}

function nextExcessive(probabilities: Float64Array, objects: Int32Array, from: number): number {
  let object = from;
  while (object < objects.length - 1 && sumOf(probabilities, objects[object], objects[object + 1]) <= 1 + TIE) object++;
  return object;
}

/** Each row's object, counted by first rows; and where each starts, if no object's rows are apart. */
function numberObjects(times: Float64Array, keys: Coded): { codes: Int32Array; size: number; starts?: Int32Array } {
  const codes = objectScratch.take(times.length);
  const starts = startScratch.take(times.length + 1);
  const noKey = keys instanceof PackedCoded ? keys.packed.codeOfNull() : keys.values.indexOf(null);
  const size = findObjects(times, keys.codes, noKey, new Int32Array(valueCount(keys)).fill(-1), codes, starts);
  if (size < 0) return { codes, size: -size };
  starts[size] = times.length;
  return { codes, size, starts: starts.slice(0, size + 1) };
}

/** Counts the objects, with a minus sign if some object's rows are apart. `latest` has each key's latest object. */
function findObjects(
  times: Float64Array,
  keys: Codes,
  noKey: number,
  latest: Int32Array,
  codes: Int32Array,
  starts: Int32Array,
): number {
  let size = 0;
  let sign = 1;
  for (let row = 0, firstAtTime = 0, time = NaN; row < times.length; row++) {
    if (times[row] !== time) {
      time = times[row];
      firstAtTime = size;
    }
    const key = keys[row];
    let object = latest[key];
    if (object < firstAtTime || key === noKey) starts[(object = latest[key] = size++)] = row;
    else if (object !== size - 1) sign = -1;
    codes[row] = object;
  }
  return sign * size;
}

/** Those rows, which are in rising order, with what is left of each object. */
function keepRows(batch: Batch, objects: Int32Array, rows: Int32Array): Batch {
  const starts = new Int32Array(rows.length + 1);
  let count = 0;
  for (let i = 0, next = 0; i < rows.length; i++) {
    if (rows[i] >= objects[next]) starts[count++] = i;
    while (objects[next] <= rows[i]) next++;
  }
  starts[count] = rows.length;
  return { ...takeRows(batch, rows), objects: starts.subarray(0, count + 1) };
}
