/** Input that is already in columns. Rows of objects are put into this form too. */
import { isInArena } from '../../columns/arena.ts';
import { hasBeyond, isNumberArray, takeCodes, takeNumbers, type NumberArray } from '../../columns/arrays.ts';
import {
  withCodes,
  PackedCoded,
  codedFrom,
  codedFromNumbers,
  compactCoded,
  distinctCoded,
  mapCoded,
  type Coded,
  type Value,
} from '../../columns/columns.ts';
import type { Row, Input } from '../../columns/records.ts';
import { DataError } from '../../errors.ts';
import { spellName } from '../../language/tokens.ts';
import { textFromDate } from '../../time/dates.ts';
import { DAY, LAST_DATE, Zone } from '../../time/zone.ts';
import { doublesFromFloat32, doubleFromFloat32 } from '../values/floats.ts';
import { fold, type Fault, type Format, type Reading, type Rows, type Typing } from '../values/rows.ts';
import { textFromBinary, textFromTypedDate, type DateKind } from '../values/typed-values.ts';
import { dateFromValue, numberFromValue, settle, typed, type Read } from '../values/values.ts';

/** Milliseconds since 1970. They are instants, unless `kind` says otherwise. */
export type Dates = { readonly dates: Float64Array; readonly kind?: DateKind };

/** Unless they are packed, coded values need not be distinct here, and may have empty text for null. */
export type InputColumn = NumberArray | Coded | Dates;

export type ColumnsInput = {
  readonly format: 'columns';
  readonly length: number;
  readonly names: readonly string[];
  readonly columns: readonly InputColumn[];
};

export const COLUMNS: Format = {
  hasHeader: false,
  open(input) {
    const { length, names, columns } = input as ColumnsInput;
    const placeOf = (name: string): number =>
      names.includes(name) ? names.indexOf(name) : names.map(fold).indexOf(fold(name));
    return new ColumnRows(length, names, (name) => columns[placeOf(name)], columns.every(isLasting));
  },
};

function isLasting(column: InputColumn): boolean {
  if (column instanceof PackedCoded) return false;
  return !isInArena('codes' in column ? column.codes : 'dates' in column ? column.dates : column);
}

/** Anything a program may put in a field, as a value. */
export function valueFrom(field: unknown): Value {
  if (typeof field === 'string' || typeof field === 'boolean') return field;
  if (typeof field === 'number') return Number.isFinite(field) ? field : Number.isNaN(field) ? null : String(field);
  if (typeof field === 'bigint') return Number.isSafeInteger(Number(field)) ? Number(field) : String(field);
  if (typeof field !== 'object' || field === null) return null;
  if (field instanceof Date) return Number.isNaN(field.getTime()) ? String(field) : textFromDate(field.getTime());
  if (field instanceof Uint8Array) return textFromBinary(field);
  return JSON.stringify(field, (_, inner: unknown) => (typeof inner === 'bigint' ? valueFrom(inner) : inner));
}

/** The most compact column that holds these fields. */
export function columnFrom(length: number, fieldAt: (row: number) => unknown): InputColumn {
  const numbers = new Float64Array(length);
  let hasNumbers = false;
  let hasDates = false;
  let row = 0;
  for (; row < length; row++) {
    const field = fieldAt(row);
    if (typeof field === 'number') hasNumbers = true;
    else if (field instanceof Date && !Number.isNaN(field.getTime())) hasDates = true;
    else if (field !== null && field !== undefined) break;
    numbers[row] = Number(field ?? NaN);
  }
  if (row < length || (hasNumbers && hasDates)) return codedFrom(length, (at) => valueFrom(fieldAt(at)));
  return hasDates ? { dates: numbers } : numbers;
}

type ColumnNamed = (name: string) => InputColumn | undefined;

export class ColumnRows implements Rows {
  readonly length: number;
  readonly lines: number;
  readonly columns: readonly string[];
  readonly faults: readonly Fault[] = [];
  readonly isLasting: boolean;
  readonly #columnNamed: ColumnNamed;
  #all: (InputColumn | undefined)[] | undefined;

  constructor(length: number, names: readonly string[], columnNamed: ColumnNamed, lasts = false) {
    this.isLasting = lasts;
    this.length = this.lines = length;
    this.columns = names;
    this.#columnNamed = columnNamed;
  }

  numbers(name: string, reading: Reading): Float64Array {
    const column = this.#columnNamed(name);
    if (isNumberArray(column)) return doublesFrom(column);
    return this.#read(name, column, reading, (value) => numberFromValue(value, reading));
  }

