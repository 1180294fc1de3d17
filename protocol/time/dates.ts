/** Dates in the spellings that leave no doubt. A date is milliseconds since 1970, to the microsecond, and NaN is "not a date". */
import { DAY, HOUR, MINUTE, SECOND, Zone, textFromOffset } from './zone.ts';

export const MICROSECOND = 0.001;

/** The nearest date or duration that is a whole number of microseconds. */
export function toMicroseconds(milliseconds: number): number {
  // Further than this from 1970, a count of microseconds is too large to be rounded in one piece.
  const whole = Math.abs(milliseconds) < 2 ** 42 ? 0 : Math.floor(milliseconds);
  return whole + Math.round((milliseconds - whole) * 1000) / 1000;
}

export function addToDate(date: number, length: number): number {
  const sum = date + length;
  return sum % 1 ? toMicroseconds(sum) : sum;
}

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const DAYS_IN_MONTH = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/** The wall time at the start of a day. `month` counts from 1. */
export function wallFromDay(year: number, month: number, day: number): number {
  const isLeap = month === 2 && year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  if (!(day >= 1 && day <= DAYS_IN_MONTH[month - 1] + +isLeap) || !Number.isInteger(year + day)) return NaN;
  // Years that start in March have their leap day last.
  const years = month <= 2 ? year - 1 : year;
  const dayOfYear = Math.floor((153 * ((month + 9) % 12) + 2) / 5) + day - 1;
  const leapDays = Math.floor(years / 4) - Math.floor(years / 100) + Math.floor(years / 400);
  return (365 * years + leapDays + dayOfYear - 719468) * DAY;
}

export function timeOfDay(hour: number, minute: number, second: number): number {
  const inDay = hour < 24 || (hour === 24 && minute + second === 0);
  if (!(inDay && hour >= 0 && minute >= 0 && minute < 60 && second >= 0 && second < 61)) return NaN;
  // Digits past the microsecond are cut off, so that 23:59:59.9999999 stays in its day.
  return hour * HOUR + minute * MINUTE + Math.floor(second * 1e6 + 1e-4) / SECOND;
}

/** 1 to 12 for an English month's name, whole or cut to three letters or more. */
function monthFromName(name: string): number {
  const lower = name.toLowerCase();
  return (lower.length >= 3 && MONTHS.findIndex((month) => month.startsWith(lower)) + 1) || NaN;
}

function hourFromMeridiem(hour: number, meridiem: string | undefined): number {
  if (meridiem === undefined) return hour;
  return hour >= 1 && hour <= 12 ? (hour % 12) + (/^p/i.test(meridiem) ? 12 : 0) : NaN;
}

export const OFFSET = String.raw`(?:(?:UTC|GMT) ?)?[+-]\d\d(?::?\d\d)?|Z|UTC|GMT`;

/**
 * `clock` is the time of day, and `offset` is text that matches OFFSET. Without an offset, the time is in `zone`, and a day
 * alone is its first instant there. Text says why a time has no one instant in the zone.
 */
export function instantFromWritten(zone: Zone, midnight: number, clock?: number, offset?: string): number | string {
  const wall = midnight + (clock ?? 0);
  if (Number.isNaN(wall)) return NaN;
  if (offset === undefined) {
    const instant = clock === undefined ? zone.instantFrom(wall) : zone.read(wall);
    return Number.isNaN(instant) ? zone.doubtAbout(wall) : instant;
  }
  const [, sign = '+', hours = 0, minutes = 0] = /([+-])(\d\d):?(\d\d)?/.exec(offset) ?? [];
  return wall - (sign === '-' ? -1 : 1) * timeOfDay(+hours, +minutes, 0);
}

/** Two-digit years from here on are in the 1900s, as in POSIX. */
const PIVOT_YEAR = 69;

/** As `instantFromWritten`, for the named groups of a regular expression that a date has matched. */
export function instantFromGroups(groups: Partial<Record<string, string>>, zone: Zone): number | string {
  const { year = 1970, shortYear, name, month = 1, day = 1, hour, minute = 0, second = '0', fraction } = groups;
  const fullYear = shortYear ? +shortYear + (+shortYear < PIVOT_YEAR ? 2000 : 1900) : +year;
  const midnight = wallFromDay(fullYear, name ? monthFromName(name) : +month, +day);
  const seconds = Number(fraction ? `${second}.${fraction}` : second.replace(',', '.'));
  const clock = hour ? timeOfDay(hourFromMeridiem(+hour, groups.meridiem), +minute, seconds) : undefined;
  return instantFromWritten(zone, midnight, clock, groups.offset);
}

