import { errorAt } from '../../../protocol/errors.ts';
import { textOf, type Placed } from '../../../protocol/language/tree.ts';
import { addToDate, textFromDate } from '../../../protocol/time/dates.ts';
import { UNITS, lengthOf, tidy, type Duration } from '../../../protocol/time/durations.ts';
import { DAY, type Zone } from '../../../protocol/time/zone.ts';
import { addMonths, daysIn, isInDays, monthsIn } from './calendar.ts';
import { gridOf, type Grid } from './grid.ts';
import { calendarReach, evenReach, type Reach } from './reach.ts';

/** A time as an answer shows it: a date in ISO 8601, or a plain number. */
export type Time = string | number;

/** The likeliest way to make a date of a number like `example`. */
export function dateFormula(time: string, example = 1e9): string {
  if (example >= 1000 && example < 3000) return `MAKE_TIMESTAMP(${time}, 1, 1)`;
  if (example >= 20_000 && example < 80_000) return `EPOCH_SECONDS((${time} - 25569) * 86400)`;
  if (/^(19|20)\d{6}$/.test(String(example))) return `TIMESTAMP(${time}, 'yyyyMMdd')`;
  if (example < 1e11) return `EPOCH_SECONDS(${time})`;
  return `EPOCH_${example < 1e14 ? 'MILLIS' : example < 1e17 ? 'MICROS' : 'NANOS'}(${time})`;
}

/** The input's kind of time: dates, held as milliseconds since 1970, or plain numbers. */
export class Timeline {
  readonly isDated: boolean;
  readonly zone: Zone;
  /** How plain numbers could be made dates, for messages. */
  readonly #formula: string;
  /** Set where saved windows are already cut at months of average length, and so go on that way. It hears of each. */
  readonly #onAverageMonth: (() => void) | undefined;

  constructor(isDated: boolean, zone: Zone, formula: string, onAverageMonth?: () => void) {
    this.#onAverageMonth = onAverageMonth;
    this.isDated = isDated;
    this.zone = zone;
    this.#formula = formula;
  }

  /** The same, with the calendar's months in any case. */
  onCalendar(): Timeline {
    return new Timeline(this.isDated, this.zone, this.#formula);
  }

  /** Fails unless the duration suits this kind of time. */
  lengthOf(duration: Placed<Duration>): number {
    if (this.isDated === (duration.unit !== undefined)) return lengthOf(duration);
    if (this.isDated) {
      const fix = `Write ${textOf(duration)} seconds, minutes, hours or days.`;
      throw errorAt(duration.place, 'The times are dates, so a duration needs a unit', fix);
    }
    const fix = `Write ${duration.amount} alone, or make dates of them: FROM input (TIME ${this.#formula}).`;
    throw errorAt(duration.place, 'The times are plain numbers, so a duration takes no unit', fix);
  }

  gridOf(duration: Placed<Duration>): Grid {
    this.lengthOf(duration);
    return gridOf(this.#stepOf(duration), this.zone);
  }

  /** For `WITHIN within EMIT EVERY every`. */
  reachOf(within: Placed<Duration>, every?: Duration): Reach {
    this.lengthOf(within);
    return this.isDated
      ? reachOfDates(this.#stepOf(within), every, this.zone)
      : evenReach(lengthOf(within), (time, length) => this.add(time, length));
  }

  /** `time + length`, without the noise that decimal fractions pick up. */
  add(time: number, length: number): number {
    if (Number.isInteger(time) && Number.isInteger(length)) return time + length;
    if (this.isDated) return addToDate(time, length);
    const decimals = 14 - Math.floor(Math.log10(Math.max(Math.abs(time), Math.abs(length))));
    return decimals > 0 && decimals <= 100 ? Number((time + length).toFixed(decimals)) : time + length;
  }

  /** One more step of the size that leads from `previous` to `time`. Monthly and daily data step by the calendar. */
  stepBeyond(previous: number, time: number): number {
    if (!this.isDated) return this.add(time, tidy(this.add(time, -previous)));
    const [from, to] = [this.zone.wallFrom(previous), this.zone.wallFrom(time)];
    const months = Math.round((to - from) / UNITS.month);
    // A day later, the ends of months are starts, which all months share.
    const shift = [DAY, 0].find((days) => months !== 0 && addMonths(from + days, months) === to + days);
    if (shift !== undefined) return this.zone.instantFrom(addMonths(to + shift, months) - shift);
    return (to - from) % DAY === 0 && to !== from ? this.zone.instantFrom(2 * to - from) : 2 * time - previous;
  }

  show(time: number): Time {
    return this.isDated ? textFromDate(time, this.zone) : time + 0;
  }

  #stepOf(duration: Duration): Duration {
    if (!this.#onAverageMonth || !monthsIn(duration)) return duration;
    this.#onAverageMonth();
    return { amount: lengthOf(duration), unit: 'millisecond' };
  }
}

/** A window of 24 hours is a calendar day only where the boundaries are, so that it meets the window before it. */
export function reachOfDates(within: Duration, every: Duration | undefined, zone: Zone): Reach {
  const [length, months] = [lengthOf(within), monthsIn(within)];
  if (months) return calendarReach(length, months, 0, zone);
  const days = isInDays(within) || (every && daysIn(every)) ? daysIn(within) : undefined;
  return days && !zone.isFixed ? calendarReach(length, 0, days, zone) : evenReach(length, addToDate);
}
