/**
 * The usual columns of Parquet, from their pages to typed arrays. hyparquet would make an object of every date, long and
 * text, and look each row up in its dictionary, which takes ten times as long.
 */
import type { ColumnMetaData, SchemaElement, SchemaTree } from 'hyparquet';
import { isNumberArray, type Value } from '../columns.ts';
import { DAY } from '../time/zone.ts';
import type { InputColumn } from './columnar.ts';
import { divideLongs } from './longs.ts';
import { pagesOf } from './parquet-pages.ts';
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
  // Text is held as codes, and the first of those is for null.
  const values: Value[] = [null];
  const decode = (stored: ArrayLike<unknown>, into: Float64Array | Int32Array): boolean => {
    if (unit) return decodeNumbers(stored, unit, into as Float64Array);
    for (let at = 0; at < into.length; at++)
      into[at] = values.push(bufferFrom(stored[at] as Uint8Array).toString()) - 1;
    return true;
  };
  const Cells = unit ? Float64Array : Int32Array;
  const cells = new Cells(length);
  let dictionary = new Cells(0);
  let row = 0;
  for (const { kind, rows, count, stored, levels } of pagesOf(bytes, chunk, [root, column], length)) {
    if (kind === 'dictionary') {
      if (!decode(stored, (dictionary = new Cells(count)))) return undefined;
      continue;
    }
    const page = cells.subarray(row, (row += rows));
    if (kind === 'codes') lookUp(stored as Int32Array, dictionary, page.subarray(0, count));
    else if (!decode(stored, page.subarray(0, count))) return undefined;
    if (count < rows) spread(page, count, levels, unit ? NaN : 0);
  }
  if (row < length) throw new RangeError(`column ${element.name} has ${row} of ${length} values`);
  if (cells instanceof Int32Array) return { codes: cells, values };
  return unit?.isDate ? { dates: cells } : cells;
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

function lookUp(codes: Int32Array, dictionary: Float64Array | Int32Array, into: Float64Array | Int32Array): void {
  for (let at = 0; at < into.length; at++) {
    if (!(codes[at] >>> 0 < dictionary.length)) throw new RangeError('a code is not in its dictionary');
    into[at] = dictionary[codes[at]];
  }
}

/** Moves the first `present` cells to the rows that are not null. */
function spread(cells: Float64Array | Int32Array, present: number, levels: Int32Array, empty: number): void {
  for (let row = cells.length - 1, from = present; row >= 0; row--) cells[row] = levels[row] ? cells[--from] : empty;
}
