/** The order of cells and partitions in answers. */
import { sequence, takeCodes } from '../../../protocol/columns/arrays.ts';
import { compareText, hasSurrogates } from '../../../protocol/columns/code-points.ts';
import type { Coded, Value } from '../../../protocol/columns/columns.ts';
import { bucket } from './grouping.ts';

/** Text that spells a number sorts as one, so that 9 comes before 10. */
function numberIn(value: Value): number {
  return typeof value === 'string' && !/^[+-]?\.?\d/.test(value) ? NaN : Number(value ?? NaN);
}

function compare(a: Value, aNumber: number, b: Value, bNumber: number): number {
  if (a === null || b === null) return +(a === null) - +(b === null);
  const byNumber = aNumber - bNumber || +Number.isNaN(aNumber) - +Number.isNaN(bNumber);
  if (byNumber !== 0) return byNumber;
  if (typeof a !== typeof b) return compareText(typeof a, typeof b);
  return typeof a === 'string' ? compareText(a, b as string) * (aNumber < -Number.MAX_SAFE_INTEGER ? -1 : 1) : +a - +b;
}

/** Numbers, then text by code point, then null. */
export function compareValues(a: Value, b: Value): number {
  return compare(a, numberIn(a), b, numberIn(b));
}

/** The rows in the order of their keys. Rows with equal keys stay as they were. */
export function orderByKeys(keys: readonly Coded[], length: number): Int32Array {
  return keys.reduceRight((order, { codes, values }) => {
    const numbers = values.map(numberIn);
    const isAllText = values.every(
      (value, code) => typeof value === 'string' && Number.isNaN(numbers[code]) && !hasSurrogates(value),
    );
    const texts = values as readonly string[];
    const byValue = isAllText
      ? (a: number, b: number): number => (texts[a] < texts[b] ? -1 : 1)
      : (a: number, b: number): number => compare(values[a], numbers[a], values[b], numbers[b]);
    const ranks = new Int32Array(values.length);
    [...values.keys()].toSorted(byValue).forEach((code, rank) => (ranks[code] = rank));
    return bucket({ codes: takeCodes(ranks, codes), size: values.length }, order).rows;
  }, sequence(length));
}
