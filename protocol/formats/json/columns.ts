/** Columns from the bytes of JSON values. A row that has no value has both its start and its end at 0. */
import type { Value } from '../../columns/columns.ts';
import type { Zone } from '../../time/zone.ts';
import { valueFrom } from '../memory/columnar.ts';
import type { NumberColumn } from '../text/columns.ts';
import type { Spelling } from '../text/dictionary.ts';
import { IsoReader, numberFromBytes } from '../values/bytes.ts';
import { parsedJson } from './values.ts';

const [QUOTE, MINUS, POINT, BACKSLASH] = [34, 45, 46, 92];

/** Absent, null or NaN. */
export const isNull = (bytes: Buffer, start: number): boolean => start === 0 || (bytes[start] | 32) === 110;

/** Fills in the rows that are still NaN. Undefined unless each is null, or is a number to `read`. */
function completed(
  bytes: Buffer,
  { values, places }: NumberColumn,
  read: (start: number, end: number) => number,
): Float64Array | undefined {
  for (let row = 0; row < values.length && places.length > 0; row++) {
    if (!Number.isNaN(values[row]) || isNull(bytes, places[2 * row])) continue;
    if (!Number.isFinite((values[row] = read(places[2 * row], places[2 * row + 1])))) return undefined;
  }
  return values;
}

export function numbersFromJson(bytes: Buffer, column: NumberColumn): Float64Array | undefined {
  return completed(bytes, column, (start, end) => {
    const number = numberFromBytes(bytes, start, end, POINT);
    const isRarer = Number.isNaN(number) && (bytes[start] === MINUS || (bytes[start] - 48) >>> 0 <= 9);
    return isRarer ? Number(bytes.toString('latin1', start, end)) : number;
  });
}

/** Only in ISO 8601. */
export function datesFromJson(bytes: Buffer, column: NumberColumn, zone: Zone): Float64Array | undefined {
  const iso = new IsoReader(zone);
  return completed(bytes, column, (start, end) => (bytes[start] === QUOTE ? iso.date(bytes, start + 1, end - 1) : NaN));
}

export const JSON_TEXT: Spelling = {
  escape: BACKSLASH,
  isBareText: false,
  valueOf: (field): Value => (field === '' || field === '""' ? null : valueFrom(parsedJson(field))),
};
