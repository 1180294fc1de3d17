import type { Coded } from '../../columns/columns.ts';
import type { Row } from '../../columns/records.ts';
import { ValueTable } from '../../columns/value-table.ts';
import { DataError, quoted } from '../../errors.ts';
import type { FieldColumn, NumberColumn, TextColumn } from '../text/columns.ts';
import { IsoReader, numberFromBytes } from '../values/bytes.ts';
import { viewOf } from '../values/lanes.ts';
import {
  Miscut,
  bufferFrom,
  countBytes,
  excerpt,
  fold,
  type Fault,
  type Format,
  type Head,
  type Kind,
  type Reading,
  type Rows,
  type Typing,
  type Wanted,
} from '../values/rows.ts';
import { NOT_UTF8, dateFromValue, numberFromValue, settle, typed, type Read } from '../values/values.ts';
import { findHeader, type Dialect } from './head.ts';
import { isHeader, needleFor, nextHeader, type Needle } from './later-heads.ts';
import { scanRows, type Scanned } from './pass.ts';
import { QUOTE, RowScanner, SPACE, fieldText, fieldTexts, unquoted, wholeRows } from './scanner.ts';

type CsvInput = {
  readonly format: 'csv';
  readonly dialect: Dialect;
  readonly bytes: Uint8Array;
  /** For rows that have been scanned before: where each starts, and then their end. */
  readonly starts?: Int32Array;
  /** For rows that are cut blindly: what a later header is found by. */
  readonly needle?: Needle;
};

export const CSV: Format = {
  hasHeader: true,
  open: (input) => new CsvRows(input as CsvInput),
  head(bytes, isAll, hints) {
    const found = findHeader(bytes, isAll, hints);
    if (!found) return undefined;
    const { dialect, last, passedOver } = found;
    const needle = needleFor(dialect.columns, hints.words, bytes.subarray(last.end));
    return { ...headOf(dialect, needle), length: last.end, lines: last.lines, passedOver };
  },
};

function headOf(dialect: Dialect, needle: Needle): Head {
  return {
    length: 0,
    lines: 0,
    newline: dialect.newline,
    cut: (rows) => wholeRows(rows, dialect),
    input: (rows): CsvInput => ({ format: 'csv', dialect, bytes: rows }),
    blindInput: { format: 'csv', dialect, needle },
    next(rows) {
      const found = nextHeader(rows, dialect, needle);
      return found && { start: found.start, head: headOf(found.dialect, needle) };
    },
  };
}

class CsvRows implements Rows {
  readonly length: number;
  readonly lines: number;
  readonly columns: readonly string[];
  readonly faults: readonly Fault[];
  readonly #bytes: Buffer;
  readonly #dialect: Dialect;
  readonly #context: Wanted;
  readonly #starts: Int32Array;
  /** By field: the columns that the first pass filled in, until they are asked for. Any other takes a pass of its own. */
  readonly #filled = new Map<number, { kind: Kind; column: FieldColumn }>();
  /** Where the fields of the row that was last looked at start. */
  readonly #fields: Int32Array;
  #broken: ReadonlySet<number> | undefined;

