/** The order of cells and partitions in answers: numbers, then text by code point, then null. */
import type { Codes } from '../../../protocol/columns/arrays.ts';
import { compareText } from '../../../protocol/columns/code-points.ts';
import { concat, packedOf, rowCount, type Coded, type Value } from '../../../protocol/columns/columns.ts';
import { PackedValues } from '../../../protocol/columns/packed-values.ts';
import { concatKeys, orderOf, type SortKeys } from '../../../protocol/columns/sort-keys.ts';
import { sortedOrder } from '../../../protocol/columns/sorting.ts';
import { numberFromBytes } from '../../../protocol/formats/values/bytes.ts';

export type SortColumn = Float64Array | Coded;

const [PLUS, POINT, NINE] = Buffer.from('+.9');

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

const double = new Float64Array(1);
const halves = new Int32Array(double.buffer);
/** First words that are above any number's. */
const [TEXT, NULL] = [-2, -1];

/** Writes two words, and gives the place after them. */
export function putNumber(number: number, into: Int32Array, at: number): number {
  double[0] = number + 0;
  const sign = halves[1] >> 31;
  into[at] = halves[1] ^ (sign | (1 << 31));
  into[at + 1] = halves[0] ^ sign;
  return at + 2;
}

/** Each byte is raised by 1, so that the zeros after them come before any. With a `flip` of -1, the order is reversed. */
function putText(bytes: Uint8Array, start: number, end: number, flip: number, into: Int32Array, at: number): number {
  let to = at;
  for (let first = start; first <= end; first += 4) {
    let word = 0;
    for (let byte = first; byte < first + 4; byte++) word = (word << 8) | (byte < end ? bytes[byte] + 1 : 0);
    into[to++] = word ^ flip;
  }
  return to;
}

/** Sort keys in the order of `compareValues`. None is the start of another. */
function keysOfValues(values: PackedValues): SortKeys {
  const { bytes, length } = values;
  const [words, starts] = [new Int32Array(values.size + 4 * length), new Int32Array(length + 1)];
  for (let code = 0, at = 0; code < length; starts[++code] = at) {
    const [start, end] = [4 * values.starts[code], values.endOf(code)];
    const isText = values.isText(code);
    const mayBeNumber = !isText || (start < end && bytes[start] >= PLUS && bytes[start] <= NINE);
    let number = isText && mayBeNumber ? numberFromBytes(bytes, start, end, POINT) : NaN;
    const value = mayBeNumber && Number.isNaN(number) ? values.at(code) : '';
    if (value !== '') number = numberIn(value);
    if (Number.isNaN(number)) words[at++] = value === null ? NULL : TEXT;
    else {
      at = putNumber(number, words, at);
      words[at++] = typeof value === 'string' ? 2 : +(typeof value === 'number');
    }
    const flip = number < -Number.MAX_SAFE_INTEGER ? -1 : 0;
    if (isText) at = putText(bytes, start, end, flip, words, at);
    else if (typeof value === 'string') at = putText(Buffer.from(value), 0, Buffer.byteLength(value), flip, words, at);
  }
  return { words, starts };
}

/** There has to be at least one column. */
export function sortKeysOf(columns: readonly SortColumn[]): SortKeys {
  const length = rowCount(columns[0]);
  const ofValues = columns.map((column) =>
    column instanceof Float64Array ? undefined : keysOfValues(packedOf(column)),
  );
  const starts = new Int32Array(length + 1);
  columns.forEach((column, at) => {
    const [own, codes] = [ofValues[at]?.starts, (column as Coded).codes];
    for (let row = 0; row < length; row++) starts[row + 1] += own ? own[codes[row] + 1] - own[codes[row]] : 2;
  });
  for (let row = 0; row < length; row++) starts[row + 1] += starts[row];
  const [words, ends] = [new Int32Array(starts[length]), starts.slice()];
  columns.forEach((column, at) => {
    if (column instanceof Float64Array)
      for (let row = 0; row < length; row++) ends[row] = putNumber(column[row], words, ends[row]);
    else append(ofValues[at] as SortKeys, column.codes, words, ends);
  });
  return { words, starts };
}

function append({ words, starts }: SortKeys, codes: Codes, into: Int32Array, ends: Int32Array): void {
  for (let row = 0; row < codes.length; row++) {
    let to = ends[row];
    for (let at = starts[codes[row]], end = starts[codes[row] + 1]; at < end; at++) into[to++] = words[at];
    ends[row] = to;
  }
}

/** The rows of some parts, counted through them all, in the order of their keys. Rows with equal keys stay as they were. */
export function orderByKeys(parts: readonly (readonly SortColumn[])[]): Int32Array {
  const areNumbers = parts.every((part) => part.length === 1 && part[0] instanceof Float64Array);
  return areNumbers ? sortedOrder(concat(parts.flat() as Float64Array[])) : orderOf(concatKeys(parts.map(sortKeysOf)));
}
