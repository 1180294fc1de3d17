/** A column of Arrow of any type, one value at a time. Structs and maps become objects, and lists arrays. */
import { DateUnit, IntervalUnit, Precision, Type, type Column, type Field } from '@uwdata/flechette';
import { DAY, type Zone } from '../../time/zone.ts';
import { valueFrom } from '../memory/columnar.ts';
import { objectFromEntries } from '../memory/packed.ts';
import { doubleFromFloat16, doubleFromFloat32 } from '../values/floats.ts';
import { viewOf } from '../values/lanes.ts';
import { dateFromLong } from '../values/longs.ts';
import {
  TICKS_A_MILLISECOND,
  textFromBinary,
  textFromClock,
  textFromInterval,
  textFromTypedDate,
  textFromUuid,
  valueFromDecimal,
} from '../values/typed-values.ts';

/** By Arrow's number for a unit of time. */
export const TICKS = Object.values(TICKS_A_MILLISECOND);

export type Batch = Column<unknown>['data'][number];

/** What flechette's batches have beyond their common type. */
type Nested = Batch & {
  readonly children: readonly Batch[];
  readonly offsets: ArrayLike<number | bigint> | null;
  readonly typeIds: Int8Array;
  readonly dictionary: Column<unknown>;
};

type Reader = (row: number) => unknown;

export function valuesOf(field: Field, batch: Batch, zone: Zone, length = batch.length): unknown[] {
  const read = readerOf(field, batch, zone);
  return Array.from({ length }, (_, row) => read(row));
}

/** The values that the codes of a dictionary's column stand for. */
export function dictionaryOf(field: Field, batch: Batch, zone: Zone): unknown[] {
  const { data, type } = (batch as Nested).dictionary;
  return data.flatMap((part) => valuesOf({ ...field, type }, part, zone));
}

function readerOf(field: Field, batch: Batch, zone: Zone): Reader {
  const read = nestedReader(field, batch as Nested, zone) ?? plainReader(field, batch, zone);
  return batch.nullCount > 0 && batch.validity ? (row) => (batch.isValid(row) ? read(row) : null) : read;
}

function nestedReader(field: Field, batch: Nested, zone: Zone): Reader | undefined {
  const { type } = field;
  if (type.typeId === Type.Dictionary) {
    const values = dictionaryOf(field, batch, zone);
    return (row) => values[Number(batch.values?.[row])];
  }
  if (!('children' in type)) return undefined;
  const readers = type.children.map((child, at) => readerOf(child, batch.children[at], zone));
  const { offsets, sizes, children } = batch;
  const startOf = (row: number): number => ('stride' in type ? row * type.stride : Number(offsets?.[row]));
  const listAt = (row: number): unknown[] => {
    const length = sizes ? Number(sizes[row]) : startOf(row + 1) - startOf(row);
    if (!(startOf(row) + length <= children[0].length)) throw new RangeError('a list points outside its values');
    return Array.from({ length }, (_, at) => readers[0](startOf(row) + at));
  };
  switch (type.typeId) {
    case Type.Struct:
      return (row) => Object.fromEntries(type.children.map(({ name }, at) => [name, readers[at](row)]));
    case Type.Map:
      return (row) => objectFromEntries(listAt(row).map((entry) => Object.values(entry as object) as unknown[]));
    case Type.Union:
      return (row) => readers[type.typeMap[batch.typeIds[row]]](offsets ? startOf(row) : row);
    case Type.RunEndEncoded: {
      const runs = new Int32Array(batch.length);
      for (let run = 0, start = 0; run < children[0].length; run++)
        runs.fill(run, start, (start = Number(readers[0](run))));
      return (row) => readers[1](runs[row]);
    }
    default:
      return listAt;
  }
}

function plainReader({ type, metadata }: Field, batch: Batch, zone: Zone): Reader {
  const number = (row: number): number => batch.value(row) as number;
  const long = (row: number): bigint => BigInt(batch.value(row) as bigint);
  const extension = metadata?.get('ARROW:extension:name');
  switch (type.typeId) {
    case Type.Float:
      if (type.precision === Precision.DOUBLE) return number;
      return (row) => (type.precision === Precision.HALF ? doubleFromFloat16 : doubleFromFloat32)(number(row));
    case Type.Decimal:
      return (row) => valueFromDecimal(long(row), type.scale);
    case Type.Date:
      return (row) =>
        textFromTypedDate(Number(batch.values?.[row]) * (type.unit === DateUnit.DAY ? DAY : 1), 'day', zone);
    case Type.Timestamp:
      return (row) =>
        textFromTypedDate(dateFromLong(long(row), TICKS[type.unit]), type.timezone ? 'timestamp' : 'local', zone);
    case Type.Time:
    case Type.Duration:
      return (row) => textFromClock(long(row), TICKS[type.unit]);
    case Type.Interval:
      return intervalReader(type.unit, batch.values as Uint8Array | Int32Array);
    case Type.Binary:
    case Type.LargeBinary:
    case Type.BinaryView:
    case Type.FixedSizeBinary:
      return (row) => (extension === 'arrow.uuid' ? textFromUuid : textFromBinary)(batch.value(row) as Uint8Array);
    default:
      return extension === 'arrow.bool8' ? (row) => number(row) !== 0 : (row) => valueFrom(batch.value(row));
  }
}

function intervalReader(unit: number, values: Uint8Array | Int32Array): Reader {
  const view = viewOf(values);
  const word = (at: number): number => view.getInt32(at, true);
  if (unit === IntervalUnit.YEAR_MONTH) return (row) => textFromInterval(word(4 * row), 0);
  if (unit === IntervalUnit.DAY_TIME) return (row) => textFromInterval(0, word(8 * row), BigInt(word(8 * row + 4)));
  const long = (at: number): bigint => view.getBigInt64(at, true);
  return (row) => textFromInterval(word(16 * row), word(16 * row + 4), long(16 * row + 8), TICKS_A_MILLISECOND.NANOS);
}
