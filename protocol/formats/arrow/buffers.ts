/** The usual columns of Arrow, from their buffers to ours, with no object for each value. */
import { DateUnit, Precision, Type, type Field } from '@uwdata/flechette';
import { isNumberArray } from '../../columns/arrays.ts';
import type { Coded, Value } from '../../columns/columns.ts';
import { ValueTable } from '../../columns/value-table.ts';
import { DAY, type Zone } from '../../time/zone.ts';
import { valueFrom, type InputColumn } from '../memory/columnar.ts';
import { doublesFromFloat32 } from '../values/floats.ts';
import { viewOf } from '../values/lanes.ts';
import { datesFromLongs, numbersFromLongs } from '../values/longs.ts';
import { bufferFrom } from '../values/rows.ts';
import { textFromUtf8 } from '../values/typed-values.ts';
import { TICKS, dictionaryOf, type Batch } from './values.ts';

/** The first `length` rows. Undefined if the column is of a rarer kind, or has a long that no double holds. */
export function columnFromBuffers(field: Field, batch: Batch, length: number, zone: Zone): InputColumn | undefined {
  const { type } = field;
  const values: unknown = batch.values;
  const datesOf = (ticks: number): Float64Array =>
    withNulls(datesFromLongs(values as BigInt64Array, ticks, new Float64Array(length)), batch);
  switch (type.typeId) {
    case Type.Utf8:
    case Type.LargeUtf8:
      return textsOf(batch, length);
    case Type.Int:
      return field.metadata?.get('ARROW:extension:name') === 'arrow.bool8' ? undefined : numbersOf(batch, length);
    case Type.Float:
      return type.precision === Precision.HALF ? undefined : numbersOf(batch, length);
    case Type.Timestamp:
      return { dates: datesOf(TICKS[type.unit]), kind: type.timezone ? 'timestamp' : 'local' };
    case Type.Date: {
      if (type.unit !== DateUnit.DAY) return { dates: datesOf(1), kind: 'day' };
      const dates = new Float64Array((values as Int32Array).subarray(0, length)).map((days) => days * DAY);
      return { dates: withNulls(dates, batch), kind: 'day' };
    }
    case Type.Dictionary: {
      if (!isNumberArray(values) || 'children' in type.dictionary) return undefined;
      const known = dictionaryOf(field, batch, zone).map(valueFrom);
      const codes = new Int32Array(values.subarray(0, length));
      return { codes: withNulls(codes, batch, known.push(null) - 1), values: known };
    }
    default:
      return undefined;
  }
}

function numbersOf(batch: Batch, length: number): InputColumn | undefined {
  const values: unknown = batch.values;
  if (isNumberArray(values)) {
    const numbers = values.subarray(0, length);
    if (batch.nullCount === 0) return numbers;
    const doubles = numbers instanceof Float32Array ? doublesFromFloat32(numbers) : new Float64Array(numbers);
    return withNulls(doubles, batch);
  }
  const numbers = new Float64Array(length);
  const isExact = values instanceof BigInt64Array && numbersFromLongs(values, numbers);
  return isExact ? withNulls(numbers, batch) : undefined;
}

function textsOf(batch: Batch, length: number): Coded {
  const bytes = bufferFrom(batch.values as Uint8Array);
  const offsets = batch.offsets as Int32Array | BigInt64Array;
  // A batch is under a gigabyte, so a long offset is all in its first word.
  const stride = offsets.BYTES_PER_ELEMENT / 4;
  const words = new Int32Array(offsets.buffer, offsets.byteOffset, stride * offsets.length);
  const [table, view, codes] = [new ValueTable(), viewOf(bytes), new Int32Array(length)];
  const values: Value[] = [];
  for (let row = 0; row < length; row++) {
    const [start, end] = [words[stride * row], words[stride * (row + 1)]];
    if ((codes[row] = table.codeOfBytes(view, start, end, true)) === values.length)
      values.push(textFromUtf8(bytes, start, end));
  }
  return { codes: withNulls(codes, batch, values.push(null) - 1), values };
}

function withNulls<A extends Float64Array | Int32Array>(cells: A, { nullCount, validity }: Batch, empty = NaN): A {
  if (nullCount === 0 || !validity) return cells;
  for (let row = 0; row < cells.length; row++) if (((validity[row >> 3] >> (row & 7)) & 1) === 0) cells[row] = empty;
  return cells;
}