const CLOCK = String.raw`(?:(?:T|,? +| at )(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d(?:[.,]\d+)?))? ?(?<meridiem>[ap]\.?m\.?)?)?`;
const SPELLINGS = [
  String.raw`(?<year>\d{4})(?<mark>[-/.])(?<month>\d\d?)\k<mark>(?<day>\d\d?)${CLOCK}`,
  String.raw`(?<year>\d{4})[-/](?<month>\d\d)`,
  String.raw`(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)T(?<hour>\d\d)(?<minute>\d\d)(?<second>\d\d(?:\.\d+)?)?`,
  String.raw`(?:[a-z]{3,9},? )?(?<day>\d\d?)(?:st|nd|rd|th|\.)?[- /](?<name>[a-z]{3,9})\.?,?[- /](?<year>\d{4})${CLOCK}`,
  String.raw`(?:[a-z]{3,9},? )?(?<name>[a-z]{3,9})\.? (?<day>\d\d?)(?:st|nd|rd|th)?,? (?<year>\d{4})${CLOCK}`,
  String.raw`(?<name>[a-z]{3,9})[- ](?<year>\d{4})`,
].map((spelling) => new RegExp(`^${spelling} ?(?<offset>${OFFSET})?$`, 'i'));

/** As `instantFromWritten`, or NaN if the text spells no date. */
export function readDate(text: string, zone: Zone): number | string {
  const tidy = text.trim().replaceAll(/\s+/g, ' ');
  for (const spelling of SPELLINGS) {
    const groups = spelling.exec(tidy)?.groups;
    if (groups) return instantFromGroups(groups, zone);
  }
  return NaN;
}

/** NaN unless the text names one instant. */
export function dateFromText(text: string, zone: Zone): number {
  const date = readDate(text, zone);
  return typeof date === 'number' ? date : NaN;
}

/** True for 03/04/2024 and its like, which only a pattern can read. */
export function isAmbiguousDate(text: string): boolean {
  return /^\s*\d\d?([-/.])(?:\d\d?|[a-z]{3})\1\d\d/i.test(text);
}

/** Why `dateFromText` could not read `text`, and what to do. */
export function dateAdvice(text: string, column: string): string {
  if (!isAmbiguousDate(text)) {
    return `is not a date such as 2024-03-31 or 2024-03-31T14:30:00Z. TIMESTAMP(${column}, 'pattern') reads other forms`;
  }
  const [, mark = '/', year = ''] = /([-/.])(\d+)(?:[ T,]|$)/.exec(text) ?? [];
  const clock = /:\d\d:/.test(text) ? ' HH:mm:ss' : text.includes(':') ? ' HH:mm' : '';
  const call = (...order: string[]): string =>
    `TIMESTAMP(${column}, '${[...order, year.length === 2 ? 'yy' : 'yyyy'].join(mark)}${clock}')`;
  return `does not say which part is the day. Write ${call('dd', 'MM')} or ${call('MM', 'dd')}`;
}

const PAIRS = Array.from({ length: 60 }, (_, number) => String(number).padStart(2, '0'));
/** `toISOString` takes a microsecond, so it is asked once a day. */
let lastDay = { day: NaN, text: '' };

/** A wall time in ISO 8601, without an offset. It has milliseconds or microseconds only if there are any. */
export function textFromWall(wall: number): string {
  const exact = toMicroseconds(wall);
  const whole = Math.floor(exact);
  const day = Math.floor(whole / DAY);
  if (day !== lastDay.day) lastDay = { day, text: new Date(day * DAY).toISOString().slice(0, -13) };
  const [seconds, milliseconds] = [Math.floor((whole - day * DAY) / 1000), (whole - day * DAY) % 1000];
  const text = `${lastDay.text}${PAIRS[Math.floor(seconds / 3600)]}:${PAIRS[Math.floor(seconds / 60) % 60]}:${PAIRS[seconds % 60]}`;
  const triple = (number: number): string => String(number).padStart(3, '0');
  if (exact > whole) return `${text}.${triple(milliseconds)}${triple(Math.round((exact - whole) * 1000))}`;
  return milliseconds > 0 ? `${text}.${triple(milliseconds)}` : text;
}

/** ISO 8601, with the zone's offset. That has no seconds, so an old local mean time is shown up to a minute on. */
export function textFromDate(date: number, zone = Zone.UTC): string {
  if (zone.name === 'UTC') return `${textFromWall(date)}Z`;
  const offset = Math.ceil(zone.offsetAt(date) / MINUTE) * MINUTE;
  return textFromWall(date + offset) + textFromOffset(offset);
}

/** As in 2024-03-31. */
export function textFromDay(date: number, zone: Zone): string {
  return textFromWall(zone.wallFrom(date)).split('T')[0];
}
