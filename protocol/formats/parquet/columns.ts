/**
 * The usual columns of Parquet, from their pages to typed arrays. hyparquet would make an object of every date, long and
 * text, and look each row up in its dictionary, which takes ten times as long.
 */
import type { ColumnMetaData, SchemaTree } from 'hyparquet';
import { allocate } from '../../columns/arena.ts';
import { isNumberArray } from '../../columns/arrays.ts';
import { PackedCoded, type Coded, type Value } from '../../columns/columns.ts';
import { PackedValues } from '../../columns/packed-values.ts';
import { EXACT_DIGITS } from '../../columns/digits.ts';
import { DAY } from '../../time/zone.ts';
import type { InputColumn } from '../memory/columnar.ts';
import { doublesFromFloat32 } from '../values/floats.ts';
import { datesFromLongs, numbersFromLongs } from '../values/longs.ts';
import { bufferFrom } from '../values/rows.ts';
import { textFromUtf8 } from '../values/typed-values.ts';
import { pagesOf, type Page } from './pages.ts';
import { meaningOf, type Meaning } from './values.ts';

const NUMBER_TYPES = new Set(['INT32', 'INT64', 'FLOAT', 'DOUBLE']);
const NUMBER_MEANINGS = new Set(['', 'INTEGER', 'DECIMAL', 'DATE', 'TIMESTAMP']);

/** The first `length` rows of a column of `root`. Undefined if it is of a rarer kind, or has a long that no double holds. */
export function columnFromPages(
  bytes: Uint8Array,
  chunk: ColumnMetaData,
  [root, column]: readonly [SchemaTree, SchemaTree],
  length: number,
): InputColumn | undefined {
  const { element } = column;
  const meaning = meaningOf(element);
  const isText = meaning.name === 'STRING';
  const isNumber = NUMBER_TYPES.has(element.type ?? '') && NUMBER_MEANINGS.has(meaning.name);
  if (column.children.length > 0 || element.repetition_type === 'REPEATED' || !(isNumber || isText)) return undefined;
  const pages = pagesOf(bytes, chunk, [root, column], length);
  if (isText) return textsOf(pages, length);
  const numbers = numbersOf(pages, meaning, length);
  return numbers && meaning.dateKind ? { dates: numbers, kind: meaning.dateKind } : numbers;
}

function numbersOf(pages: Iterable<Page>, meaning: Meaning, length: number): Float64Array | undefined {
  const numbers = allocate(Float64Array, length);
  let dictionary = new Float64Array(0);
  for (const { kind, first, rows, count, stored, levels } of pages) {
    const into =
      kind === 'dictionary' ? (dictionary = new Float64Array(count)) : numbers.subarray(first, first + count);
    if (kind === 'codes') lookUp(stored as Int32Array, dictionary, into);
    else if (!decodeNumbers(stored, meaning, into)) return undefined;
    if (count < rows) spread(numbers.subarray(first, first + rows), count, levels, NaN);
  }
  return numbers;
}

/** The dictionary comes before any other page, so its codes stay as they are. */
function textsOf(pages: Iterable<Page>, length: number): Coded {
  const codes = allocate(Int32Array, length);
  const values: Value[] = [];
  for (const { kind, first, rows, count, stored, levels } of pages) {
    if (kind === 'codes') codes.set((stored as Int32Array).subarray(0, count), first);
    for (let at = 0; kind !== 'codes' && at < count; at++) {
      if (kind === 'values') codes[first + at] = values.length;
      values.push(textFromUtf8(bufferFrom(stored[at] as Uint8Array)));
    }
    if (count < rows) spread(codes.subarray(first, first + rows), count, levels, values.push(null) - 1);
  }
  // A packed column is not checked again, so it is only for values that are distinct, and none of them empty.
  const isPlain = 8 * values.length < length && new Set([...values, '']).size > values.length;
  return isPlain ? new PackedCoded(codes, PackedValues.of(values)) : { codes, values };
}

function decodeNumbers(stored: ArrayLike<unknown>, { name, ticks, scale }: Meaning, into: Float64Array): boolean {
  if (into.length === 0) return true;
  const most = name === 'DECIMAL' && scale > 0 ? 10 ** EXACT_DIGITS : undefined;
  if (stored instanceof Float32Array) doublesFromFloat32(stored, into);
  else if (isNumberArray(stored)) into.set(stored.subarray(0, into.length));
  else if (name === 'TIMESTAMP') datesFromLongs(stored as BigInt64Array, ticks, into);
  else if (!numbersFromLongs(stored as BigInt64Array, into, most)) return false;
  const [times, over] = [name === 'DATE' ? DAY : 1, name === 'DECIMAL' ? 10 ** scale : 1];
  if (times !== over) for (let at = 0; at < into.length; at++) into[at] = (into[at] * times) / over;
  return true;
}

function lookUp(codes: Int32Array, dictionary: Float64Array, into: Float64Array): void {
  for (let at = 0; at < into.length; at++) into[at] = dictionary[codes[at]];
}

/** Moves the first `present` cells to the rows that are not null. */
function spread(cells: Float64Array | Int32Array, present: number, levels: Int32Array, empty: number): void {
  for (let row = cells.length - 1, from = present; row >= 0; row--) cells[row] = levels[row] ? cells[--from] : empty;
}
