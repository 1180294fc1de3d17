import type { Progress } from '../operator.ts';
import type { Period } from '../shared/windows/period.ts';
import { NO_RUNS } from '../shared/windows/runs.ts';
import { spanOf } from '../shared/windows/span.ts';
import type { PeriodCondition } from './period-condition.ts';
import type { PeriodTicks } from './period-ticks.ts';
import type { Boundaries, Pane, Window, Windows } from './windows.ts';

/** The windows of a query whose WHERE chooses a period. They are those of an input that has only the period's rows. */
export class PeriodWindows implements Windows {
  readonly slides: boolean;
  readonly boundaries: Boundaries | undefined;
  readonly #all: Windows;
  readonly #condition: PeriodCondition;
  /** Absent if every tick between the period's ends is a point, or there are no ticks. */
  readonly #ticks: PeriodTicks | undefined;

  constructor(all: Windows, condition: PeriodCondition, ticks: PeriodTicks | undefined) {
    [this.#all, this.#condition, this.#ticks] = [all, condition, ticks];
    const { boundaries } = all;
    this.slides = all.slides;
    this.boundaries = boundaries && {
      after: (pane) => boundaries.after(pane),
      windowAt: (boundary, progress) => {
        const window = this.#windowAt((own) => boundaries.windowAt(boundary, own), progress);
        return window && this.#withPoints(window, progress);
      },
    };
  }

  /** What a batch shows of the period. `passes` has 1 for each row in it. */
  periodOf(times: Float64Array, passes: Float64Array): Period {
    const span = spanOf(times.map((time, row) => (passes[row] === 1 ? time : NaN)));
    return { span, passed: NO_RUNS, failed: NO_RUNS, ...this.#ticks?.seenIn(times, passes) };
  }

  paneOf(time: number): Pane {
    return this.#all.paneOf(time);
  }

  timeOf(pane: number): number {
    return this.#all.timeOf(pane);
  }

  xOf(time: number, window: Window): number {
    return this.#all.xOf(time, window);
  }

  oldestPane(progress: Progress): number {
    return this.#all.oldestPane(this.#narrowed(progress));
  }

  atEnd(progress: Progress): Window {
    return this.#withPoints(this.#all.atEnd(this.#narrowed(progress)), progress);
  }

  current(progress: Progress): Window {
    return this.#withPoints(this.#all.current(this.#narrowed(progress)), progress);
  }

  /** The period's clock stops at its latest row. Only a clock that is moved through silence, inside the period, goes further. */
  #narrowed({ clock, span, period, hasEnded }: Progress): Progress {
    const own = period?.span ?? span;
    const goesOn = clock > span.last && (this.#condition.holdsAt?.(clock) ?? own.last === span.last);
    return { clock: goesOn ? clock : Math.min(clock, own.last), span: own, hasEnded };
  }

  /** No one knows yet whether the period has more rows, so an answer past its latest leaves only if that makes no difference. */
  #windowAt(windowOf: (own: Progress) => Window | undefined, progress: Progress): Window | undefined {
    const own = this.#narrowed(progress);
    const window = windowOf(own);
    if (window || own.hasEnded) return window;
    const ifMore = windowOf({ ...own, clock: progress.clock });
    const ifNone = ifMore && windowOf({ ...own, hasEnded: true });
    return ifNone && ifNone.low === ifMore.low && ifNone.high === ifMore.high ? ifMore : undefined;
  }

  #withPoints(window: Window, { period }: Progress): Window {
    return this.#ticks && period
      ? { ...window, points: this.#ticks.pointsIn(window.low, window.high, period) }
      : window;
  }
}
