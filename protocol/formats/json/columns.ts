/** Columns straight from the bytes of JSON values. `spans` has each row's start and end, both 0 if it has no value. */
import type { Coded, Value } from '../../columns/columns.ts';
import type { Zone } from '../../time/zone.ts';
import { valueFrom } from '../memory/columnar.ts';
import { IsoReader, numberFromBytes } from '../values/bytes.ts';
import { SpanTable } from '../values/span-table.ts';
import { parsedJson } from './values.ts';

const [QUOTE, MINUS, POINT] = [34, 45, 46];

/** Absent, null or NaN. */
export const isNull = (bytes: Buffer, start: number): boolean => start === 0 || (bytes[start] | 32) === 110;

/** Undefined unless all are numbers or null. */
export function numbersFromJson(bytes: Buffer, spans: Int32Array, length: number): Float64Array | undefined {
  const numbers = new Float64Array(length);
  for (let row = 0; row < length; row++) {
    const start = spans[2 * row];
    const end = spans[2 * row + 1];
    const number = (numbers[row] = numberFromBytes(bytes, start, end, POINT));
    if (!Number.isNaN(number) || isNull(bytes, start)) continue;
    if (bytes[start] !== MINUS && (bytes[start] - 48) >>> 0 > 9) return undefined;
    if (!Number.isFinite((numbers[row] = Number(bytes.toString('latin1', start, end))))) return undefined;
  }
  return numbers;
}

/** Undefined unless all are in ISO 8601 or null. */
export function datesFromJson(bytes: Buffer, spans: Int32Array, length: number, zone: Zone): Float64Array | undefined {
  const dates = new Float64Array(length);
  const iso = new IsoReader(zone);
  for (let row = 0; row < length; row++) {
    const start = spans[2 * row];
    dates[row] = bytes[start] === QUOTE ? iso.date(bytes, start + 1, spans[2 * row + 1] - 1) : NaN;
    if (Number.isNaN(dates[row]) && !isNull(bytes, start)) return undefined;
  }
  return dates;
}

export function codedFromJson(bytes: Buffer, spans: Int32Array, length: number): Coded {
  const table = new SpanTable(bytes);
  const codes = new Int32Array(length);
  for (let row = 0; row < length; row++) codes[row] = table.codeOf(spans[2 * row], spans[2 * row + 1]);
  const valueOf = (start: number, end: number): Value => {
    if (isNull(bytes, start)) return null;
    const text = bytes.toString('utf8', start, end);
    return bytes[start] === QUOTE && !text.includes('\\') ? text.slice(1, -1) : valueFrom(parsedJson(text));
  };
  const values: Value[] = [];
  for (let code = 0; code < table.size; code++) values.push(valueOf(table.startOf(code), table.endOf(code)));
  return { codes, values };
}
