/**
 * The values of Arrow's and Parquet's rarer types. Those that are no numbers become text, spelled as DuckDB writes them
 * in CSV, so that a row is the same in every format.
 */
import { isUtf8 } from 'node:buffer';
import type { Value } from '../../columns/columns.ts';
import { longDigits } from '../../columns/digits.ts';
import { textFromDate, textFromWall } from '../../time/dates.ts';
import { DAY, LAST_DATE, type Zone } from '../../time/zone.ts';
import { bufferFrom } from './rows.ts';

/** `timestamp` is an instant, `local` a time on the wall clock of the query's zone, and `day` a local midnight. */
export type DateKind = 'timestamp' | 'local' | 'day';

export const TICKS_A_MILLISECOND = { SECONDS: 1e-3, MILLIS: 1, MICROS: 1e3, NANOS: 1e6 } as const;

/** A date of a typed column. A local time that is not one instant in the zone is shown without an offset. */
export function textFromTypedDate(date: number, kind: DateKind, zone: Zone): string {
  if (!(Math.abs(date) < LAST_DATE - DAY)) return date < 0 ? '-infinity' : 'infinity';
  if (kind === 'day') return textFromWall(date).split('T')[0];
  const instant = kind === 'local' ? zone.read(date) : date;
  return Number.isNaN(instant) ? textFromWall(date) : textFromDate(instant, zone);
}

export function valueFromDecimal(unscaled: bigint, scale: number): Value {
  const digits =
    String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0') + '0'.repeat(Math.max(0, -scale));
  const point = digits.length - Math.max(0, scale);
  const text = `${unscaled < 0n ? '-' : ''}${digits.slice(0, point)}.${digits.slice(point)}`;
  return longDigits(text, true) ?? Number(text);
}

const escaped = (character: string): string =>
  `\\x${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;

/** Plain UTF-8 is its text, as some writers mark no text as such. Other bytes get escapes, so that no two become one. */
export function textFromBinary(bytes: Uint8Array): string {
  const text = bufferFrom(bytes).toString();
  if (isUtf8(bytes) && !/[\p{Cc}\\]/u.test(text)) return text;
  return bufferFrom(bytes)
    .toString('latin1')
    .replaceAll(/[^ -~]|["'\\]/g, escaped);
}

/** For bytes that are marked as text, and may yet not be. */
export function textFromUtf8(bytes: Buffer, start = 0, end = bytes.length): string {
  const text = bytes.toString('utf8', start, end);
  const isBroken = text.includes('\ufffd') && !isUtf8(bytes.subarray(start, end));
  return isBroken ? textFromBinary(bytes.subarray(start, end)) : text;
}

export function textFromUuid(bytes: Uint8Array): string {
  return bufferFrom(bytes)
    .toString('hex')
    .replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

/** A time of day or a duration, as in 26:30:00.25, from a count of so many ticks to the millisecond. */
export function textFromClock(ticks: bigint, ticksAMillisecond: number): string {
  const microseconds = ((ticks < 0n ? -ticks : ticks) * 1_000_000n) / BigInt(ticksAMillisecond * 1000);
  const seconds = microseconds / 1_000_000n;
  const clock = [seconds / 3600n, (seconds / 60n) % 60n, seconds % 60n].map((part) => String(part).padStart(2, '0'));
  const fraction = `.${String(microseconds % 1_000_000n).padStart(6, '0')}`.replace(/\.?0*$/, '');
  return `${ticks < 0n ? '-' : ''}${clock.join(':')}${fraction}`;
}

/** As in 1 year 2 days 03:00:00. */
export function textFromInterval(months: number, days: number, ticks = 0n, ticksAMillisecond = 1): string {
  const parts = Object.entries({ year: Math.trunc(months / 12), month: months % 12, day: days })
    .filter(([, count]) => count !== 0)
    .map(([unit, count]) => `${count} ${unit}${Math.abs(count) === 1 ? '' : 's'}`);
  return [...parts, ...(ticks !== 0n || parts.length === 0 ? [textFromClock(ticks, ticksAMillisecond)] : [])].join(' ');
}
