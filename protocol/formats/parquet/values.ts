/**
 * A column of Parquet of any type, one value at a time. hyparquet would round decimals and times, and refuse intervals,
 * so it is given a schema without those marks, and its plain values are converted here.
 */
import type { ParquetParsers, SchemaElement, SchemaTree } from 'hyparquet';
import { parseFloat16 } from 'hyparquet/src/convert.js';
import { isListLike, isMapLike } from 'hyparquet/src/schema.js';
import { DAY, type Zone } from '../../time/zone.ts';
import { parsedJson } from '../json/values.ts';
import { objectFromEntries } from '../memory/packed.ts';
import { doubleFromFloat16, doubleFromFloat32 } from '../values/floats.ts';
import { dateFromLong } from '../values/longs.ts';
import { bufferFrom } from '../values/rows.ts';
import {
  TICKS_A_MILLISECOND,
  textFromBinary,
  textFromClock,
  textFromInterval,
  textFromTypedDate,
  textFromUtf8,
  textFromUuid,
  valueFromDecimal,
  type DateKind,
} from '../values/typed-values.ts';

type Convert = (value: unknown) => unknown;
type Struct = Readonly<Record<string, unknown>>;

/** A leaf's type, from the newer of its two marks or else the older. */
export interface Meaning {
  readonly name: string;
  /** For times and timestamps. */
  readonly ticks: number;
  readonly dateKind?: DateKind | undefined;
  readonly scale: number;
}

export function meaningOf({ converted_type, logical_type: kind, scale = 0 }: SchemaElement): Meaning {
  const old: string = converted_type ?? '';
  const [oldName, oldUnit] = old.split('_');
  const isUnsigned = kind?.type === 'INTEGER' ? !kind.isSigned : oldName === 'UINT';
  const name = isUnsigned ? 'UNSIGNED' : old === 'INTERVAL' ? old : (kind?.type ?? oldName);
  const unit = kind && 'unit' in kind ? kind.unit : oldUnit === 'MICROS' ? oldUnit : 'MILLIS';
  const isLocal = kind?.type === 'TIMESTAMP' && !kind.isAdjustedToUTC;
  return {
    name: name === 'UTF8' ? 'STRING' : name === 'INT' ? 'INTEGER' : name,
    ticks: TICKS_A_MILLISECOND[unit],
    dateKind: name === 'DATE' ? 'day' : name === 'TIMESTAMP' ? (isLocal ? 'local' : 'timestamp') : undefined,
    scale: kind?.type === 'DECIMAL' ? kind.scale : scale,
  };
}

/** hyparquet makes objects of these that need no more work. */
const isLeftToLibrary = ({ element }: SchemaTree): boolean =>
  ['VARIANT', 'GEOMETRY', 'GEOGRAPHY'].includes(element.logical_type?.type ?? '');

/** The schema of a node and all below it, in the file's order, without the marks that `converterOf` looks after. */
export function unmarked(node: SchemaTree, isKept = false): SchemaElement[] {
  const keeps = isKept || isLeftToLibrary(node);
  const element = keeps ? node.element : { ...node.element, converted_type: undefined, logical_type: undefined };
  return [element, ...node.children.flatMap((child) => unmarked(child, keeps))];
}

/** `isListItem` is for the repeated group of a list, which only wraps the item. */
export function converterOf(node: SchemaTree, zone: Zone, isListItem = false): Convert {
  if (isLeftToLibrary(node)) return (value) => value;
  const convert = node.children.length > 0 ? groupConverter(node, zone, isListItem) : leafConverter(node.element, zone);
  if (node.element.repetition_type === 'REPEATED') return (items) => (items as unknown[]).map(convert);
  return (value) => (value === null || value === undefined ? null : convert(value));
}

function groupConverter(node: SchemaTree, zone: Zone, isListItem: boolean): Convert {
  const isList = isListLike(node);
  const fields = node.children.map((child) => [child.element.name, converterOf(child, zone, isList)] as const);
  const entriesOf = (struct: unknown): [string, unknown][] =>
    fields.map(([name, convert]) => [name, convert((struct as Struct)[name])]);
  if (isMapLike(node))
    return (struct) => objectFromEntries((entriesOf(struct)[0][1] as Struct[]).map((entry) => Object.values(entry)));
  if (fields.length === 1 && (isList || isListItem)) return (struct) => entriesOf(struct)[0][1];
  return (struct) => Object.fromEntries(entriesOf(struct));
}

/** For the dates that hyparquet reads all the same: those of 96 bits, and those in a variant. */
export function dateParsers(zone: Zone): Partial<ParquetParsers> {
  const fromMicroseconds = (count: bigint): string =>
    textFromTypedDate(dateFromLong(count, TICKS_A_MILLISECOND.MICROS), 'timestamp', zone);
  return {
    timestampFromMicroseconds: fromMicroseconds,
    timestampFromNanoseconds: (count) => fromMicroseconds(count / 1000n - (count % 1000n < 0n ? 1n : 0n)),
    dateFromDays: (days) => textFromTypedDate(days * DAY, 'day', zone),
  };
}

function leafConverter(element: SchemaElement, zone: Zone): Convert {
  const { name, ticks, dateKind, scale } = meaningOf(element);
  const long = (value: unknown): bigint => (value instanceof Uint8Array ? longFrom(value) : BigInt(value as bigint));
  const ofBytes =
    (convert: (bytes: Buffer) => unknown): Convert =>
    (value) =>
      convert(bufferFrom(value as Uint8Array));
  if (dateKind === 'day') return (days) => textFromTypedDate(Number(days) * DAY, dateKind, zone);
  if (dateKind) return (value) => textFromTypedDate(dateFromLong(long(value), ticks), dateKind, zone);
  switch (name || element.type) {
    case 'FLOAT':
      return (value) => doubleFromFloat32(value as number);
    case 'FLOAT16':
      return ofBytes((bytes) => doubleFromFloat16(parseFloat16(bytes) ?? NaN));
    case 'UNSIGNED':
      return (value) => (typeof value === 'bigint' ? BigInt.asUintN(64, value) : (value as number) >>> 0);
    case 'DECIMAL':
      return (value) => valueFromDecimal(long(value), scale);
    case 'TIME':
      return (value) => textFromClock(long(value), ticks);
    case 'INTERVAL':
      return ofBytes((bytes) =>
        textFromInterval(bytes.readInt32LE(0), bytes.readInt32LE(4), BigInt(bytes.readUInt32LE(8))),
      );
    case 'UUID':
      return ofBytes(textFromUuid);
    case 'JSON':
      return ofBytes((bytes) => parsedJson(bytes.toString()) ?? null);
    case 'STRING':
    case 'ENUM':
      return ofBytes((bytes) => textFromUtf8(bytes));
    default:
      return (value) => (value instanceof Uint8Array ? textFromBinary(value) : value);
  }
}

/** Big-endian, in two's complement. */
function longFrom(bytes: Uint8Array): bigint {
  return BigInt.asIntN(8 * bytes.length, BigInt(`0x0${bufferFrom(bytes).toString('hex')}`));
}
