import { errorAt } from '../../protocol/errors.ts';
import { textOf, type Placed } from '../../protocol/language/tree.ts';
import { tidy, type Duration } from '../../protocol/time/durations.ts';
import { DAY } from '../../protocol/time/zone.ts';
import type { Progress } from '../operator.ts';
import { daysIn, monthsIn } from '../shared/windows/calendar.ts';
import type { Grid } from '../shared/windows/grid.ts';
import type { Reach } from '../shared/windows/reach.ts';
import type { Timeline } from '../shared/windows/timeline.ts';
import type { TrendSyntax } from './syntax.ts';
import type { Boundaries, Pane, Window, Windows } from './windows.ts';

const WINTER_AND_SUMMER = [Date.UTC(2025, 0, 15), Date.UTC(2025, 6, 15)];

/** The windows of a line through totals. A pane is a tick, and only ticks that the input covers in full count. */
export class TickWindows implements Windows {
  readonly slides: boolean;
  readonly boundaries: Boundaries | undefined;
  readonly ticks: Grid;
  readonly #timeline: Timeline;
  readonly #per: Placed<Duration>;
  readonly #keepsPartial: boolean;
  /** The window's number of ticks or, where the calendar makes that vary, its reach. */
  readonly #within: number | Reach = Infinity;

  constructor({ per, within, every, keepsPartialTicks }: TrendSyntax, timeline: Timeline) {
    this.#timeline = timeline;
    this.#per = per;
    this.#keepsPartial = keepsPartialTicks;
    this.slides = within !== undefined;
    const ticks = (this.ticks = timeline.gridOf(per));
    if (within) {
      const [count, reach] = [this.#ticksIn(within), timeline.reachOf(within, every)];
      const areTicksShort = (monthsIn(per) ?? daysIn(per)) === undefined;
      this.#within = count === undefined || (areTicksShort && reach.slack > 0) ? reach : count;
    }
    if (every) {
      const count = this.#ticksIn(every);
      const inWeeks = per.unit === 'week' && count !== undefined;
      const grid = timeline.gridOf(inWeeks ? { ...per, amount: per.amount * count } : every);
      this.boundaries = {
        after(pane) {
          const end = ticks.start(pane + 1);
          const boundary = grid.indexOf(end);
          return grid.start(boundary) < end ? boundary + 1 : boundary;
        },
        windowAt: (boundary, progress) => this.#windowAt(grid.start(boundary - 1), grid.start(boundary), progress),
      };
    }
  }

  /** Ticks shorter than a day count from midnight in UTC, so a zone's own midnight may fall inside one. */
  straddlingError(every: Placed<Duration> | undefined): Error | undefined {
    const [{ zone }, per] = [this.#timeline, this.#per];
    if (!every || !(monthsIn(every) ?? daysIn(every)) || (monthsIn(per) ?? daysIn(per))) return undefined;
    const offsets = WINTER_AND_SUMMER.map((instant) => zone.offsetAt(instant));
    const fits = (length: number): boolean => offsets.every((offset) => offset % length === 0);
    if (fits(this.#timeline.lengthOf(per))) return undefined;
    const shorter = fits(DAY / 24) ? '1 hour' : fits(DAY / 48) ? '30 minutes' : '15 minutes';
    const problem = `In ${zone.name}, midnight falls inside a tick of ${textOf(per)}`;
    return errorAt(per.place, problem, `Write PER ${shorter}, or PER 1 day.`);
  }

  paneOf(time: number): Pane {
    const pane = this.ticks.indexOf(time);
    return { pane, start: this.ticks.start(pane), end: this.ticks.start(pane + 1) };
  }

  timeOf(pane: number): number {
    return this.ticks.start(pane);
  }

  xOf(time: number, { low }: Window): number {
    return this.ticks.indexOf(time) - low + 1;
  }

  oldestPane({ span: { last } }: Progress): number {
    return Number.isFinite(last) ? this.#firstTick(this.timeOf(this.ticks.indexOf(last)), 'startOf') : -Infinity;
  }

  atEnd(progress: Progress): Window {
    const [start, stop] = [this.#firstCovered(progress) as number, this.#endOfCovered(progress)];
    return this.#window(this.#firstTick(this.timeOf(stop), 'back'), stop, start, stop);
  }

  current(progress: Progress): Window {
    return this.atEnd(progress);
  }

  #windowAt(previous: number, end: number, progress: Progress): Window | undefined {
    const start = end <= progress.clock || progress.hasEnded ? this.#firstCovered(progress) : undefined;
    if (start === undefined) return undefined;
    const stop = this.#endOfCovered(progress);
    if (this.ticks.indexOf(previous) >= stop) return undefined;
    return this.#window(this.#firstTick(end, 'startOf'), this.ticks.indexOf(end), start, stop);
  }

  /** Of the window that ends at a time. */
  #firstTick(end: number, way: 'back' | 'startOf'): number {
    const within = this.#within;
    return typeof within === 'number' ? this.ticks.indexOf(end) - within : this.ticks.indexOf(within[way](end));
  }

  /** The ticks [first, end), as far as they are among the covered ones, [start, stop). */
  #window(first: number, end: number, start: number, stop: number): Window {
    const [low, high] = [Math.max(first, start), Math.min(end, stop)];
    return { low, high, from: this.timeOf(low), to: this.timeOf(high), lastX: high - low, covered: [start, stop] };
  }

  /** Undefined while a row that may yet come could change it. */
  #firstCovered({ span: { first, second }, clock, hasEnded }: Progress): number | undefined {
    const tick = this.ticks.indexOf(first);
    const isPartialWith = (next: number): boolean =>
      next < Infinity && this.#timeline.stepBeyond(next, first) >= this.ticks.start(tick);
    if (this.#keepsPartial) return tick;
    if (isPartialWith(second)) return tick + 1;
    return !hasEnded && clock < second && isPartialWith(clock) ? undefined : tick;
  }

  #endOfCovered({ span: { secondLast, last }, clock, hasEnded }: Progress): number {
    if (!hasEnded) return Infinity;
    const tick = this.ticks.indexOf(last);
    const isPartial =
      !this.#keepsPartial &&
      secondLast > -Infinity &&
      this.#timeline.stepBeyond(secondLast, last) < this.ticks.start(tick + 1);
    return Math.max(isPartial ? tick : tick + 1, this.ticks.indexOf(clock));
  }

  /** Undefined for calendar months of shorter ticks, whose number varies. */
  #ticksIn(duration: Placed<Duration>): number | undefined {
    const tick = this.#timeline.lengthOf(this.#per);
    const count = tidy(this.#timeline.lengthOf(duration) / tick);
    const [isMonths, areTicksMonths] = [monthsIn(duration) !== undefined, monthsIn(this.#per) !== undefined];
    if (isMonths === areTicksMonths && Number.isInteger(count)) return count;
    if (isMonths && DAY % tick === 0) return undefined;
    const whole = `${tidy(Math.ceil(count) * this.#per.amount)} ${this.#per.unit ?? ''}`.trim();
    const problem = `${textOf(duration)} is not a whole number of ticks of ${textOf(this.#per)}`;
    throw errorAt(duration.place, problem, `Write ${whole}, or change PER.`);
  }
}
