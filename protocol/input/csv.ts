import { isUtf8 } from 'node:buffer';
import { mapCoded, type Coded, type Value } from '../columns.ts';
import type { Row } from '../records.ts';
import { IsoReader, numberFromBytes } from './bytes.ts';
import { findHeader, type Dialect } from './csv-head.ts';
import { readNumbers } from './csv-numbers.ts';
import { scanPlainFields } from './csv-plain.ts';
import { QUOTE, SPACE, fieldText, scanFields, unquoted, wholeRows } from './csv-scanner.ts';

import {
  bufferFrom,
  countBytes,
  excerpt,
  fold,
  type Fault,
  type Format,
  type Reading,
  type Rows,
  type Typing,
} from './rows.ts';
import { SpanTable } from './span-table.ts';
import { NOT_UTF8, dateFromValue, numberFromValue, settle, typed, type Read } from './values.ts';

type CsvInput = { readonly format: 'csv'; readonly dialect: Dialect; readonly bytes: Uint8Array };

const SAMPLE_BYTES = 16_384;

export const CSV: Format = {
  hasHeader: true,
  open: (input) => new CsvRows(input as CsvInput),
  head(bytes, isAll, hints) {
    const found = findHeader(bytes, isAll, hints);
    if (!found) return undefined;
    const { dialect, last, passedOver } = found;
    return {
      length: last.end,
      lines: last.lines,
      passedOver,
      newline: dialect.newline,
      cut: (rows) => wholeRows(rows, dialect),
      input: (rows): CsvInput => ({ format: 'csv', dialect, bytes: rows }),
    };
  },
};

class CsvRows implements Rows {
  readonly length: number;
  readonly lines: number;
  readonly columns: readonly string[];
  readonly faults: readonly Fault[];
  readonly #bytes: Buffer;
  readonly #dialect: Dialect;
  readonly #starts: Int32Array;
  readonly #stride: number;

  constructor({ dialect, bytes }: CsvInput) {
    this.#bytes = bufferFrom(bytes);
    this.#dialect = dialect;
    this.columns = dialect.columns;

    const width = dialect.columns.length;
    const rows =
      countBytes(this.#bytes, dialect.newline, SAMPLE_BYTES) * Math.max(1, (1.1 * bytes.length) / SAMPLE_BYTES);
    const room = new Int32Array(Math.min(Math.ceil(rows) * (width + 1), 2 * bytes.length));
    const fields = scanPlainFields(this.#bytes, dialect, width, room) ?? scanFields(this.#bytes, dialect, width, room);
    this.#stride = fields.stride;
    this.length = fields.rows;
    this.lines = fields.lines;
    this.faults = fields.faults;
    this.#starts = fields.starts;
  }

  numbers(column: string, reading: Reading): Float64Array {
    const numbers = new Float64Array(this.length);
    const field = this.#fieldOf(column);
    if (field < 0) return this.#lacking(column, reading, numbers.fill(NaN));
    const decimal = this.#dialect.decimals?.[field];
    const point = (decimal?.at(-1) ?? '.').charCodeAt(0);
    if (readNumbers(this.#bytes, this.#starts, field, this.#stride, point, numbers) > 0) {
      const quick = (start: number, end: number): number => numberFromBytes(this.#bytes, start, end, point);
      this.#readRest(numbers, column, reading, quick, (text) => numberFromValue(text, reading, decimal));
    }
    return numbers;
  }

  dates(column: string, reading: Reading): Float64Array {
    const dates = new Float64Array(this.length).fill(NaN);
    const iso = new IsoReader(reading.zone);
    const quick = (start: number, end: number): number => iso.date(this.#bytes, start, end);
    if (this.#fieldOf(column) < 0) return this.#lacking(column, reading, dates);
    this.#readRest(dates, column, reading, quick, (text) => dateFromValue(text, column, reading));
    return dates;
  }

  values(column: string, reading: Reading): Coded {
    const codes = new Int32Array(this.length);
    const field = this.#fieldOf(column);
    if (field < 0) return this.#lacking(column, reading, { codes, values: [null] });
    const bytes = this.#bytes;
    const spans = new SpanTable(bytes);
    spans.codeAll(this.#starts, field, this.#stride, codes);
    // Spans that lose quotes or spaces may turn out to be the same value.
    let mayRepeat = false;
    const broken = new Set<number>();
    const values: Value[] = [];
    for (let code = 0; code < spans.size; code++) {
      const text = fieldText(bytes, spans.startOf(code), spans.endOf(code));
      mayRepeat ||= text.length !== spans.endOf(code) - spans.startOf(code);
      values.push(text || null);
      if (text.includes('\ufffd') && !isUtf8(bytes.subarray(spans.startOf(code), spans.endOf(code)))) broken.add(code);
    }
    if (broken.size > 0)
      codes.forEach(
        (code, row) => broken.has(code) && reading.report({ row, column, value: values[code], problem: NOT_UTF8 }),
      );
    return mayRepeat ? mapCoded({ codes, values }, (value) => value) : { codes, values };
  }

  row(index: number, typing?: Typing): Row {
    const row: Row = {};
    const { columns } = this;
    const starts = this.#starts;
    const first = index * this.#stride;
    // One string for the line is much cheaper than one a field. Its positions are those of the bytes if it is ASCII.
    const [start, end] = [starts[first], Math.max(starts[first], starts[first + columns.length] - 1)];
    const line = this.#bytes.toString('utf8', start, end);
    const isAscii = line.length === end - start;
    for (let field = 0, at = first; field < columns.length; field++, at++) {
      const text = isAscii
        ? unquoted(line.substring(starts[at] - start, starts[at + 1] - 1 - start))
        : fieldText(this.#bytes, starts[at], starts[at + 1] - 1);
      row[columns[field]] = typed(text || null, columns[field], typing, this.#dialect.decimals?.[field]);
    }
    return row;
  }

  lineOf(index: number): number {
    return countBytes(this.#bytes, this.#dialect.newline, this.#starts[index * this.#stride]);
  }

  subset(indices: Int32Array): CsvInput {
    const start = (row: number): number => this.#starts[row * this.#stride];
    const end = (row: number): number => {
      let at = this.#starts[row * this.#stride + this.columns.length];
      while (this.#bytes[at - 1] !== this.#dialect.newline) at++;
      return at;
    };
    return { format: 'csv', dialect: this.#dialect, bytes: excerpt(this.#bytes, indices, start, end) };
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

  /** Fills in the rows that are still NaN: by `quick` once their quotes and spaces are off, or else from their text. */
  #readRest(
    into: Float64Array,
    column: string,
    reading: Reading,
    quick: (start: number, end: number) => number,
    careful: (text: string) => Read,
  ): void {
    const bytes = this.#bytes;
    const spans = new SpanTable(bytes);
    const reads: Read[] = [];
    for (let row = 0, at = this.#fieldOf(column); row < into.length; row++, at += this.#stride) {
      if (!Number.isNaN(into[row])) continue;
      let start = this.#starts[at];
      let end = this.#starts[at + 1] - 1;
      while (start < end && bytes[start] <= SPACE) start++;
      while (start < end && bytes[end - 1] <= SPACE) end--;
      if (start >= end) continue;
      const quotes = +(bytes[start] === QUOTE && bytes[end - 1] === QUOTE);
      into[row] = quick(start + quotes, end - quotes);
      if (!Number.isNaN(into[row])) continue;
      const read = (reads[spans.codeOf(start, end)] ??= careful(fieldText(bytes, start, end)));
      into[row] = typeof read === 'number' ? read : settle(read, row, column, fieldText(bytes, start, end), reading);
    }
  }
}
