import { sequence } from '../../protocol/columns.ts';
import { bucket } from '../keys/grouping.ts';
import { takeRows, type Batch } from './batch.ts';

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

export function sortByTime(batch: Batch): Batch {
  return isSorted(batch.times) ? batch : takeRows(batch, sortedOrder(batch.times));
}

const FEW = 64;
const DIGIT_BITS = 11;

/** The rows in rising order of their finite numbers, equal ones as they were. A radix sort, so linear in any case. */
export function sortedOrder(numbers: Float64Array): Int32Array {
  const all = sequence(numbers.length);
  if (numbers.length <= FEW) return all.toSorted((a, b) => numbers[a] - numbers[b]);
  const codes = new Int32Array(numbers.length);
  return wordsOf(numbers).reduce((byEarlierWords, words) => {
    let order = byEarlierWords;
    const varying = words.reduce((bits, word) => bits | (word ^ words[0]), 0);
    for (let shift = 0; shift < 32; shift += DIGIT_BITS) {
      if (((varying >>> shift) & (2 ** DIGIT_BITS - 1)) === 0) continue;
      for (let row = 0; row < codes.length; row++) codes[row] = (words[row] >>> shift) & (2 ** DIGIT_BITS - 1);
      order = bucket({ codes, size: 2 ** DIGIT_BITS }, order).rows;
    }
    return order;
  }, all);
}

/** Unsigned words that sort as the numbers do, the less significant first. */
function wordsOf(numbers: Float64Array): Int32Array[] {
  const low = new Int32Array(numbers.length);
  let least = Infinity;
  for (let row = 0; row < numbers.length; row++) if (numbers[row] < least) least = numbers[row];
  let row = 0;
  while (row < numbers.length && least + ((low[row] = numbers[row] - least) >>> 0) === numbers[row]) row++;
  if (row === numbers.length) return [low];

  // A double's bits are in order once the negative ones are flipped, and the others put above them.
  const high = new Int32Array(numbers.length);
  const bits = new DataView(new ArrayBuffer(8));
  for (row = 0; row < numbers.length; row++) {
    bits.setFloat64(0, numbers[row] + 0);
    const flip = bits.getInt32(0) >> 31;
    high[row] = bits.getInt32(0) ^ (flip | 0x80000000);
    low[row] = bits.getInt32(4) ^ flip;
  }
  return [low, high];
}
