import { rangeOf, sequence, takeCodes, takeNumbers } from './arrays.ts';
import { Scratch } from './scratch.ts';

/** False if any is NaN. */
export function isSorted(numbers: Float64Array): boolean {
  let previous = -Infinity;
  let row = 0;
  // Four at a time, here and in the other checks that every row goes through: V8 unrolls no loop.
  for (const end = numbers.length - 3; row < end; row += 4) {
    const a = numbers[row];
    const b = numbers[row + 1];
    const c = numbers[row + 2];
    if (!(a >= previous && b >= a && c >= b && (previous = numbers[row + 3]) >= c)) return false;
  }
  for (; row < numbers.length; previous = numbers[row++]) if (!(numbers[row] >= previous)) return false;
  return true;
}

const FEW = 32;
const MOST_DIGIT_BITS = 11;

const keyScratch = new Scratch(Int32Array);
const pairScratch = new Scratch(Int32Array);
const countScratch = new Scratch(Int32Array);

/**
 * The rows in rising order of their finite numbers, equal ones as they were. Each number is scaled to a key of two digits,
 * with some ten keys for each row, and those are radix-sorted. Rows that share a key are then sorted among themselves.
 */
export function sortedOrder(numbers: Float64Array): Int32Array {
  const { length } = numbers;
  if (length <= FEW) return insertInOrder(numbers, sequence(length), 0, length);
  if (isSorted(numbers)) return sequence(length);
  const [least, most] = rangeOf(numbers);
  const bits = Math.min(MOST_DIGIT_BITS, (36 - Math.clz32(length)) >> 1);
  const scale = (4 ** bits - 1) / (most - least);
  if (!(scale > 0 && scale < Infinity)) return sequence(length).toSorted((a, b) => numbers[a] - numbers[b]);

  const [keys, pairs, order] = [keyScratch.take(length), pairScratch.take(2 * length), new Int32Array(length)];
  const counts = countScratch.zeros(2 << bits);
  const [lows, highs] = [counts.subarray(0, 1 << bits), counts.subarray(1 << bits)];
  countDigits(numbers, least, scale, bits, keys, lows, highs);
  dealByLow(keys, startsFrom(lows), pairs);
  dealByHigh(pairs, bits, startsFrom(highs), keys, order);
  for (const stretch of settleTies(numbers, keys, order))
    stretch.set(takeCodes(stretch, sortedOrder(takeNumbers(numbers, stretch))));
  return order;
}

function countDigits(
  numbers: Float64Array,
  least: number,
  scale: number,
  bits: number,
  keys: Int32Array,
  lows: Int32Array,
  highs: Int32Array,
): void {
  for (let row = 0; row < numbers.length; row++) {
    const key = (keys[row] = ((numbers[row] - least) * scale) | 0);
    lows[key & (lows.length - 1)]++;
    highs[key >> bits]++;
  }
}

function startsFrom(counts: Int32Array): Int32Array {
  for (let digit = 0, start = 0; digit < counts.length; digit++) {
    const count = counts[digit];
    counts[digit] = start;
    start += count;
  }
  return counts;
}

/** A key travels with its row, so that the next pass reads both in order. */
function dealByLow(keys: Int32Array, next: Int32Array, pairs: Int32Array): void {
  for (let row = 0; row < keys.length; row++) {
    const to = next[keys[row] & (next.length - 1)]++;
    pairs[2 * to] = keys[row];
    pairs[2 * to + 1] = row;
  }
}

function dealByHigh(pairs: Int32Array, bits: number, next: Int32Array, keys: Int32Array, order: Int32Array): void {
  for (let at = 0; at < order.length; at++) {
    const to = next[pairs[2 * at] >> bits]++;
    keys[to] = pairs[2 * at];
    order[to] = pairs[2 * at + 1];
  }
}

/** Sorts the short stretches of `order` that have one key, and gives the long ones, whose sorting will overwrite `keys`. */
function settleTies(numbers: Float64Array, keys: Int32Array, order: Int32Array): Int32Array[] {
  const long: Int32Array[] = [];
  for (let start = 0, end = 1; start < keys.length; start = end++) {
    while (end < keys.length && keys[end] === keys[start]) end++;
    if (end - start > FEW) long.push(order.subarray(start, end));
    else if (end - start > 1) insertInOrder(numbers, order, start, end);
  }
  return long;
}

function insertInOrder(numbers: Float64Array, order: Int32Array, start: number, end: number): Int32Array {
  for (let at = start + 1; at < end; at++) {
    const row = order[at];
    let to = at;
    for (; to > start && numbers[order[to - 1]] > numbers[row]; to--) order[to] = order[to - 1];
    order[to] = row;
  }
  return order;
}
