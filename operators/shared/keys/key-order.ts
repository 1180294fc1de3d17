/** The order of cells and partitions in answers: numbers, then text by code point, then null. */
import { concatArrays, positionsOf, sequence, takeCodes, takeNumbers } from '../../../protocol/columns/arrays.ts';
import { compareText } from '../../../protocol/columns/code-points.ts';
import { packedOf, rowCount, type Coded, type Value } from '../../../protocol/columns/columns.ts';
import { PackedValues } from '../../../protocol/columns/packed-values.ts';
import { mergeRuns, sortedOrder, type Compare } from '../../../protocol/columns/sorting.ts';
import { numberFromBytes } from '../../../protocol/formats/values/bytes.ts';
import { bucket } from './grouping.ts';

/** The numbers have to be finite. */
export type SortKey = Float64Array | Coded;

const [PLUS, POINT, NINE] = Buffer.from('+.9');
/** Rows that are in no more sorted runs than this are merged, and not sorted. */
const FEW_RUNS = 64;
const FEW_TEXTS = 16;

/** Text that spells a number sorts as one, so that 9 comes before 10. */
function numberIn(value: Value): number {
  return typeof value === 'string' && !/^[+-]?\.?\d/.test(value) ? NaN : Number(value ?? NaN);
}

export function compareValues(a: Value, b: Value): number {
  if (a === null || b === null) return +(a === null) - +(b === null);
  const [aNumber, bNumber] = [numberIn(a), numberIn(b)];
  const byNumber = aNumber - bNumber || +Number.isNaN(aNumber) - +Number.isNaN(bNumber);
  if (byNumber !== 0) return byNumber;
  if (typeof a !== typeof b) return compareText(typeof a, typeof b);
  return typeof a === 'string' ? compareText(a, b as string) * (aNumber < -Number.MAX_SAFE_INTEGER ? -1 : 1) : +a - +b;
}

/** A word of text as a number that sorts as its bytes do. */
const bigEndian = (word: number): number =>
  ((word << 24) | ((word & 0xff00) << 8) | ((word >> 8) & 0xff00) | (word >>> 24)) >>> 0;

/** The same order among packed values, few of which have to be unpacked for it. */
class ValueOrder {
  readonly #values: PackedValues;
  readonly #numbers: Float64Array;

