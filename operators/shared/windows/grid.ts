import { DataError } from '../../../protocol/errors.ts';
import { lengthOf, tidy, type Duration } from '../../../protocol/time/durations.ts';
import { DAY, type Zone } from '../../../protocol/time/zone.ts';
import { daysIn, monthOf, monthStart, monthsIn } from './calendar.ts';

/** Time cut into numbered steps: ticks, or the periods between EVERY's boundaries. Step i is [start(i), start(i + 1)). */
export interface Grid {
  indexOf(time: number): number;
  start(index: number): number;
}

const FIRST_MONDAY = 4 * DAY;

function evenGrid(length: number, origin: number): Grid {
  const mostSteps = Number.isInteger(length) ? 2 ** 51 : 1e13;
  const stepsTo = (time: number): number => {
    const steps = (time - origin) / length;
    if (!(Math.abs(steps) > mostSteps && Number.isFinite(steps))) return steps;
    throw new DataError(
      `The time ${time} has too many digits for steps of ${length} to be told apart. Divide it, as in FROM input (TIME time / 1e6).`,
    );
  };
  if (Number.isInteger(length)) {
    return { indexOf: (time) => Math.floor(stepsTo(time)), start: (index) => origin + index * length };
  }
  // 3 × 0.1 is not the 0.3 that a file holds, so the starts are tidied, and they have the last word.
  const start = (index: number): number => tidy(origin + index * length);
  const indexOf = (time: number): number => {
    const nearest = Math.round(stepsTo(time));
    return start(nearest) <= time ? nearest : nearest - 1;
  };
  return { indexOf, start };
}

/** Multiples of a duration from time 0. Whole days and months follow the zone's calendar, and weeks start on Monday. */
export function gridOf(duration: Duration, zone: Zone): Grid {
  const length = lengthOf(duration);
  const months = monthsIn(duration);
  const onWall: Grid = months
    ? { indexOf: (wall) => Math.floor(monthOf(wall) / months), start: (index) => monthStart(index * months) }
    : evenGrid(length, duration.unit === 'week' ? FIRST_MONDAY : 0);
  if (zone.name === 'UTC' || !(months ?? daysIn(duration))) return onWall;
  return {
    indexOf: (time) => onWall.indexOf(zone.wallFrom(time)),
    start: (index) => zone.instantFrom(onWall.start(index)),
  };
}
