import { toMicroseconds } from './dates.ts';
import { DAY, HOUR, MINUTE, SECOND } from './zone.ts';

const YEAR = 365.25 * DAY;

/** Each unit's length in milliseconds. */
export const UNITS = {
  microsecond: 0.001,
  millisecond: 1,
  second: SECOND,
  minute: MINUTE,
  hour: HOUR,
  day: DAY,
  week: 7 * DAY,
  month: YEAR / 12,
  quarter: YEAR / 4,
  year: YEAR,
} as const;

export type Unit = keyof typeof UNITS;

/** Without a unit, a duration is for times that are plain numbers. */
export interface Duration {
  readonly amount: number;
  readonly unit?: Unit | undefined;
}

const SHORT_NAMES = new Map<string, Unit>([
  ['ms', 'millisecond'],
  ['s', 'second'],
  ['sec', 'second'],
  ['m', 'minute'],
  ['min', 'minute'],
  ['h', 'hour'],
  ['hr', 'hour'],
  ['d', 'day'],
  ['w', 'week'],
  ['y', 'year'],
]);

export function unitFromName(name: string): Unit | undefined {
  const lower = name.toLowerCase();
  const singular = lower.replace(/s$/, '');
  return Object.hasOwn(UNITS, singular) ? (singular as Unit) : (SHORT_NAMES.get(lower) ?? SHORT_NAMES.get(singular));
}

export function hasUnit(query: string): boolean {
  return [...query.matchAll(/\b\d+\s*([a-z]+)\b/gi)].some(([, name]) => unitFromName(name));
}

/** Reads "90 seconds", "5m" or "10". */
export function durationFromText(text: string): Duration | undefined {
  const [, amount, name] = /^\s*(\d+(?:\.\d+)?)\s*([a-z]*)\s*$/i.exec(text) ?? [];
  if (amount === undefined || (name && !unitFromName(name))) return undefined;
  return { amount: +amount, unit: unitFromName(name) };
}

/** `number` without the noise that decimal fractions pick up in binary arithmetic. */
export function tidy(number: number): number {
  return Number.isInteger(number) ? number : Number(number.toPrecision(15));
}

export function lengthOf({ amount, unit }: Duration): number {
  return tidy(amount * (unit ? UNITS[unit] : 1));
}

/** A length as people would write it, in the largest unit that it is a whole number of. */
export function textFromLength(length: number, isDated: boolean): string {
  if (!isDated) return String(tidy(length));
  const unit =
    (['day', 'hour', 'minute', 'second'] as const).find((name) => length % UNITS[name] === 0) ?? 'millisecond';
  const amount = tidy(length / UNITS[unit]);
  return `${amount} ${unit}${amount === 1 ? '' : 's'}`;
}

/** ISO 8601, in seconds. */
export function textFromDuration(milliseconds: number): string {
  return `${milliseconds < 0 ? '-' : ''}PT${Math.round(Math.abs(milliseconds) * 1000) / 1e6}S`;
}

const AMOUNT = String.raw`\d{1,20}(?:\.\d{1,20})?`;
const ISO_PARTS = (letters: string): string => letters.replaceAll(/./g, `(?:(${AMOUNT})$&)?`);
const ISO_DURATION = new RegExp(`^(-?)P(?=.*\\d)${ISO_PARTS('YMWD')}(?:T${ISO_PARTS('HMS')})?$`);
const ISO_UNITS = ['year', 'month', 'week', 'day', 'hour', 'minute', 'second'] as const;
const PART = String.raw`(-?${AMOUNT}) ?([a-z]+),? ?|([+-]?)(\d{1,12}):([0-5]\d):([0-5]\d(?:\.\d{1,9})?)$`;
const PARTS = new RegExp(PART, 'giy');

/** The parts of a duration in data: `PT1H30M`, `01:30:00` or `2 days 01:30:00`. Undefined for any other text. */
export function partsOfDuration(spelled: string): Duration[] | undefined {
  const text = spelled.trim();
  const iso: (string | undefined)[] | null = ISO_DURATION.exec(text);
  if (iso) return ISO_UNITS.map((unit, at) => ({ amount: Number(`${iso[1]}${iso[at + 2] ?? 0}`), unit }));
  const found = text.length > 0 && text.length < 200 ? [...text.matchAll(PARTS)] : [];
  const parts = found.flatMap(([, amount, name, sign, ...clock]): Duration[] =>
    name
      ? [{ amount: +amount, unit: unitFromName(name) }]
      : ISO_UNITS.slice(-3).map((unit, at) => ({ amount: Number(sign + clock[at]), unit })),
  );
  const isWhole = found.length > 0 && found.map(([part]) => part).join('') === text;
  return isWhole && parts.every(({ unit }) => unit) ? parts : undefined;
}

/** The length of a duration in data, or NaN. */
export function lengthFromText(text: string): number {
  return toMicroseconds(partsOfDuration(text)?.reduce((sum, part) => sum + lengthOf(part), 0) ?? NaN);
}