  dates(name: string, reading: Reading): Float64Array {
    const column = this.#columnNamed(name);
    if (column && 'dates' in column) return placed(column, name, reading);
    const asDate = `is a number, not a date. Write EPOCH_SECONDS(${spellName(name)}) or EPOCH_MILLIS(${spellName(name)})`;
    return this.#read(name, column, reading, (value) =>
      typeof value === 'number' ? asDate : dateFromValue(value, name, reading),
    );
  }

  values(name: string, { zone }: Reading): Coded {
    const column = this.#columnNamed(name);
    if (column instanceof PackedCoded) return column;
    const coded = this.#coded(name, column, zone);
    if (coded !== column) return coded;
    const values = coded.values.map((value) => (value === '' ? null : value));
    return distinctCoded(coded.codes, values);
  }

  dateTypeOf(name: string): 'day' | 'timestamp' | undefined {
    const column = this.#columnNamed(name);
    return column && 'dates' in column ? (column.kind === 'day' ? 'day' : 'timestamp') : undefined;
  }

  row(index: number, typing?: Typing): Row {
    const row: Row = {};
    const columns = (this.#all ??= this.columns.map(this.#columnNamed));
    const zone = typing?.reading.zone ?? Zone.UTC;
    for (let at = 0; at < columns.length; at++)
      row[this.columns[at]] = typed(valueAt(columns[at], index, zone), this.columns[at], typing);
    return row;
  }

  lineOf(index: number): number {
    return index;
  }

  subset(indices: Int32Array): Input {
    const columns = this.columns.map((name) => takeRows(this.#columnNamed(name) as InputColumn, indices));
    return { format: 'columns', length: indices.length, names: this.columns, columns } satisfies ColumnsInput;
  }

  /** Its values need not be distinct. */
  #coded(name: string, column: InputColumn | undefined, zone: Zone): Coded {
    if (!column) return { codes: new Int32Array(this.length), values: [null] };
    if (isNumberArray(column)) return codedFromNumbers(column instanceof Float32Array ? doublesFrom(column) : column);
    if ('dates' in column) {
      // As keys, dates are spelled in UTC.
      const dates = placed(column, name, { zone, report: () => {} });
      return mapCoded(codedFromNumbers(dates), (date) => (date === null ? null : textFromDate(+date)));
    }
    if (!areCodesBelow(column.codes, column.values.length)) {
      throw new DataError(`Column ${name} has a code that is not among its ${column.values.length} values.`);
    }
    return column;
  }

  #read(name: string, column: InputColumn | undefined, reading: Reading, read: (value: Value) => Read): Float64Array {
    const { codes, values } = this.#coded(name, column, reading.zone);
    const reads = values.map(read);
    const numbers = new Float64Array(this.length);
    for (let row = 0; row < numbers.length; row++)
      numbers[row] = settle(reads[codes[row]], row, name, values[codes[row]], reading);
    return numbers;
  }
}

function doublesFrom(numbers: NumberArray): Float64Array {
  if (numbers instanceof Float32Array) return doublesFromFloat32(numbers);
  return numbers instanceof Float64Array ? numbers : new Float64Array(numbers);
}

const isBeyondDates = (date: number): boolean => Math.abs(date) >= LAST_DATE - DAY;

/** The column's instants. A value that is none is reported, and NaN. */
function placed(typedDates: Dates, column: string, reading: Pick<Reading, 'zone' | 'report'>): Float64Array {
  const { dates, kind = 'timestamp' } = typedDates;
  const { zone } = reading;
  if ((kind === 'timestamp' || zone.name === 'UTC') && !hasBeyond(LAST_DATE - DAY, dates)) return dates;
  return dates.map((date, row) => {
    const instant = kind === 'timestamp' ? date : kind === 'day' ? zone.instantFrom(date) : zone.read(date);
    if (Number.isNaN(date) || !(isBeyondDates(date) || Number.isNaN(instant))) return instant;
    const problem = isBeyondDates(date) ? 'is too far from 1970 to be a date' : zone.doubtAbout(date);
    reading.report({ row, column, value: textFromTypedDate(date, kind, zone), problem });
    return NaN;
  });
}

function areCodesBelow(codes: Coded['codes'], size: number): boolean {
  // Read as words, all the codes in one are tested at once: a lane's top bit is set by a code that is too large.
  const lanes = 4 / codes.BYTES_PER_ELEMENT;
  const top = 2 ** (32 / lanes - 1);
  const isAligned = codes.byteOffset % 4 === 0 && size <= top;
  const words = isAligned
    ? new Int32Array(codes.buffer, codes.byteOffset, Math.floor(codes.length / lanes))
    : new Int32Array(0);
  const everyLane = (2 ** 32 - 1) / (2 * top - 1);
  if ((carries(words, ((top - size) * everyLane) | 0) & (top * everyLane)) !== 0) return false;
  return codes.subarray(words.length * lanes).every((code) => code >= 0 && code < size);
}

function carries(words: Int32Array, bias: number): number {
  let bits = 0;
  for (let at = 0; at < words.length; at++) bits |= words[at] | (words[at] + bias);
  return bits;
}

function valueAt(column: InputColumn | undefined, row: number, zone: Zone): Value {
  if (!column) return null;
  if (ArrayBuffer.isView(column))
    return valueFrom(column instanceof Float32Array ? doubleFromFloat32(column[row]) : column[row]);
  if (!('dates' in column)) return column.values[column.codes[row]] ?? null;
  const { dates, kind = 'timestamp' } = column;
  return Number.isNaN(dates[row]) ? null : textFromTypedDate(dates[row], kind, zone);
}

function takeRows(column: InputColumn, rows: Int32Array): InputColumn {
  if (column instanceof Float64Array) return takeNumbers(column, rows);
  if (column instanceof Float32Array) return takeAsDoubles(column, rows).map(doubleFromFloat32);
  if (isNumberArray(column)) return takeAsDoubles(column, rows);
  if ('dates' in column) return { ...column, dates: takeNumbers(column.dates, rows) };
  return compactCoded(withCodes(column, takeCodes(column.codes, rows)));
}

/** Apart from `takeNumbers`, which would be slower for having seen arrays of many kinds. */
function takeAsDoubles(numbers: NumberArray, rows: Int32Array): Float64Array {
  const taken = new Float64Array(rows.length);
  for (let at = 0; at < rows.length; at++) taken[at] = numbers[rows[at]];
  return taken;
}
