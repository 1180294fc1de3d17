/** Rows and columns that a program hands over. */
import { isNumberArray, type Codes, type NumberArray } from '../../protocol/columns/arrays.ts';
import { compactCoded, type Value } from '../../protocol/columns/columns.ts';
import { UsageError, quoted } from '../../protocol/errors.ts';
import { columnFrom, valueFrom, type ColumnsInput, type InputColumn } from '../../protocol/formats/memory/columnar.ts';
import { copyOf, isRowObject, type RowObject } from '../../protocol/formats/memory/objects.ts';
import { transposed } from '../../protocol/formats/memory/transposition.ts';
import { Parcel } from '../../workers/parcel.ts';
import type { Delivery, SourceContext, Origin } from '../contract/delivery.ts';

/** Numbers; any values; dictionary codes with their values; or dates as milliseconds since 1970. */
export type ColumnData =
  | NumberArray
  | BigInt64Array
  | BigUint64Array
  | readonly unknown[]
  | { readonly codes: NumberArray; readonly values: readonly Value[] }
  | { readonly dates: Float64Array };

/** Columns of one length. Those in a `SharedArrayBuffer` are read where they lie, so must not change until the query ends. */
export type Columns = Readonly<Record<string, ColumnData>>;

/** One row, many rows, or columns. */
export type Data = object | readonly object[] | Columns;

/** Columns need no parsing, so they go in large batches: each costs something for every cell that it touches. */
const COLUMN_BATCH_ROWS = 2 ** 19;
const OBJECT_BATCH_ROWS = 2 ** 15;

function arrayOf(column: unknown): ArrayLike<unknown> | undefined {
  if (Array.isArray(column) || (ArrayBuffer.isView(column) && 'length' in column)) return column as ArrayLike<unknown>;
  if (!isRowObject(column)) return undefined;
  if (column.dates instanceof Float64Array) return column.dates;
  return isNumberArray(column.codes) && Array.isArray(column.values) ? column.codes : undefined;
}

export function isColumns(data: object): data is Columns {
  for (const name in data) if (!arrayOf((data as RowObject)[name])) return false;
  return !Array.isArray(data) && Object.keys(data).length > 0;
}

function isCodes(array: NumberArray): array is Codes {
  return array instanceof Int32Array || array instanceof Uint16Array || array instanceof Uint8Array;
}

function sliceColumn(column: ColumnData, start: number, end: number): InputColumn {
  if (isNumberArray(column)) return column.subarray(start, end);
  if ('dates' in column) return { dates: column.dates.subarray(start, end) };
  if (!('codes' in column)) return columnFrom(end - start, (row) => column[start + row]);
  const codes = column.codes.subarray(start, end);
  const coded = { codes: isCodes(codes) ? codes : Int32Array.from(codes), values: column.values };
  // A large dictionary is not sent again with every batch.
  const isSparse =
    coded.values.length > Math.max(1024, codes.length / 8) &&
    codes.every((code) => code >= 0 && code < coded.values.length);
  const { codes: sent, values } = isSparse ? compactCoded(coded) : coded;
  return { codes: sent, values: values.map(valueFrom) };
}

const isShared = (column: ColumnData): boolean =>
  (arrayOf(column) as Partial<ArrayBufferView>).buffer instanceof SharedArrayBuffer;

/** Turns what one program hands over, in any number of pieces, into batches. */
export class MemorySource {
  readonly #origin: Origin = { name: 'input', unit: 'row', firstLine: 1 };
  readonly #context: SourceContext;
  /** Single rows wait here for others, until `flush`. */
  #gathered: RowObject[] = [];

  constructor(context: SourceContext) {
    this.#context = context;
  }

  /** Keeps a copy of a single row, or of a few, for a later batch. False for what should go by itself. */
  gather(data: Data): boolean {
    if (Array.isArray(data) ? data.length > 256 : isRowObject(data) && isColumns(data)) return false;
    if (Array.isArray(data)) this.#gathered.push(...checkRows(data).map((row) => copyOf(row)));
    else this.#gathered.push(copyOf(checkRows([data])[0]));
    return true;
  }

  get isFull(): boolean {
    return this.#gathered.length >= (this.#context.options.batchRows ?? OBJECT_BATCH_ROWS);
  }

  flush(): Iterable<Delivery> | undefined {
    const rows = this.#gathered;
    this.#gathered = [];
    return rows.length > 0 ? this.deliver(rows) : undefined;
  }

  /** `isAll` says that nothing else will be handed over. */
  deliver(data: Data, isAll = false): Iterable<Delivery> {
    return Array.isArray(data) ? this.#rows(data, isAll) : this.#columns(data as Columns);
  }

  *#rows(all: readonly unknown[], isAll: boolean): Generator<Delivery> {
    const size = this.#context.options.batchRows ?? OBJECT_BATCH_ROWS;
    const inputFrom = (start: number, end: number): ColumnsInput =>
      transposed(checkRows(all.slice(start, end)), (name) => this.#context.wants(name));
    for (let start = 0; start < all.length; start += size) {
      const input = inputFrom(start, start + size);
      const hasMore = start === 0 && size < Math.min(all.length, OBJECT_BATCH_ROWS);
      const sampled = hasMore ? inputFrom(0, OBJECT_BATCH_ROWS) : input;
      const sample = { input: sampled, hasAllColumns: isAll && sampled.length === all.length };
      yield { parcel: Parcel.of(input), origin: this.#origin, bytes: 0, sample };
    }
  }

  *#columns(data: Columns): Generator<Delivery> {
    const lengths = new Map(Object.entries(data).map(([name, column]) => [arrayOf(column)?.length ?? 0, name]));
    if (lengths.size > 1) {
      const each = [...lengths].map(([length, name]) => `${name} has ${length}`);
      throw new UsageError(`The columns differ in length: ${each.join(', ')}.`);
    }
    const [length] = lengths.keys();
    const inputFrom = (start: number, end: number): ColumnsInput => {
      const names = Object.keys(data).filter((name) => this.#context.wants(name));
      const columns = names.map((name) => sliceColumn(data[name], start, end));
      return { format: 'columns', length: end - start, names, columns };
    };
    const isInPlace = Object.values(data).every(isShared);
    const { batchRows, state } = this.#context.options;
    // Columns that are not copied can go in larger batches yet, until the end. A checkpoint counts batches of the usual size.
    // Codes are checked a word at a time, so every batch has to start at one.
    const sizeAt = (start: number): number =>
      batchRows ??
      (isInPlace && state === undefined && this.#context.prefersLargeBatches
        ? Math.max(COLUMN_BATCH_ROWS, Math.min(4 * COLUMN_BATCH_ROWS, ((length - start) >> 8) << 6))
        : COLUMN_BATCH_ROWS);
    const sample = { input: inputFrom(0, Math.min(length, 100)), hasAllColumns: true };
    for (let start = 0, end; start < length; start = end) {
      const input = inputFrom(start, (end = Math.min(start + sizeAt(start), length)));
      const parcel = isInPlace ? Parcel.inPlace(input) : Parcel.copyOf(input);
      yield { parcel, origin: this.#origin, bytes: 0, sample };
    }
  }
}

function checkRows(rows: readonly unknown[]): readonly RowObject[] {
  for (const row of rows)
    if (!isRowObject(row))
      throw new UsageError(`A row must be an object such as { time: 1, value: 2 }, not ${quoted(row)}.`);
  return rows as RowObject[];
}
