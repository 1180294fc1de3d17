/** Groups the rows of one batch by columns of small whole numbers. */
import { allocateZeros, allocate } from '../../../protocol/columns/arena.ts';
import type { Codes } from '../../../protocol/columns/arrays.ts';
import { valueCount, type Coded } from '../../../protocol/columns/columns.ts';
import { Scratch } from '../../../protocol/columns/scratch.ts';
import { numberFromDigits } from './digits.ts';
import { PairTable } from './pair-table.ts';

/** Every code is below `size`. */
export interface Key {
  readonly codes: Codes;
  readonly size: number;
}

/** A key whose codes are all in use, numbered by first appearance. */
export interface Groups extends Key {
  readonly codes: Int32Array;
  readonly firstRows: Int32Array;
}

export function keyFrom(column: Coded): Key {
  return { codes: column.codes, size: valueCount(column) };
}

const seenScratch = new Scratch(Int32Array);

/** `codes` receives each row's group. It gives the number of rows, and must not be one of the keys. */
export function group(keys: readonly Key[], codes: Int32Array): Groups {
  // Keys are digits of one number for as long as that can index an array. Past that, pairs are hashed.
  const limit = 8 * codes.length + 1024;
  let digits: Key[] = [];
  let product = 1;
  for (const key of keys) {
    if (digits.length === 0 || product * key.size <= limit) {
      digits.push(key);
      product *= key.size;
    } else {
      product = pair(digits.length > 1 ? numberFromDigits(digits, codes) : digits[0], key, codes);
      digits = [{ codes, size: product }];
    }
  }
  const combined = digits.length === 1 ? digits[0] : numberFromDigits(digits, codes);
  const firstRows = allocate(Int32Array, codes.length);
  const size = renumber(combined.codes, seenScratch.zeros(combined.size), codes, firstRows);
  return { codes, size, firstRows: firstRows.subarray(0, size) };
}

function pair({ codes: first, size }: Key, { codes: second }: Key, into: Int32Array): number {
  const table = new PairTable(Math.min(size, into.length));
  for (let row = 0; row < into.length; row++) into[row] = table.idOf(first[row], second[row]);
  return table.size;
}

function renumber(codes: Codes, seen: Int32Array, into: Int32Array, firstRows: Int32Array): number {
  let size = 0;
  for (let row = 0; row < into.length; row++) {
    const code = codes[row];
    let next = seen[code];
    if (next === 0) {
      firstRows[size] = row;
      next = seen[code] = ++size;
    }
    into[row] = next - 1;
  }
  return size;
}

/**
 * A stable counting sort of all the key's rows, or of those in `order`.
 * Those of code c are `rows[starts[c]]` up to `rows[starts[c + 1]]`.
 */
export function bucket({ codes, size }: Key, order?: Int32Array): { rows: Int32Array; starts: Int32Array } {
  const rows = allocate(Int32Array, (order ?? codes).length);
  const next = allocateZeros(Int32Array, size + 2);
  for (let i = 0; i < rows.length; i++) next[codes[order ? order[i] : i] + 2]++;
  for (let code = 2; code < next.length; code++) next[code] += next[code - 1];
  for (let i = 0; i < rows.length; i++) {
    const row = order ? order[i] : i;
    rows[next[codes[row] + 1]++] = row;
  }
  return { rows, starts: next.subarray(0, size + 1) };
}

/** For each code, its rows in their order. */
export function rowsByCode(key: Key): Int32Array[] {
  const { rows, starts } = bucket(key);
  return Array.from({ length: key.size }, (_, code) => rows.subarray(starts[code], starts[code + 1]));
}
