/** Steps of days and months along a zone's calendar. A day may have 23 or 25 hours, and a month 28 to 31 days. */
import { wallFromDay } from '../../../protocol/time/dates.ts';
import { lengthOf, tidy, type Duration, type Unit } from '../../../protocol/time/durations.ts';
import { DAY, type Zone } from '../../../protocol/time/zone.ts';

const MONTHS: Partial<Record<Unit, number>> = { month: 1, quarter: 3, year: 12 };

/** Counted from January 1970. */
export function monthOf(wall: number): number {
  const date = new Date(Math.floor(wall));
  return (date.getUTCFullYear() - 1970) * 12 + date.getUTCMonth();
}

export function monthStart(month: number): number {
  const years = Math.floor(month / 12);
  return wallFromDay(1970 + years, month - 12 * years + 1, 1);
}

/** The same day and hour, that many months on; or the month's last day, if it is shorter. */
export function addMonths(wall: number, months: number): number {
  if (months === 0) return wall;
  const month = monthOf(wall);
  const sinceStart = wall - monthStart(month);
  const lastDay = monthStart(month + months + 1) - DAY + (sinceStart % DAY);
  return Math.min(monthStart(month + months) + sinceStart, lastDay);
}

/** How many calendar months a duration is, if it is a whole number of them, and given in months, quarters or years. */
export function monthsIn({ amount, unit }: Duration): number | undefined {
  const months = tidy(amount * ((unit && MONTHS[unit]) ?? NaN));
  return Number.isInteger(months) ? months : undefined;
}

/** How many days a duration is, if it has a unit, and is as long as a whole number of them. */
export function daysIn(duration: Duration): number | undefined {
  const days = lengthOf(duration) / DAY;
  return duration.unit && Number.isInteger(days) ? days : undefined;
}

export const isInDays = ({ unit }: Duration): boolean => unit === 'day' || unit === 'week';

/** The wall time of an instant. The first instant of a day is its midnight, even where the clocks skip that. */
export function wallOnCalendar(instant: number, zone: Zone): number {
  const wall = zone.wallFrom(instant);
  const midnight = Math.floor(wall / DAY) * DAY;
  return wall !== midnight && zone.instantFrom(midnight) === instant ? midnight : wall;
}

/** The same time of day, so many whole months and days on. */
export function shifted(date: number, months: number, days: number, zone: Zone): number {
  if (months === 0 && (days === 0 || zone.isFixed)) return date + days * DAY;
  return zone.instantFrom(addMonths(wallOnCalendar(date, zone), months) + days * DAY);
}
