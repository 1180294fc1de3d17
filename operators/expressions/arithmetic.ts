import { errorAt } from '../../protocol/errors.ts';
import type { Call } from '../../protocol/language/tree.ts';
import { addToDate } from '../../protocol/time/dates.ts';
import { UNITS, lengthOf, tidy, type Duration } from '../../protocol/time/durations.ts';
import { DAY } from '../../protocol/time/zone.ts';
import { isInDays, monthsIn, shifted } from '../shared/windows/calendar.ts';
import type { Code, Type } from './code.ts';
import type { Compiler, Form } from './compiler.ts';
import { power, remainder } from './library/numbers.ts';
import { scaledNoise, summedNoise } from './uncertain.ts';

/** The type of each operation that is not on plain numbers. */
const RESULTS: Partial<Record<string, Type>> = {
  'date - date': 'duration',
  'date + duration': 'date',
  'date - duration': 'date',
  'duration + date': 'date',
  'duration + duration': 'duration',
  'duration - duration': 'duration',
  'duration * number': 'duration',
  'number * duration': 'duration',
  'duration / number': 'duration',
  'duration / duration': 'number',
  'duration % duration': 'duration',
};

const isTime = ({ type }: Code): boolean => type === 'date' || type === 'duration';

function operands({ name, operands: sides }: Call, compiler: Compiler): Code[] {
  const mayBeDates = name === '+' || name === '-';
  return sides.map((side) => {
    const look = compiler.looseKind(side);
    if (look === 'duration') return { type: look, js: compiler.as(look, side) };
    const code = compiler.uncertain(side, mayBeDates && look === 'date' ? 'date' : 'number');
    return isTime(code) ? code : compiler.convert(code, 'number', side);
  });
}

/** As in SQL, there is no number at the end of a division by zero. */
const divide = (a: number, b: number): number => (b === 0 ? NaN : a / b);

const CALLED: Partial<Record<string, (a: number, b: number) => number>> = { '/': divide, '^': power, '%': remainder };

/** The sum of some durations that are written out. */
export function durationCode(parts: readonly Duration[]): Code {
  const total = (of: (part: Duration) => number): string | undefined =>
    parts.some(of) ? `(${parts.reduce((sum, part) => sum + of(part), 0)})` : undefined;
  return {
    type: 'duration',
    js: total(lengthOf) ?? '0',
    months: total((part) => monthsIn(part) ?? 0),
    days: total((part) => (isInDays(part) ? lengthOf(part) / DAY : 0)),
  };
}

/** The calendar's share of a duration that is made of others. */
function calendarParts(name: string, a: Code, b: Code): Pick<Code, 'months' | 'days'> {
  const part = (of: 'months' | 'days'): string | undefined => {
    const side = (code: Code): string => (code.type === 'number' ? code.js : (code[of] ?? '0'));
    return name !== '%' && (a[of] ?? b[of]) ? `(${side(a)} ${name} ${side(b)})` : undefined;
  };
  return { months: part('months'), days: part('days') };
}

/** Whole months and days go by the zone's calendar, and what is left by the clock. */
function shift(date: Code, by: Code, sign: string, { program, reading: { zone } }: Compiler): Code {
  const isDay = date.isDay && [by.months, by.days].some(Boolean) && isOfWholeDays(by);
  if (!by.months && (!by.days || zone.isFixed))
    return { type: 'date', isDay, js: program.call(addToDate, date.js, sign + by.js) };
  const step = (from: number, length: number, someMonths: number, someDays: number): number => {
    const [months, days] = [Math.trunc(tidy(someMonths)), Math.trunc(tidy(someDays))];
    return addToDate(shifted(from, months, days, zone), length - months * UNITS.month - days * DAY);
  };
  const lengths = [by.js, by.months, by.days].map((js) => sign + (js ?? 0));
  return { type: 'date', isDay, js: program.call(step, date.js, ...lengths) };
}

/** True only of durations that are written out. */
function isOfWholeDays({ js, months = '(0)', days = '(0)' }: Code): boolean {
  const [length, monthCount, dayCount] = [js, months, days].map((code) => Number(code.slice(1, -1)));
  return Number.isInteger(dayCount) && length === monthCount * UNITS.month + dayCount * DAY;
}

const binary: Form = (call, compiler) => {
  const { name, place } = call;
  const [a, b] = operands(call, compiler);
  const type = isTime(a) || isTime(b) ? RESULTS[`${a.type} ${name} ${b.type}`] : 'number';
  if (!type) {
    const fix = 'Dates take durations with a unit, as in 5 minutes; plain numbers take none.';
    throw errorAt(place, `A ${a.type} ${name} a ${b.type} has no meaning`, fix);
  }
  if (type === 'date') return a.type === 'date' ? shift(a, b, name, compiler) : shift(b, a, name, compiler);
  if (a.type === 'date') return { type, js: compiler.program.call(addToDate, `${a.js} - ${b.js}`, '0') };
  const called = CALLED[name];
  const js = called ? compiler.program.call(called, a.js, b.js) : `(${a.js} ${name} ${b.js})`;
  if (!a.noise && !b.noise) return { type, js, ...(type === 'duration' && calendarParts(name, a, b)) };
  if (type === 'number' && (name === '+' || name === '-')) return { type, js, noise: summedNoise(a, b, call) };
  if (type === 'number' && name === '*' && !a.noise) return { type, js, noise: scaledNoise(b, a.js) };
  if (type === 'number' && name === '*' && !b.noise) return { type, js, noise: scaledNoise(a, b.js) };
  if (type === 'number' && name === '/' && !b.noise) return { type, js, noise: scaledNoise(a, `(1 / ${b.js})`) };
  const fix = 'Uncertain values can be added, and scaled by exact ones.';
  throw errorAt(place, 'The result would be neither normal nor uniform', fix);
};

export const ARITHMETIC: Record<string, Form> = {
  ...Object.fromEntries(['+', '-', '*', '/', '%', '^'].map((name) => [name, binary])),
  NEGATE(call, compiler) {
    const [code] = operands(call, compiler);
    const signed = code.type === 'date' ? compiler.convert(code, 'number', call) : code;
    const { js, months, days } = signed;
    return { ...signed, js: `(-${js})`, months: months && `(-${months})`, days: days && `(-${days})` };
  },
};
