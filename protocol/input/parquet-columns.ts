/**
 * The usual columns of Parquet, from their pages to typed arrays. hyparquet would make an object of every date, long and
 * text, and look each row up in its dictionary, which takes ten times as long.
 */
import type { ColumnMetaData, SchemaElement, SchemaTree } from 'hyparquet';
import { isNumberArray, type Coded, type Value } from '../columns.ts';
import { DAY } from '../time/zone.ts';
import type { InputColumn } from './columnar.ts';
import { divideLongs } from './longs.ts';
import { pagesOf, type Page } from './parquet-pages.ts';
import { bufferFrom } from './rows.ts';

/** What a stored number is multiplied or divided by. */
type Unit = { readonly isDate?: true; readonly times?: number; readonly over?: number; readonly ticks?: number };

const TICKS_A_MILLISECOND: Record<string, number> = { MILLIS: 1, MICROS: 1e3, NANOS: 1e6 };

function unitOf({ type = 'BOOLEAN', converted_type: old, logical_type: kind, scale }: SchemaElement): Unit | undefined {
  if (!['INT32', 'INT64', 'FLOAT', 'DOUBLE'].includes(type)) return undefined;
  if (old === 'DATE') return { isDate: true, times: DAY };
  if (old === 'DECIMAL') return { over: 10 ** (scale ?? 0) };
  const precision = /^TIMESTAMP_(.*)/.exec(old ?? '')?.[1] ?? (kind?.type === 'TIMESTAMP' && kind.unit);
  if (precision) return { isDate: true, ticks: TICKS_A_MILLISECOND[precision] };
  const isSigned = (!old || old.startsWith('INT_')) && (!kind || (kind.type === 'INTEGER' && kind.isSigned));
  return isSigned ? {} : undefined;
}

const isText = ({ type, converted_type: old = 'UTF8', logical_type: kind }: SchemaElement): boolean =>
  type === 'BYTE_ARRAY' && old === 'UTF8' && (kind?.type ?? 'STRING') === 'STRING';

/** The first `length` rows of a column of `root`. Undefined if it is of a rarer kind, or has a long that no double holds. */
export function columnFromPages(
  bytes: Uint8Array,
  chunk: ColumnMetaData,
  [root, column]: readonly [SchemaTree, SchemaTree],
  length: number,
): InputColumn | undefined {
  const { element } = column;
  const unit = unitOf(element);
  if (column.children.length > 0 || element.repetition_type === 'REPEATED' || !(unit ?? isText(element)))
    return undefined;
  const pages = pagesOf(bytes, chunk, [root, column], length);
  if (!unit) return textsOf(pages, length);
  const numbers = numbersOf(pages, unit, length);
  return numbers && unit.isDate ? { dates: numbers } : numbers;
}

function numbersOf(pages: Iterable<Page>, unit: Unit, length: number): Float64Array | undefined {
  const numbers = new Float64Array(length);
  let dictionary = new Float64Array(0);
  for (const { kind, first, rows, count, stored, levels } of pages) {
    const into =
      kind === 'dictionary' ? (dictionary = new Float64Array(count)) : numbers.subarray(first, first + count);
    if (kind === 'codes') lookUp(stored as Int32Array, dictionary, into);
    else if (!decodeNumbers(stored, unit, into)) return undefined;
    if (count < rows) spread(numbers.subarray(first, first + rows), count, levels, NaN);
  }
  return numbers;
}

/** The dictionary comes before any other page, so its codes stay as they are. */
function textsOf(pages: Iterable<Page>, length: number): Coded {
  const codes = new Int32Array(length);
  const values: Value[] = [];
  for (const { kind, first, rows, count, stored, levels } of pages) {
    if (kind === 'codes') codes.set((stored as Int32Array).subarray(0, count), first);
    for (let at = 0; kind !== 'codes' && at < count; at++) {
      if (kind === 'values') codes[first + at] = values.length;
      values.push(bufferFrom(stored[at] as Uint8Array).toString());
    }
    if (count < rows) spread(codes.subarray(first, first + rows), count, levels, values.push(null) - 1);
  }
  return { codes, values };
}

function decodeNumbers(
  stored: ArrayLike<unknown>,
  { times = 1, over = 1, ticks = 1 }: Unit,
  into: Float64Array,
): boolean {
  if (isNumberArray(stored)) into.set(stored.subarray(0, into.length));
  else if (into.length > 0 && !divideLongs(stored as BigInt64Array, ticks, false, into)) return false;
  if (times !== over) for (let at = 0; at < into.length; at++) into[at] = (into[at] * times) / over;
  return true;
}

function lookUp(codes: Int32Array, dictionary: Float64Array, into: Float64Array): void {
  for (let at = 0; at < into.length; at++) {
    if (!(codes[at] >>> 0 < dictionary.length)) throw new RangeError('a code is not in its dictionary');
    into[at] = dictionary[codes[at]];
  }
}

/** Moves the first `present` cells to the rows that are not null. */
function spread(cells: Float64Array | Int32Array, present: number, levels: Int32Array, empty: number): void {
  for (let row = cells.length - 1, from = present; row >= 0; row--) cells[row] = levels[row] ? cells[--from] : empty;
}
