/** How far back a window reaches from its end: the `WITHIN` of TREND and TOP, and the `RANGE` of RSP-QL*. */
import { MICROSECOND, addToDate, toMicroseconds } from '../../../protocol/time/dates.ts';
import { DAY, type Zone } from '../../../protocol/time/zone.ts';
import { addMonths, shifted, wallOnCalendar } from './calendar.ts';

export interface Reach {
  /** The most by which one window's length differs from the usual one. */
  readonly slack: number;
  /** `time` plus the usual length, or with a `sign` of -1, minus it. */
  plusLength(time: number, sign?: -1): number;
  /** `end` less the duration, as an expression would give it. */
  back(end: number): number;
  /** The start of a window that slides. It is `back(end)`, but is held back where a later end would give an earlier start. */
  startOf(end: number): number;
  /** The first end whose window starts at `time` or later. */
  firstEndFrom(time: number): number;
  /** The last end whose window starts at `time` or earlier. */
  lastEndUpTo(time: number): number;
}

/** Every window has the same length. */
export function evenReach(length: number, add: (time: number, length: number) => number): Reach {
  const back = (end: number): number => add(end, -length);
  const plusLength = (time: number, sign = 1): number => add(time, sign * length);
  return { slack: 0, plusLength, back, startOf: back, firstEndFrom: plusLength, lastEndUpTo: plusLength };
}

/** A window of whole months or days. */
export function calendarReach(length: number, months: number, days: number, zone: Zone): Reach {
  const slack = months > 0 ? 5 * DAY : DAY;

  function startOf(end: number): number {
    if (!Number.isFinite(end)) return end;
    // The clocks may be about to go back; and a month before both 30 and 31 May is 30 April.
    const wall = Math.min(wallOnCalendar(end, zone), zone.wallFrom(zone.changeAfter(end)));
    const nextMidnight = (Math.floor(wall / DAY) + 1) * DAY;
    const start = Math.min(addMonths(wall, -months), addMonths(nextMidnight, -months)) - days * DAY;
    const instant = zone.instantFrom(start);
    return zone.wallFrom(instant) === start ? instant : zone.changeAfter(instant - DAY);
  }

  function firstEndFrom(time: number): number {
    const reaches = (end: number): boolean => startOf(end) >= time;
    const likely = shifted(time, months, days, zone);
    if (reaches(likely) && !reaches(likely - MICROSECOND)) return likely;
    let [low, high] = [time + length - slack, time + length + slack];
    for (let middle; (middle = toMicroseconds((low + high) / 2)) > low && middle < high;) {
      if (reaches(middle)) high = middle;
      else low = middle;
    }
    return high;
  }

  return {
    slack,
    plusLength: (time, sign) => addToDate(time, (sign ?? 1) * length),
    back: (end) => (Number.isFinite(end) ? shifted(end, -months, -days, zone) : end),
    startOf,
    firstEndFrom,
    lastEndUpTo: (time) => toMicroseconds(firstEndFrom(toMicroseconds(time + MICROSECOND)) - MICROSECOND),
  };
}
