import { isUtf8 } from 'node:buffer';
import type { Row } from '../../columns/records.ts';
import { LINE_FEED } from '../csv/scanner.ts';
import { ColumnRows, type InputColumn } from '../memory/columnar.ts';
import { columnOf, columnsOf, isRowObject, rowFrom, type RowObject } from '../memory/objects.ts';
import type { FieldColumn, NumberColumn, TextColumn } from '../text/columns.ts';
import { columnsFor } from '../text/loop.ts';
import { bufferFrom, countBytes, excerpt, fold } from '../values/rows.ts';
import type { Fault, Format, Head, Kind, Reading, Typing, Wanted } from '../values/rows.ts';
import { NOT_UTF8, hasOwnMissing } from '../values/values.ts';
import { JSON_TEXT, datesFromJson, isNull, numbersFromJson } from './columns.ts';
import { readByTemplate } from './loop.ts';
import { Stencil, type JsonField } from './stencil.ts';
import { OPEN_OBJECT, parsedJson } from './values.ts';

type NdjsonInput = { readonly format: 'ndjson'; readonly bytes: Uint8Array };

const HEAD: Head = {
  length: 0,
  lines: 0,
  newline: LINE_FEED,
  cut: (rows) => rows.lastIndexOf(LINE_FEED) + 1,
  blindInput: { format: 'ndjson' },
  input: (rows): NdjsonInput => ({ format: 'ndjson', bytes: rows }),
};

export const NDJSON: Format = {
  hasHeader: false,
  open: (input) => new NdjsonRows(input as NdjsonInput),
  head: (bytes, isAll) => (isAll || bytes.includes(LINE_FEED, bytes.indexOf('{')) ? HEAD : undefined),
};

function objectFrom(line: string): RowObject | undefined {
  const value = parsedJson(line);
  return isRowObject(value) ? value : undefined;
}

function parseLines(bytes: Buffer): { objects: RowObject[]; starts: number[]; faults: Fault[]; lines: number } {
  const objects: RowObject[] = [];
  const starts: number[] = [];
  const faults: Fault[] = [];
  let lines = 0;
  const isAllUtf8 = isUtf8(bytes);
  for (let start = 0, end = 0; start < bytes.length; start = end, lines++) {
    end = bytes.indexOf(LINE_FEED, start) + 1;
    const line = bytes.toString('utf8', start, end).trim();
    if (line === '') continue;
    const object = objectFrom(line);
    const row = objects.push(object ?? {}) - 1;
    starts.push(start);
    if (!object) faults.push({ row, value: line, problem: 'is not a JSON object on one line' });
    else if (!isAllUtf8 && !isUtf8(bytes.subarray(start, end))) faults.push({ row, value: line, problem: NOT_UTF8 });
  }
  return { objects, starts, faults, lines };
}

const SAMPLE_BYTES = 1 << 13;
/** A loop is written only if so many lines, and all those of the sample, have one template. */
const FEWEST_ALIKE = 8;
const MOST_TEMPLATE_FIELDS = 200;

/** The field that is all of a column. Undefined if the name could mean several, or one that has others inside it. */
function fieldNamed({ fields }: Stencil, name: string): JsonField | 'absent' | undefined {
  const [first, second] = [...fields.values()].filter((field) => `${fold(field.name)}.`.startsWith(`${fold(name)}.`));
  if (!first) return 'absent';
  return !second && first.name === name && first.spans.length > 0 ? first : undefined;
}

interface Filled {
  readonly sample: Stencil;
  readonly starts: Int32Array;
  /** By their kinds and names. */
  readonly columns: Map<string, FieldColumn>;
}

/** Reads the wanted columns in one generated loop, if all the lines are like the first. */
function fillAlike(bytes: Buffer, context: Wanted): Filled | undefined {
  const { wanted = [] } = context;
  const head = bytes.subarray(0, bytes.lastIndexOf(LINE_FEED, SAMPLE_BYTES) + 1);
  const sample = wanted.length > 0 ? Stencil.of(head) : undefined;
  if (sample?.examples.length !== 1 || sample.rows < FEWEST_ALIKE || sample.lines > sample.rows) return undefined;
  const fields = [...sample.fields.values()].toSorted((a, b) => a.spans[0] - b.spans[0]);
  if (fields.length > MOST_TEMPLATE_FIELDS || fields.some((field) => fieldNamed(sample, field.name) !== field))
    return undefined;
  const kinds = fields.map(({ name }) => wanted.find(([column]) => column === name)?.[1]);
  const edges = [0, ...fields.flatMap(({ spans }) => [spans[0], spans[1]]), sample.starts[1]];
  const gaps = [...fields, undefined].map((_, at) => bytes.toString('latin1', edges[2 * at], edges[2 * at + 1]));
  const lengths = (): number[][] =>
    fields.map(({ spans }) => Array.from({ length: sample.rows }, (_, row) => spans[2 * row + 1] - spans[2 * row]));
  const read = readByTemplate(bytes, { gaps, kinds }, lengths, context);
  const keys = fields.flatMap(({ name }, at) => (kinds[at] ? [`${kinds[at]} ${name}`] : []));
  return read && { sample, starts: read.starts, columns: new Map(keys.map((key, slot) => [key, read.columns[slot]])) };
}

