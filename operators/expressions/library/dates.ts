import { ValueError, quoted } from '../../../protocol/errors.ts';
import { dateFromValue, isMissing } from '../../../protocol/input/values.ts';
import { LAST_DATE, timeOfDay, wallFromDay } from '../../../protocol/time/dates.ts';
import { UNITS, unitFromName } from '../../../protocol/time/durations.ts';
import { dateReader } from '../../../protocol/time/patterns.ts';
import { DAY, HOUR, MINUTE, SECOND } from '../../../protocol/time/zone.ts';
import { gridOf } from '../../time/grid.ts';
import { define, fixedText, type Definition, type Site } from './signature.ts';

function timestamp(site: Site): (text: string) => number {
  const { reading, literals } = site;
  const pattern = literals.length > 1 ? fixedText(site, 1, 'pattern') : undefined;
  const byPattern = pattern === undefined ? undefined : dateReader(pattern, reading.zone);
  const read = (text: string): number => {
    const date = byPattern ? byPattern(text) : dateFromValue(text, 'text', reading);
    if (typeof date === 'string') throw new ValueError(`${quoted(text)} ${date}`);
    if (Number.isNaN(date) && !isMissing(text, reading))
      throw new ValueError(`${quoted(text)} is not a date like '${pattern}'`);
    return date;
  };
  // Neighbouring rows often share their time.
  let last = { text: '', date: NaN };
  return (text) => (text === last.text ? last : (last = { text, date: read(text) })).date;
}

function makeTimestamp({ reading }: Site): (...parts: number[]) => number {
  return (year, month, day, hour = 0, minute = 0, second = 0) => {
    const date = reading.zone.instantFrom(wallFromDay(year, month, day) + timeOfDay(hour, minute, second));
    if (Number.isNaN(date))
      throw new ValueError(`there is no date ${year}-${month}-${day} ${hour}:${minute}:${second}`);
    return date;
  };
}

function epoch(unit: number): Definition {
  return define(['number'], 'date', (count: number) => {
    if (Math.abs(count * unit) > LAST_DATE)
      throw new ValueError(`${count} is too far from 1970 to be a date in that unit`);
    return Math.round(count * unit * 1000) / 1000;
  });
}

/** A part of the date on the wall clock. */
function part(of: (wall: number) => number): Definition {
  return { takes: ['date'], gives: 'number', make: (site) => (date: number) => of(site.reading.zone.wallFrom(date)) };
}

const cycle = (unit: number, period: number): Definition =>
  part((wall) => ((Math.floor(wall / unit) % period) + period) % period);

function truncation(unitName: string, { reading }: Site): (date: number) => number {
  const unit = unitFromName(unitName);
  if (!unit) throw new ValueError(`${quoted(unitName)} is not one of ${Object.keys(UNITS).join(', ')}`);
  const grid = gridOf({ amount: 1, unit }, reading.zone, true);
  return (date) => grid.start(grid.indexOf(date));
}

export const DATE_FUNCTIONS: Record<string, Definition> = {
  TIMESTAMP: { takes: ['text', 'text'], optional: 1, gives: 'date', make: timestamp },
  MAKE_TIMESTAMP: { takes: Array.from({ length: 6 }, () => 'number'), optional: 3, gives: 'date', make: makeTimestamp },
  EPOCH_SECONDS: epoch(SECOND),
  EPOCH_MILLIS: epoch(1),
  EPOCH: define(['date'], 'number', (date: number) => date / SECOND),
  YEAR: part((wall) => new Date(wall).getUTCFullYear()),
  MONTH: part((wall) => new Date(wall).getUTCMonth() + 1),
  DAY: part((wall) => new Date(wall).getUTCDate()),
  DAYOFWEEK: part((wall) => new Date(wall).getUTCDay()),
  DAYOFYEAR: part((wall) => Math.floor((wall - wallFromDay(new Date(wall).getUTCFullYear(), 1, 1)) / DAY) + 1),
  HOUR: cycle(HOUR, 24),
  MINUTE: cycle(MINUTE, 60),
  SECOND: cycle(SECOND, 60),
  DATE: { takes: ['date'], gives: 'date', make: (site) => truncation('day', site) },
  DATE_TRUNC: {
    takes: ['text', 'date'],
    gives: 'date',
    make(site) {
      const truncate = truncation(fixedText(site, 0, 'unit'), site);
      return (_unit: string, date: number) => truncate(date);
    },
  },
};
