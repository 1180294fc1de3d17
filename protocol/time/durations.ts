import { DAY, HOUR, MINUTE, SECOND } from './zone.ts';

const YEAR = 365.25 * DAY;

/** Each unit's length in milliseconds. */
export const UNITS = {
  millisecond: 1,
  second: SECOND,
  minute: MINUTE,
  hour: HOUR,
  day: DAY,
  week: 7 * DAY,
  month: YEAR / 12,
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
