/** Typed columns, and the three things done to all of them: slice, take and concatenate. */
import { isInArena } from './arena.ts';
import {
  isNumberArray,
  concatArrays,
  rangeOf,
  takeCodes,
  takeNumbers,
  type Codes,
  type NumberArray,
} from './arrays.ts';
import { Records } from './records.ts';
import { TextIndex } from './text-index.ts';

export type Value = string | number | boolean | null;

/** Row i holds `values[codes[i]]`. The values are distinct, and some may be unused. */
export type Coded = { readonly codes: Codes; readonly values: readonly Value[] };

/** In a column of numbers, NaN is null. */
export type Column = Float64Array | Coded | Records;

/** Whatever can travel between workers. Its columns need not have one length. */
export type Table = { readonly [name: string]: Field | undefined };
export type Field = Value | NumberArray | Records | Table | readonly Field[];

const MANY_VALUES = 4096;

/** Gives each distinct value a code, in the order of arrival. */
export class Dictionary {
  readonly values: Value[] = [];
  readonly #codes = new Map<Value, number>();
  /** Once there are many values, texts are looked up here instead. */
  #texts: TextIndex | undefined;

  codeOf(value: Value): number {
    const { values } = this;
    const code =
      this.#texts && typeof value === 'string' ? this.#texts.placeOf(value, values.length) : this.#codes.get(value);
    if (code !== undefined && code < values.length) return code;
    if (code === undefined) this.#codes.set(value, values.length);
    if (values.push(value) === MANY_VALUES) this.#indexTexts();
    return values.length - 1;
  }

  /** This dictionary's code for each of another's values. */
  codesOf(values: readonly Value[]): Int32Array {
    const codes = new Int32Array(values.length);
    for (let i = 0; i < codes.length; i++) codes[i] = this.codeOf(values[i]);
    return codes;
  }

  #indexTexts(): void {
    const texts = (this.#texts = new TextIndex(this.values));
    this.values.forEach((value, code) => typeof value === 'string' && texts.placeOf(value, code));
  }
}

export function codedFrom(length: number, valueAt: (row: number) => Value): Coded {
  const dictionary = new Dictionary();
  const codes = new Int32Array(length);
  for (let row = 0; row < length; row++) codes[row] = dictionary.codeOf(valueAt(row));
  return { codes, values: dictionary.values };
}

export function codedFromNumbers(numbers: NumberArray): Coded {
  const codes = new Int32Array(numbers);
  const [least, most] = rangeOf(codes);
  const isExact = numbers instanceof Int32Array || numbers.BYTES_PER_ELEMENT < 4 || areEqual(codes, numbers);
  if (!isExact || !(most - least < numbers.length / 2) || numbers.length === 0) {
    return codedFrom(numbers.length, (row) => (Number.isFinite(numbers[row]) ? numbers[row] + 0 : null));
  }
  // Whole numbers in a narrow range are their own codes.
  const values: number[] = [];
  for (let value = least; value <= most; value++) values.push(value);
  return { codes: least === 0 ? codes : lowered(codes, least), values };
}

function areEqual(codes: Int32Array, numbers: NumberArray): boolean {
  for (let row = 0; row < codes.length; row++) if (codes[row] !== numbers[row]) return false;
  return true;
}

function lowered(codes: Int32Array, by: number): Int32Array {
  for (let row = 0; row < codes.length; row++) codes[row] -= by;
  return codes;
}

/** For codes whose values may repeat: equal ones come to share a code. */
export function distinctCoded(codes: Codes, values: readonly Value[]): Coded {
  const dictionary = new Dictionary();
  const recoded = dictionary.codesOf(values);
  return {
    codes: dictionary.values.length === values.length ? codes : takeCodes(recoded, codes),
    values: dictionary.values,
  };
}

/** The column with `change` applied to each value, or the column itself if that changes none. */
export function mapCoded(column: Coded, change: (value: Value) => Value): Coded {
  const values = column.values.map(change);
  return values.every((value, code) => value === column.values[code]) ? column : distinctCoded(column.codes, values);
}

/** The same column without the values that no row holds. */
export function compactCoded({ codes, values }: Coded): Coded {
  if (values.length > 8 * codes.length) return codedFrom(codes.length, (row) => values[codes[row]]);
  const kept: Value[] = [];
  const recoded = new Int32Array(values.length);
  const compact = new Int32Array(codes.length);
  for (let row = 0; row < codes.length; row++) {
    const code = codes[row];
    compact[row] = (recoded[code] ||= kept.push(values[code])) - 1;
  }
  return { codes: compact, values: kept };
}

/** A dictionary never outgrows its rows by much, so that a few rows are cheap to send. */
function trimmed(coded: Coded): Coded {
  return coded.values.length > coded.codes.length ? compactCoded(coded) : coded;
}

export function take<C extends Column>(column: C, rows: Int32Array): C;
export function take(column: Column, rows: Int32Array): Column {
  if (column instanceof Float64Array) return takeNumbers(column, rows);
  if (column instanceof Records) return column.take(rows);
  return trimmed({ codes: takeCodes(column.codes, rows), values: column.values });
}

/** Shares memory with `column`. */
export function slice<C extends Column>(column: C, start: number, end: number): C;
export function slice(column: Column, start: number, end: number): Column {
  if (column instanceof Float64Array) return column.subarray(start, end);
  if (column instanceof Records) return column.slice(start, end);
  return trimmed({ codes: column.codes.subarray(start, end), values: column.values });
}

/** The columns must be of one kind, and there must be at least one. */
export function concat<C extends Column>(columns: readonly C[]): C;
export function concat(columns: readonly Column[]): Column {
  if (columns.length === 1) return columns[0];
  if (columns[0] instanceof Float64Array) return concatArrays(Float64Array, columns as Float64Array[]);
  if (columns[0] instanceof Records) return Records.concat(columns as Records[]);
  const dictionary = new Dictionary();
  const codes = (columns as Coded[]).map((coded) => takeCodes(dictionary.codesOf(coded.values), coded.codes));
  return { codes: concatArrays(Int32Array, codes), values: dictionary.values };
}

/** The same, with a copy of whatever lies in an arena. */
export function outOfArena<F extends Field | undefined>(field: F): F;
export function outOfArena(field: Field | undefined): Field | undefined {
  if (typeof field !== 'object' || field === null) return field;
  if (isNumberArray(field)) return isInArena(field) ? field.slice() : field;
  if (field instanceof Records) return field.isCompact ? field : field.compact();
  // A list that starts with a plain value is a dictionary, or some other list of those.
  if (Array.isArray(field)) return typeof field[0] === 'object' && field[0] ? field.map(outOfArena) : field;
  return Object.fromEntries(Object.entries(field).map(([name, inner]) => [name, outOfArena(inner)]));
}