  constructor(values: PackedValues) {
    const { words, starts, bytes } = (this.#values = values);
    const numbers = (this.#numbers = new Float64Array(values.length).fill(NaN));
    for (let code = 0; code < numbers.length; code++) {
      const isText = values.isText(code);
      const first = starts[code] < starts[code + 1] ? words[starts[code]] & 255 : 0;
      if (isText && (first < PLUS || first > NINE)) continue;
      if (isText) numbers[code] = numberFromBytes(bytes, 4 * starts[code], values.endOf(code), POINT);
      if (Number.isNaN(numbers[code])) numbers[code] = numberIn(values.at(code));
    }
  }

  compare(a: number, b: number): number {
    const [x, y] = [this.#numbers[a], this.#numbers[b]];
    if (x < y || x > y) return x - y;
    const values = this.#values;
    if (Number.isNaN(x) && Number.isNaN(y) && values.isText(a) && values.isText(b)) return this.#compareWords(a, b);
    return a === b || this.#compareWords(a, b) === 0 ? 0 : compareValues(values.at(a), values.at(b));
  }

  /** Equal values share a rank. Radix sorts do nearly all of the work, and a merge puts the odd values in their places. */
  ranks(): Int32Array {
    const numbers = this.#numbers;
    const areNumbers = new Uint8Array(numbers.length).map((_, code) => +Number.isFinite(numbers[code]));
    const [numeric, texts] = [positionsOf(areNumbers, 1), positionsOf(areNumbers, 0)];
    const rough = concatArrays(Int32Array, [
      takeCodes(numeric, sortedOrder(takeNumbers(numbers, numeric))),
      this.#sortByWords(texts),
    ]);
    const order = mergeRuns(rough, (a, b) => this.compare(a, b)) as Int32Array;
    const ranks = new Int32Array(order.length);
    for (let at = 1; at < order.length; at++)
      ranks[order[at]] = ranks[order[at - 1]] + +(this.compare(order[at - 1], order[at]) !== 0);
    return ranks;
  }

  #compareWords(a: number, b: number): number {
    const { words, starts } = this.#values;
    const [aEnd, bEnd] = [starts[a + 1], starts[b + 1]];
    let [i, j] = [starts[a], starts[b]];
    for (; i < aEnd && j < bEnd; i++, j++)
      if (words[i] !== words[j]) return bigEndian(words[i]) < bigEndian(words[j]) ? -1 : 1;
    return aEnd - i - (bEnd - j);
  }

  /** By the first word, then those that share it by the second, and so on. */
  #sortByWords(all: Int32Array): Int32Array {
    const { words, starts } = this.#values;
    const pending = [{ codes: all, depth: 0 }];
    for (const { codes, depth } of pending) {
      const digits = new Float64Array(codes.length);
      for (let i = 0; i < codes.length; i++) {
        const at = starts[codes[i]] + depth;
        digits[i] = at < starts[codes[i] + 1] ? bigEndian(words[at]) : -1;
      }
      const order = sortedOrder(digits);
      codes.set(takeCodes(codes, order));
      for (let start = 0, end = 1; start < codes.length; start = end++) {
        while (end < codes.length && digits[order[end]] === digits[order[start]]) end++;
        if (digits[order[start]] < 0) continue;
        if (end - start > FEW_TEXTS) pending.push({ codes: codes.subarray(start, end), depth: depth + 1 });
        else for (let at = start + 1; at < end; at++) this.#insert(codes, start, at);
      }
    }
    return all;
  }

  #insert(codes: Int32Array, start: number, from: number): void {
    const code = codes[from];
    let at = from;
    for (; at > start && this.#compareWords(codes[at - 1], code) > 0; at--) codes[at] = codes[at - 1];
    codes[at] = code;
  }
}

/** One column of all the parts. */
interface Sortable {
  readonly compare: Compare;
  /** The same rows, sorted by this column. Those that are equal in it stay as they were. */
  sort(rows: Int32Array): Int32Array;
}

function sortableOf(parts: readonly SortKey[]): Sortable {
  if (parts[0] instanceof Float64Array) {
    const numbers = concatArrays(Float64Array, parts as Float64Array[]);
    return {
      compare: (a, b) => numbers[a] - numbers[b],
      sort: (rows) => takeCodes(rows, sortedOrder(takeNumbers(numbers, rows))),
    };
  }
  const lists = (parts as Coded[]).map(packedOf);
  const codes = concatArrays(
    Int32Array,
    (parts as Coded[]).map((part) => part.codes),
  );
  for (let part = 0, row = 0, shift = 0; part < parts.length; shift += lists[part++].length)
    for (const end = row + (parts[part] as Coded).codes.length; row < end; row++) codes[row] += shift;
  const values = PackedValues.concat(lists);
  const order = new ValueOrder(values);
  return {
    compare: (a, b) => order.compare(codes[a], codes[b]),
    sort: (rows) => bucket({ codes: takeCodes(order.ranks(), codes), size: values.length }, rows).rows,
  };
}

/**
 * The rows of some parts, counted through them all, in the order of their keys. Rows with equal keys stay as they were.
 * Each part has the same columns, and at least one.
 */
export function orderByKeys(parts: readonly (readonly SortKey[])[]): Int32Array {
  const columns = parts[0].map((_, at) => sortableOf(parts.map((part) => part[at])));
  const length = parts.reduce((sum, [first]) => sum + rowCount(first), 0);
  const compare: Compare = (a, b) => {
    let difference = 0;
    for (let at = 0; at < columns.length && difference === 0; at++) difference = columns[at].compare(a, b);
    return difference;
  };
  return (
    mergeRuns(sequence(length), compare, FEW_RUNS + parts.length) ??
    columns.reduceRight((rows, column) => column.sort(rows), sequence(length))
  );
}
