import { ValueError, quoted } from '../../../protocol/errors.ts';
import { dateFromValue, isMissing } from '../../../protocol/formats/values/values.ts';
import { addToDate, instantFromWritten, timeOfDay, toMicroseconds, wallFromDay } from '../../../protocol/time/dates.ts';
import { UNITS, unitFromName } from '../../../protocol/time/durations.ts';
import { dateReader } from '../../../protocol/time/patterns.ts';
import { DAY, HOUR, LAST_DATE, MINUTE, SECOND } from '../../../protocol/time/zone.ts';
import { gridOf } from '../../shared/windows/grid.ts';
import type { Form } from '../compiler.ts';
import { sure } from '../conversions.ts';
import { define, fixedText, prepare, type Site } from './signature.ts';

function timestamp(site: Site): (text: string) => number {
  const { reading, literals } = site;
  const pattern = literals.length > 1 ? fixedText(site, 1, 'pattern') : undefined;
  const byPattern = pattern === undefined ? undefined : dateReader(pattern, reading.zone);
  const read = (text: string): number => {
    const date = sure(byPattern ? byPattern(text) : dateFromValue(text, 'text', reading), text);
    if (Number.isNaN(date) && !isMissing(text, reading))
      throw new ValueError(`${quoted(text)} is not a date like '${pattern}'`);
    return date;
  };
  // Neighbouring rows often share their time.
  let last = { text: '', date: NaN };
  return (text) => (text === last.text ? last : (last = { text, date: read(text) })).date;
}

function makeTimestamp({ reading }: Site): (...parts: number[]) => number {
  return (year, month, day, hour?: number, minute = 0, second = 0) => {
    const clock = hour === undefined ? undefined : timeOfDay(hour, minute, second);
    const date = instantFromWritten(reading.zone, wallFromDay(year, month, day), clock);
    if (typeof date === 'number' && !Number.isNaN(date)) return date;
    const written = `${year}-${month}-${day} ${hour ?? 0}:${minute}:${second}`;
    throw new ValueError(typeof date === 'string' ? `${written} ${date}` : `there is no date ${written}`);
  };
}

/** For a count of so many to the second. */
function epoch(perSecond: number): Form {
  return define(['number'], 'date', (count: number) => {
    const date = perSecond === 1 ? count * SECOND : count / (perSecond / SECOND);
    if (Math.abs(date) > LAST_DATE) throw new ValueError(`${count} is too far from 1970 to be a date in that unit`);
    return toMicroseconds(date);
  });
}

/** A part of the date on the wall clock. */
function part(of: (wall: number) => number): Form {
  return prepare(['date'], 'number', (site) => (date: number) => of(Math.floor(site.reading.zone.wallFrom(date))));
}

const modulo = (number: number, period: number): number => ((number % period) + period) % period;
const cycle = (unit: number, period: number): Form => part((wall) => modulo(Math.floor(wall / unit), period));
const dayOfYear = (wall: number): number =>
  Math.floor((wall - wallFromDay(new Date(wall).getUTCFullYear(), 1, 1)) / DAY) + 1;
/** Monday is 1, and Sunday 7. */
const isoDay = (wall: number): number => new Date(wall).getUTCDay() || 7;

function truncation(unitName: string, { reading }: Site): (date: number) => number {
  const unit = unitFromName(unitName);
  if (!unit) throw new ValueError(`${quoted(unitName)} is not one of ${Object.keys(UNITS).join(', ')}`);
  const { zone } = reading;
  if (unit === 'microsecond') return (date) => date;
  // In India, an hour of the wall clock starts at half past one of UTC's.
  if (UNITS[unit] < DAY)
    return (date) => addToDate(Math.floor(date), -modulo(Math.floor(zone.wallFrom(date)), UNITS[unit]));
  const grid = gridOf({ amount: 1, unit }, zone);
  return (date) => grid.start(grid.indexOf(date));
}

const startOfDay = prepare(['date'], 'date', (site) => truncation('day', site));

export const DATE_FUNCTIONS: Record<string, Form> = {
  TIMESTAMP: prepare(['text', 'text?'], 'date', timestamp),
  MAKE_TIMESTAMP: prepare(['number', 'number', 'number', 'number?', 'number?', 'number?'], 'date', makeTimestamp),
  EPOCH_SECONDS: epoch(1),
  EPOCH_MILLIS: epoch(1e3),
  EPOCH_MICROS: epoch(1e6),
  EPOCH_NANOS: epoch(1e9),
  EPOCH: define(['date'], 'number', (date: number) => Math.round(date * 1000) / 1e6),
  YEAR: part((wall) => new Date(wall).getUTCFullYear()),
  QUARTER: part((wall) => Math.floor(new Date(wall).getUTCMonth() / 3) + 1),
  MONTH: part((wall) => new Date(wall).getUTCMonth() + 1),
  DAY: part((wall) => new Date(wall).getUTCDate()),
  DAYOFWEEK: part((wall) => new Date(wall).getUTCDay()),
  ISODOW: part(isoDay),
  DAYOFYEAR: part(dayOfYear),
  // A week of ISO 8601 belongs to the year of its Thursday.
  WEEK: part((wall) => Math.ceil(dayOfYear(wall + (4 - isoDay(wall)) * DAY) / 7)),
  HOUR: cycle(HOUR, 24),
  MINUTE: cycle(MINUTE, 60),
  SECOND: cycle(SECOND, 60),
  DATE: (call, compiler, wanted) => ({ ...startOfDay(call, compiler, wanted), isDay: true }),
  DATE_TRUNC: prepare(['text', 'date'], 'date', (site) => {
    const truncate = truncation(fixedText(site, 0, 'unit'), site);
    return (_unit: string, date: number) => truncate(date);
  }),
};
