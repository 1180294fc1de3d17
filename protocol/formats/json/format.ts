import { isUtf8 } from 'node:buffer';
import type { Row } from '../../columns/records.ts';
import { LINE_FEED } from '../csv/scanner.ts';
import { ColumnRows, type InputColumn } from '../memory/columnar.ts';
import { columnOf, columnsOf, isRowObject, rowFrom, type RowObject } from '../memory/objects.ts';
import {
  bufferFrom,
  countBytes,
  excerpt,
  fold,
  type Fault,
  type Format,
  type Reading,
  type Typing,
  type Wanted,
} from '../values/rows.ts';
import { NOT_UTF8, hasOwnMissing } from '../values/values.ts';
import { codedFromJson, datesFromJson, isNull, numbersFromJson } from './columns.ts';
import { Stencil } from './stencil.ts';
import { OPEN_OBJECT, parsedJson } from './values.ts';

type NdjsonInput = { readonly format: 'ndjson'; readonly bytes: Uint8Array };

export const NDJSON: Format = {
  hasHeader: false,
  open: (input) => new NdjsonRows(input as NdjsonInput),
  head: (bytes, isAll) =>
    isAll || bytes.includes(LINE_FEED, bytes.indexOf('{'))
      ? {
          length: 0,
          lines: 0,
          newline: LINE_FEED,
          cut: (rows) => rows.lastIndexOf(LINE_FEED) + 1,
          blindInput: { format: 'ndjson' },
          input: (rows): NdjsonInput => ({ format: 'ndjson', bytes: rows }),
        }
      : undefined,
};

interface Lines {
  readonly objects: RowObject[];
  readonly starts: number[];
  readonly faults: Fault[];
  lines: number;
}

function objectFrom(line: string): RowObject | undefined {
  const value = parsedJson(line);
  return isRowObject(value) ? value : undefined;
}

function parseLines(bytes: Buffer): Lines {
  const lines: Lines = { objects: [], starts: [], faults: [], lines: 0 };
  const isAllUtf8 = isUtf8(bytes);
  for (let start = 0, end = 0; start < bytes.length; start = end, lines.lines++) {
    end = bytes.indexOf(LINE_FEED, start) + 1;
    const line = bytes.toString('utf8', start, end).trim();
    if (line === '') continue;
    const object = objectFrom(line);
    const row = lines.objects.push(object ?? {}) - 1;
    lines.starts.push(start);
    if (!object) lines.faults.push({ row, value: line, problem: 'is not a JSON object on one line' });
    else if (!isAllUtf8 && !isUtf8(bytes.subarray(start, end)))
      lines.faults.push({ row, value: line, problem: NOT_UTF8 });
  }
  return lines;
}

/** Reads its columns through a stencil where it can, and else from the lines' objects. */
class NdjsonRows extends ColumnRows {
  override readonly lines: number;
  override readonly faults: readonly Fault[];
  readonly #bytes: Buffer;
  readonly #starts: ArrayLike<number>;
  readonly #stencil: Stencil | undefined;
  #objects: readonly RowObject[] | undefined;

  constructor(input: NdjsonInput & Wanted) {
    const bytes = bufferFrom(input.bytes);
    const wanted = input.wanted && new Set(input.wanted.map(([name]) => fold(name)));
    const found = (isUtf8(bytes) && Stencil.of(bytes, (name) => wanted?.has(fold(name)) ?? true)) || parseLines(bytes);
    const isStencil = found instanceof Stencil;
    const names = columnsOf(isStencil ? examplesOf(found, bytes) : found.objects);
    super(isStencil ? found.rows : found.objects.length, names, (name) => this.#columnNamed(name));
    this.lines = found.lines;
    this.faults = isStencil ? [] : found.faults;
    this.#bytes = bytes;
    this.#starts = found.starts;
    if (isStencil) this.#stencil = found;
    else this.#objects = found.objects;
  }

  override numbers(column: string, reading: Reading): Float64Array {
    const spans = this.#spansOf(column);
    return (spans && numbersFromJson(this.#bytes, spans, this.length)) ?? super.numbers(column, reading);
  }

  override dates(column: string, reading: Reading): Float64Array {
    const spans = hasOwnMissing(reading) ? undefined : this.#spansOf(column);
    return (spans && datesFromJson(this.#bytes, spans, this.length, reading.zone)) ?? super.dates(column, reading);
  }

  override dateTypeOf(): undefined {
    return undefined;
  }

  override row(index: number, typing?: Typing): Row {
    return rowFrom(this.#objects?.[index] ?? objectAt(this.#bytes, this.#starts[index]), typing);
  }

  override lineOf(index: number): number {
    return countBytes(this.#bytes, LINE_FEED, this.#starts[index]);
  }

  override subset(indices: Int32Array): NdjsonInput {
    const end = (row: number): number => this.#bytes.indexOf(LINE_FEED, this.#starts[row]) + 1;
    return { format: 'ndjson', bytes: excerpt(this.#bytes, this.#starts, indices, end).bytes };
  }

  #columnNamed(name: string): InputColumn {
    const spans = this.#spansOf(name);
    if (!spans) return columnOf((this.#objects ??= parseLines(this.#bytes).objects), name, this.columns);
    return codedFromJson(this.#bytes, spans, this.length);
  }

  /** Undefined if the name could mean several fields, or one that has others inside it. */
  #spansOf(name: string): Int32Array | undefined {
    if (!this.#stencil) return undefined;
    const fields = [...this.#stencil.fields.values()].filter((field) =>
      `${fold(field.name)}.`.startsWith(`${fold(name)}.`),
    );
    if (fields.length === 0) return new Int32Array(2 * this.length);
    return fields.length === 1 && fields[0].name === name && fields[0].spans.length > 0 ? fields[0].spans : undefined;
  }
}

function objectAt(bytes: Buffer, start: number): RowObject {
  return objectFrom(bytes.toString('utf8', start, bytes.indexOf(LINE_FEED, start)).trim()) as RowObject;
}

/** A name that has others inside it is a column only if it has a value too, so a line that shows that is among them. */
function examplesOf({ examples, fields, starts, rows }: Stencil, bytes: Buffer): RowObject[] {
  const names = [...fields.values()].map(({ name }) => name);
  const parents = new Set(names.flatMap((name) => [...name.matchAll(/\./g)].map(({ index }) => name.slice(0, index))));
  const isPlain = (start: number): boolean => !isNull(bytes, start) && bytes[start] !== OPEN_OBJECT;
  const shown = [...fields.values()].flatMap(({ name, spans }) => {
    const row =
      parents.has(name) && spans.length > 0
        ? starts.subarray(0, rows).findIndex((_, at) => isPlain(spans[2 * at]))
        : -1;
    return row < 0 ? [] : [objectAt(bytes, starts[row])];
  });
  return [...examples, ...shown];
}
