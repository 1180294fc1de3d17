/** The usual columns of Arrow, from their buffers to ours, with no object for each value. */
import { Precision, Type, type Batch } from '@uwdata/flechette';
import { isNumberArray, type Coded, type Value } from '../columns.ts';
import type { InputColumn } from './columnar.ts';
import { divideLongs } from './longs.ts';
import { bufferFrom } from './rows.ts';
import { SpanTable } from './span-table.ts';

/** By Arrow's number for a unit of time, from milliseconds on. */
const TICKS_A_MILLISECOND = [undefined, 1, 1e3, 1e6];

/** The first `length` rows. Undefined if the column is of a rarer kind, or has a long that no double holds. */
export function columnFromBuffers(batch: Batch<unknown>, length: number): InputColumn | undefined {
  const { type } = batch;
  if (type.typeId === Type.Utf8 || type.typeId === Type.LargeUtf8) return textsOf(batch, length);
  if (type.typeId === Type.Int || (type.typeId === Type.Float && type.precision !== Precision.HALF))
    return numbersOf(batch, 1, length);
  const ticks = type.typeId === Type.Timestamp && TICKS_A_MILLISECOND[type.unit];
  const dates = ticks ? numbersOf(batch, ticks, length) : undefined;
  return dates instanceof Float64Array ? { dates } : undefined;
}

function numbersOf(batch: Batch<unknown>, divisor: number, length: number): InputColumn | undefined {
  const values: unknown = batch.values;
  if (isNumberArray(values)) {
    const numbers = values.subarray(0, length);
    return batch.nullCount === 0 ? numbers : withNulls(new Float64Array(numbers), batch, NaN);
  }
  const numbers = new Float64Array(length);
  const isExact = values instanceof BigInt64Array && divideLongs(values, divisor, true, numbers);
  return isExact ? withNulls(numbers, batch, NaN) : undefined;
}

function textsOf(batch: Batch<unknown>, length: number): Coded {
  const bytes = bufferFrom(batch.values as Uint8Array);
  const offsets = batch.offsets as Int32Array | BigInt64Array;
  // A batch is under a gigabyte, so a long offset is all in its first word.
  const stride = offsets.BYTES_PER_ELEMENT / 4;
  const words = new Int32Array(offsets.buffer, offsets.byteOffset, stride * offsets.length);
  const table = new SpanTable(bytes);
  const codes = new Int32Array(length);
  for (let row = 0; row < length; row++) codes[row] = table.codeOf(words[stride * row], words[stride * (row + 1)]);
  const values: Value[] = [];
  for (let code = 0; code < table.size; code++)
    values.push(bytes.toString('utf8', table.startOf(code), table.endOf(code)));
  return { codes: withNulls(codes, batch, values.push(null) - 1), values };
}

function withNulls<A extends Float64Array | Int32Array>(
  cells: A,
  { nullCount, validity }: Batch<unknown>,
  empty: number,
): A {
  if (nullCount === 0 || !validity) return cells;
  for (let row = 0; row < cells.length; row++) if (((validity[row >> 3] >> (row & 7)) & 1) === 0) cells[row] = empty;
  return cells;
}