  constructor({ dialect, bytes, starts: known, needle, wanted = [], zone, query, mayRepeat }: CsvInput & Wanted) {
    this.#context = { zone, query, mayRepeat };
    this.#bytes = bufferFrom(bytes);
    this.#dialect = dialect;
    this.columns = dialect.columns;
    this.#fields = new Int32Array(this.columns.length + 1);
    const kinds = new Map(wanted.map(([column, kind]) => [this.#fieldOf(column), kind]));
    const fields = [...kinds].filter(([field]) => field >= 0).toSorted(([a], [b]) => a - b);
    const { starts, lines, faults, columns } = known
      ? { starts: known, lines: known.length - 1, faults: [], columns: [] }
      : needle
        ? this.#checkedPass(fields, needle)
        : this.#pass(fields);
    fields.forEach(([field, kind], at) => this.#filled.set(field, { kind, column: columns[at] }));
    this.#starts = starts;
    this.length = starts.length - 1;
    this.lines = lines;
    this.faults = faults;
  }

  numbers(column: string, reading: Reading): Float64Array {
    const field = this.#fieldOf(column);
    const [bytes, point, decimal] = [this.#bytes, this.#pointOf(field), this.#dialect.decimals?.[field]];
    const quick = (start: number, end: number): number => numberFromBytes(bytes, start, end, point);
    return this.#read(column, 'number', reading, quick, (text) => numberFromValue(text, reading, decimal));
  }

  dates(column: string, reading: Reading): Float64Array {
    const [bytes, iso] = [this.#bytes, new IsoReader(reading.zone)];
    const quick = (start: number, end: number): number => iso.date(bytes, start, end);
    return this.#read(column, 'date', reading, quick, (text) => dateFromValue(text, column, reading));
  }

  values(column: string, reading: Reading): Coded {
    const field = this.#fieldOf(column);
    if (field < 0) return this.#lacking(column, reading, { codes: new Int32Array(this.length), values: [null] });
    const { coded, notUtf8 } = this.#take(field, 'text') as TextColumn;
    for (const row of notUtf8)
      reading.report({ row, column, value: coded.values[coded.codes[row]], problem: NOT_UTF8 });
    return coded;
  }

  row(index: number, typing?: Typing): Row {
    const row: Row = {};
    const { columns } = this;
    const bytes = this.#bytes;
    const starts = this.#fields;
    this.#scan(index);
    // One string for the line is much cheaper than one a field. Its positions are those of the bytes if it is ASCII.
    const [start, end] = [starts[0], Math.max(starts[0], starts[columns.length] - 1)];
    const line = bytes.toString('utf8', start, end);
    const isAscii = line.length === end - start;
    for (let field = 0; field < columns.length; field++) {
      const text = isAscii
        ? unquoted(line.substring(starts[field] - start, starts[field + 1] - 1 - start))
        : fieldText(bytes, starts[field], starts[field + 1] - 1);
      row[columns[field]] = typed(text || null, columns[field], typing, this.#dialect.decimals?.[field]);
    }
    return row;
  }

  lineOf(index: number): number {
    return countBytes(this.#bytes, this.#dialect.newline, this.#starts[index]);
  }

  subset(indices: Int32Array): CsvInput {
    const endOf = this.lines === this.length ? undefined : (row: number): number => this.#scan(row);
    const { bytes, starts } = excerpt(this.#bytes, this.#starts, indices, endOf);
    return { format: 'csv', dialect: this.#dialect, bytes, ...(this.faults.length === 0 && { starts }) };
  }

  /** Finds a row's fields, which are empty if it is broken, and gives its end. */
  #scan(row: number): number {
    const scanner = new RowScanner(this.#bytes, this.#dialect);
    scanner.at = this.#starts[row];
    scanner.scan(this.#fields, 0, this.columns.length);
    this.#broken ??= new Set(this.faults.map((fault) => fault.row));
    if (this.#broken.has(row)) this.#fields.fill(this.#starts[row]);
    return scanner.at;
  }

  /** Skipping a header that the source has not found would have the rows below it read by the wrong names. */
  #refuseHeader(row: number): void {
    const { columns } = this;
    this.#scan(row);
    const fields = fieldTexts(this.#bytes, this.#fields, columns.length);
    if (fields.every((name, at) => fold(name) === fold(columns[at])) || !isHeader(fields, columns)) return;
    throw new DataError(
      `A second header, ${quoted(fields.join(', '))}, spells its names otherwise than the first. Put its rows in a file of their own.`,
    );
  }

  #pass(fields: readonly (readonly [field: number, kind: Kind])[]): Scanned {
    const { separator, newline } = this.#dialect;
    const wanted = fields.map(([field, kind]) => ({ field, kind, point: this.#pointOf(field) }));
    return scanRows(this.#bytes, { separator, newline, width: this.columns.length, wanted }, this.#context);
  }

  /** A header is broken as a row, or has a name where there should be a number. So most batches need no search for one. */
  #checkedPass(fields: readonly (readonly [field: number, kind: Kind])[], needle: Needle): Scanned {
    const scanned = this.#pass(fields);
    if (scanned.hasOpenQuote) throw new Miscut();
    const areNamesWords = !this.columns.some((name) => /^[+-]?[.,]?\d/.test(name));
    const numbers = areNamesWords ? scanned.columns.filter((column) => 'places' in column) : [];
    if (scanned.faults.length === 0 && numbers.some(({ places }) => places.length === 0)) return scanned;
    let hasChanged = false;
    if (nextHeader(this.#bytes, this.#dialect, needle, () => (hasChanged = true))) throw new Miscut();
    return hasChanged ? this.#pass(fields) : scanned;
  }

  #take(field: number, kind: Kind): FieldColumn {
    const filled = this.#filled.get(field);
    if (filled?.kind !== kind) return this.#pass([[field, kind]]).columns[0];
    this.#filled.delete(field);
    return filled.column;
  }

  #pointOf(field: number): number {
    return (this.#dialect.decimals?.[field]?.at(-1) ?? '.').charCodeAt(0);
  }

  /** A later file may lack a column that the first one had. */
  #lacking<T>(column: string, reading: Reading, nulls: T): T {
    const problem = `is not in this file's header, which has ${this.columns.join(', ').slice(0, 200)}`;
    for (let row = 0; row < this.length; row++) reading.report({ row, column, problem });
    return nulls;
  }

  #fieldOf(column: string): number {
    const exact = this.columns.indexOf(column);
    return exact >= 0 ? exact : this.columns.findIndex((name) => fold(name) === fold(column));
  }

  /** The rows that the pass left NaN are read by `quick` once their quotes and spaces are off, or else from their text. */
  #read(
    column: string,
    kind: Kind,
    reading: Reading,
    quick: (start: number, end: number) => number,
    careful: (text: string) => Read,
  ): Float64Array {
    const field = this.#fieldOf(column);
    if (field < 0) return this.#lacking(column, reading, new Float64Array(this.length).fill(NaN));
    const { values: into, places } = this.#take(field, kind) as NumberColumn;
    if (places.length === 0) return into;
    const bytes = this.#bytes;
    const [fields, view] = [new ValueTable(), viewOf(bytes)];
    const reads: Read[] = [];
    for (let row = 0; row < into.length; row++) {
      if (!Number.isNaN(into[row])) continue;
      let start = places[2 * row];
      let end = places[2 * row + 1];
      while (start < end && bytes[start] <= SPACE) start++;
      while (start < end && bytes[end - 1] <= SPACE) end--;
      if (start >= end) continue;
      const quotes = +(bytes[start] === QUOTE && bytes[end - 1] === QUOTE);
      into[row] = quick(start + quotes, end - quotes);
      if (!Number.isNaN(into[row])) continue;
      const read = (reads[fields.codeOfBytes(view, start, end, true)] ??= careful(fieldText(bytes, start, end)));
      if (typeof read === 'string') this.#refuseHeader(row);
      into[row] = typeof read === 'number' ? read : settle(read, row, column, fieldText(bytes, start, end), reading);
    }
    return into;
  }
}