/** Reads its columns in a generated loop where it can, else through a stencil, and else from the lines' objects. */
class NdjsonRows extends ColumnRows {
  override readonly lines: number;
  override readonly faults: readonly Fault[];
  readonly #bytes: Buffer;
  readonly #starts: ArrayLike<number>;
  readonly #filled: Filled | undefined;
  #stencil: Stencil | undefined;
  #objects: readonly RowObject[] | undefined;

  constructor(input: NdjsonInput & Wanted) {
    const bytes = bufferFrom(input.bytes);
    const wanted = input.wanted && new Set(input.wanted.map(([name]) => fold(name)));
    const isText = isUtf8(bytes);
    const filled = isText ? fillAlike(bytes, input) : undefined;
    const found =
      filled?.sample ?? ((isText && Stencil.of(bytes, (name) => wanted?.has(fold(name)) ?? true)) || parseLines(bytes));
    const isStencil = found instanceof Stencil;
    const names = columnsOf(isStencil ? examplesOf(found, bytes) : found.objects);
    const length = filled ? filled.starts.length - 1 : isStencil ? found.rows : found.objects.length;
    super(length, names, (name) => this.#columnNamed(name));
    this.lines = filled ? length : found.lines;
    this.faults = isStencil ? [] : found.faults;
    this.#bytes = bytes;
    this.#starts = (filled ?? found).starts;
    this.#filled = filled;
    if (!isStencil) this.#objects = found.objects;
    else if (!filled) this.#stencil = found;
  }

  override numbers(name: string, reading: Reading): Float64Array {
    const column = this.#take(name, 'number') as NumberColumn | undefined;
    return (column && numbersFromJson(this.#bytes, column)) ?? super.numbers(name, reading);
  }

  override dates(name: string, reading: Reading): Float64Array {
    const column = hasOwnMissing(reading) ? undefined : (this.#take(name, 'date') as NumberColumn | undefined);
    return (column && datesFromJson(this.#bytes, column, reading.zone)) ?? super.dates(name, reading);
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
    const { bytes } = excerpt(this.#bytes, this.#starts, indices, this.#filled ? undefined : end);
    return { format: 'ndjson', bytes };
  }

  #columnNamed(name: string): InputColumn {
    const column = this.#take(name, 'text') as TextColumn | undefined;
    if (!column) return columnOf((this.#objects ??= parseLines(this.#bytes).objects), name, this.columns);
    return column.coded;
  }

  /** Undefined if the column has to be read from objects. */
  #take(name: string, kind: Kind): FieldColumn | undefined {
    const filled = this.#filled;
    const ready = filled?.columns.get(`${kind} ${name}`);
    if (filled?.columns.delete(`${kind} ${name}`)) return ready;
    const isAbsent = filled && fieldNamed(filled.sample, name) === 'absent';
    if (filled && !isAbsent) this.#stencil ??= Stencil.of(this.#bytes);
    const field = isAbsent ? 'absent' : this.#stencil && fieldNamed(this.#stencil, name);
    if (!field) return undefined;
    const spans = field === 'absent' ? new Int32Array(2 * this.length) : field.spans;
    const [column] = columnsFor([kind], this.length, this.#bytes, JSON_TEXT);
    for (let row = 0; row < this.length; row++) column.put(row, spans[2 * row], spans[2 * row + 1]);
    column.finish(this.length);
    return column;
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
    if (!parents.has(name) || spans.length === 0) return [];
    const row = starts.subarray(0, rows).findIndex((_, at) => isPlain(spans[2 * at]));
    return row < 0 ? [] : [objectAt(bytes, starts[row])];
  });
  return [...examples, ...shown];
}
