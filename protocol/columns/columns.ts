/** Typed columns, and the three things done to all of them: slice, take and concatenate. */
import { allocate, isInArena } from './arena.ts';
import {
  concatArrays,
  totalLength,
  fillWith,
  isNumberArray,
  rangeOf,
  takeCodes,
  takeNumbers,
  type Codes,
  type NumberArray,
} from './arrays.ts';
import { PackedValues, type Value } from './packed-values.ts';
import { Records } from './records.ts';
import { Scratch } from './scratch.ts';
import { ValueTable } from './value-table.ts';

export type { Value };

/** Row i holds `values[codes[i]]`. Some values may be unused. They are distinct, unless `Wanted.mayRepeat` allows more. */
export type Coded = { readonly codes: Codes; readonly values: readonly Value[] };

/** A coded column whose values become JavaScript's only if someone asks for them. */
export class PackedCoded {
  readonly codes: Codes;
  readonly packed: PackedValues;

  constructor(codes: Codes, packed: PackedValues) {
    this.codes = codes;
    this.packed = packed;
  }

  get values(): readonly Value[] {
    return this.packed.list;
  }
}

export const packedOf = (column: Coded): PackedValues =>
  column instanceof PackedCoded ? column.packed : PackedValues.of(column.values);

export const valueCount = (column: Coded): number =>
  (column instanceof PackedCoded ? column.packed : column.values).length;

/** Other rows of the same values. */
export const withCodes = (column: Coded, codes: Codes): Coded =>
  column instanceof PackedCoded ? new PackedCoded(codes, column.packed) : { codes, values: column.values };

/** In a column of numbers, NaN is null. */
export type Column = Float64Array | Coded | Records;

export const rowCount = (column: Column): number => ('codes' in column ? column.codes : column).length;

/** Whatever can travel between workers. Its columns need not have one length. */
export type Table = { readonly [name: string]: Field | undefined };
export type Field = Value | NumberArray | Records | Coded | Table | readonly Field[];

const placeScratch = new Scratch(Int32Array);

/** Gives each distinct value a code, in the order of arrival. */
export class Dictionary {
  readonly values: Value[] = [];
  readonly #codes = new Map<Value, number>();

  codeOf(value: Value): number {
    const code = this.#codes.get(value);
    if (code !== undefined) return code;
    this.#codes.set(value, this.values.length);
    return this.values.push(value) - 1;
  }

  /** This dictionary's code for each of another's values. */
  codesOf(values: readonly Value[]): Int32Array {
    const codes = new Int32Array(values.length);
    for (let i = 0; i < codes.length; i++) codes[i] = this.codeOf(values[i]);
    return codes;
  }
}

export function codedFrom(length: number, valueAt: (row: number) => Value): Coded {
  const dictionary = new Dictionary();
  const codes = new Int32Array(length);
  for (let row = 0; row < length; row++) codes[row] = dictionary.codeOf(valueAt(row));
  return { codes, values: dictionary.values };
}

export function codedFromNumbers(numbers: NumberArray): Coded {
  const codes = fillWith(allocate(Int32Array, numbers.length), [numbers]);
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
  const areDistinct = dictionary.values.length === values.length;
  return { codes: areDistinct ? codes : takeCodes(recoded, codes), values: dictionary.values };
}

/** The column with `change` applied to each value, or the column itself if that changes none. */
export function mapCoded(column: Coded, change: (value: Value) => Value): Coded {
  const values = column.values.map(change);
  return values.every((value, code) => value === column.values[code]) ? column : distinctCoded(column.codes, values);
}

/** The same column without the values that no row holds. */
export function compactCoded(column: Coded): Coded {
  const { codes, used } = codesInUse(column.codes, valueCount(column));
  if (column instanceof PackedCoded) return new PackedCoded(codes, column.packed.take(used));
  return { codes, values: Array.from(used, (code) => column.values[code]) };
}

/** The distinct codes in the order of their first rows, and each row's place among them. */
export function codesInUse(codes: Codes, size: number): { codes: Int32Array; used: Int32Array } {
  // Whatever is left in `places` from earlier calls is found out by a look at `used`, so it is never cleared.
  const places = placeScratch.take(size);
  const used = allocate(Int32Array, Math.min(size, codes.length));
  const compact = allocate(Int32Array, codes.length);
  let count = 0;
  for (let row = 0; row < codes.length; row++) {
    const code = codes[row];
    if (places[code] >= count || used[places[code]] !== code) used[(places[code] = count++)] = code;
    compact[row] = places[code];
  }
  return { codes: compact, used: used.subarray(0, count) };
}

/** A dictionary never outgrows its rows by much, so that a few rows are cheap to send. */
export function trimmed(coded: Coded): Coded {
  return valueCount(coded) > coded.codes.length ? compactCoded(coded) : coded;
}

export function take<C extends Column>(column: C, rows: Int32Array): C;
export function take(column: Column, rows: Int32Array): Column {
  if (column instanceof Float64Array) return takeNumbers(column, rows);
  if (column instanceof Records) return column.take(rows);
  return trimmed(withCodes(column, takeCodes(column.codes, rows)));
}

/** Shares memory with `column`. */
export function slice<C extends Column>(column: C, start: number, end: number): C;
export function slice(column: Column, start: number, end: number): Column {
  if (column instanceof Float64Array) return column.subarray(start, end);
  if (column instanceof Records) return column.slice(start, end);
  return trimmed(withCodes(column, column.codes.subarray(start, end)));
}

/** The columns must be of one kind, and there must be at least one. */
export function concat<C extends Column>(columns: readonly C[]): C;
export function concat(columns: readonly Column[]): Column {
  if (columns.length === 1) return columns[0];
  if (columns[0] instanceof Float64Array)
    return fillWith(allocate(Float64Array, totalLength(columns as Float64Array[])), columns as Float64Array[]);
  if (columns[0] instanceof Records) return Records.concat(columns as Records[]);
  const table = new ValueTable();
  const codes = (columns as Coded[]).map((coded) => takeCodes(table.codesOf(packedOf(coded)), coded.codes));
  return new PackedCoded(concatArrays(Int32Array, codes), table.values);
}

/** The same, with a copy of whatever lies in an arena. */
export function outOfArena<F extends Field | undefined>(field: F): F;
export function outOfArena(field: Field | undefined): Field | undefined {
  if (typeof field !== 'object' || field === null) return field;
  if (isNumberArray(field)) return isInArena(field) ? field.slice() : field;
  if (field instanceof PackedCoded) {
    const { words, starts, length } = field.packed;
    const codes = outOfArena(field.codes);
    if (!isInArena(words) && !isInArena(starts)) return new PackedCoded(codes, field.packed);
    return new PackedCoded(codes, new PackedValues(words.slice(0, starts[length]), starts.slice(0, length + 1)));
  }
  if (field instanceof Records) return field.outOfArena();
  // A list that starts with a plain value is a dictionary, or some other list of those.
  if (Array.isArray(field)) return typeof field[0] === 'object' && field[0] ? field.map(outOfArena) : field;
  return Object.fromEntries(Object.entries(field).map(([name, inner]) => [name, outOfArena(inner)]));
}
