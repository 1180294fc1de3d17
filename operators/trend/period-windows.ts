import type { Progress } from '../operator.ts';
import type { Scope } from '../scan/scope.ts';
import type { Grid } from '../shared/windows/grid.ts';
import { NO_RUNS } from '../shared/windows/runs.ts';
import { spanOf } from '../shared/windows/span.ts';
import { periodConditionOf } from './period-condition.ts';
import { PeriodTicks } from './period-ticks.ts';
import type { TrendSyntax } from './syntax.ts';
import type { Window, Windows } from './windows.ts';

/** If WHERE chooses a period, the windows of an input that has only the period's rows. Otherwise `all`. */
export function windowsInPeriod({ where }: TrendSyntax, scope: Scope, all: Windows, grid?: Grid): Windows {
  const condition = periodConditionOf(where, scope);
  if (!condition) return all;
  /** Absent if every tick between the period's ends is a point, or there are no ticks. */
  const ticks = grid && !condition.isRange ? new PeriodTicks(grid, condition) : undefined;
  scope.watchPeriod(condition.expression, (times, passes) => {
    const span = spanOf(times.map((time, row) => (passes[row] === 1 ? time : NaN)));
    return { span, passed: NO_RUNS, failed: NO_RUNS, ...ticks?.seenIn(times, passes) };
  });

  // The period's clock stops at its latest row. Only a clock that is moved through silence, inside the period, goes further.
  const narrowed = ({ clock, span, period, hasEnded }: Progress): Progress => {
    const own = period?.span ?? span;
    const goesOn = clock > span.last && (condition.holdsAt?.(clock) ?? own.last === span.last);
    return { clock: goesOn ? clock : Math.min(clock, own.last), span: own, hasEnded };
  };
  const withPoints = (window: Window, { period }: Progress): Window =>
    ticks && period ? { ...window, points: ticks.pointsIn(window.low, window.high, period) } : window;

  const { slides, boundaries } = all;
  return {
    slides,
    paneOf: (time) => all.paneOf(time),
    timeOf: (pane) => all.timeOf(pane),
    xOf: (time, window) => all.xOf(time, window),
    oldestPane: (progress) => all.oldestPane(narrowed(progress)),
    atEnd: (progress) => withPoints(all.atEnd(narrowed(progress)), progress),
    current: (progress) => withPoints(all.current(narrowed(progress)), progress),
    boundaries: boundaries && {
      after: (pane) => boundaries.after(pane),
      windowAt(boundary, progress) {
        const own = narrowed(progress);
        const window = boundaries.windowAt(boundary, own);
        if (window || own.hasEnded) return window && withPoints(window, progress);
        // The period may yet have more rows, so an answer past its latest leaves only if that makes no difference.
        const ifMore = boundaries.windowAt(boundary, { ...own, clock: progress.clock });
        const ifNone = ifMore && boundaries.windowAt(boundary, { ...own, hasEnded: true });
        const isSame = ifNone && ifNone.low === ifMore.low && ifNone.high === ifMore.high;
        return isSame ? withPoints(ifMore, progress) : undefined;
      },
    },
  };
}
