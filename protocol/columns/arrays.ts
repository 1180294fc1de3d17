/** Typed arrays of numbers. */
import { allocate } from './arena.ts';

export const NUMBER_ARRAYS = [
  Float64Array,
  Float32Array,
  Int32Array,
  Uint32Array,
  Int16Array,
  Uint16Array,
  Int8Array,
  Uint8Array,
] as const;

const NUMBER_TAGS = new Set(NUMBER_ARRAYS.map(({ name }) => name));

export type NumberArray = (typeof NUMBER_ARRAYS)[number]['prototype'];

export type Codes = Int32Array | Uint16Array | Uint8Array;

export function isNumberArray(field: unknown): field is NumberArray {
  return ArrayBuffer.isView(field) && NUMBER_TAGS.has((field as NumberArray)[Symbol.toStringTag]);
}

export function rangeOf(numbers: Int32Array | Float64Array): [least: number, most: number] {
  let least = numbers[0];
  let most = least;
  for (let row = 0; row < numbers.length; row++) {
    const number = numbers[row];
    if (number < least) least = number;
    if (number > most) most = number;
  }
  return [least, most];
}

export function takeNumbers(
  numbers: Float64Array,
  rows: Codes,
  taken: Float64Array = allocate(Float64Array, rows.length),
): Float64Array {
  for (let i = 0; i < rows.length; i++) taken[i] = numbers[rows[i]];
  return taken;
}

export function takeCodes(codes: Codes, rows: Codes): Int32Array {
  const taken = allocate(Int32Array, rows.length);
  for (let i = 0; i < rows.length; i++) taken[i] = codes[rows[i]];
  return taken;
}

export const totalLength = (lists: readonly { length: number }[]): number =>
  lists.reduce((sum, { length }) => sum + length, 0);

/** With one array after another. */
export function fillWith<A extends NumberArray>(into: A, arrays: readonly NumberArray[]): A {
  for (let at = 0, start = 0; at < arrays.length; start += arrays[at++].length) into.set(arrays[at], start);
  return into;
}

export const concatArrays = <A extends NumberArray>(
  type: new (length: number) => A,
  arrays: readonly NumberArray[],
): A => fillWith(new type(totalLength(arrays)), arrays);

/** `array` if it holds `length` numbers, or else a copy of it with room to spare. */
export function withRoom<A extends NumberArray>(array: A, length: number): A {
  if (length <= array.length) return array;
  const larger = new (array.constructor as new (length: number) => A)(Math.max(length, 2 * array.length));
  larger.set(array);
  return larger;
}

/** 0, 1, 2, …, or the same from `first` on. */
export function sequence(length: number, first = 0): Int32Array {
  const numbers = allocate(Int32Array, length);
  for (let i = 0; i < length; i++) numbers[i] = first + i;
  return numbers;
}

/** The positions of the flags that equal `wanted`. */
export function positionsOf(flags: NumberArray, wanted: number): Int32Array {
  const positions = allocate(Int32Array, flags.length);
  let count = 0;
  for (let i = 0; i < flags.length; i++) {
    positions[count] = i;
    count += +(flags[i] === wanted);
  }
  return positions.subarray(0, count);
}

/** As many records as `prefetch` is worth giving at a time. */
export const PREFETCHED = 512;
const fetched = new Float64Array(1);

/** Brings records of `width` numbers into the cache. With no branch between them, their misses are waited for all at once. */
export function prefetch(records: Float64Array, width: number, rows: Int32Array): void {
  let sum = 0;
  for (let i = 0; i < rows.length; i++)
    sum += records[rows[i] * width] + records[rows[i] * width + (width >> 1)] + records[(rows[i] + 1) * width - 1];
  fetched[0] = sum;
}

/** The first row from there on that is NaN, or at least as large as `limit` either way; or the length. */
export function nextBeyond(limit: number, numbers: Float64Array, from: number): number {
  let row = from;
  for (const end = numbers.length - 3; row < end; row += 4) {
    const two = Math.abs(numbers[row]) + Math.abs(numbers[row + 1]);
    const four = two + (Math.abs(numbers[row + 2]) + Math.abs(numbers[row + 3]));
    if (!(four < limit)) break;
  }
  while (row < numbers.length && Math.abs(numbers[row]) < limit) row++;
  return row;
}

/** Whether there is such a row, NaN aside. */
export function hasBeyond(limit: number, numbers: Float64Array): boolean {
  let row = nextBeyond(limit, numbers, 0);
  while (row < numbers.length && Number.isNaN(numbers[row])) row = nextBeyond(limit, numbers, row + 1);
  return row < numbers.length;
}
