/** What a TREND query fits its lines through. It is the same whichever cells are asked about, and whatever of them. */
import type { Measure, Scope } from '../scan/scope.ts';
import type { Cuboid } from './cuboids.ts';
import { doubtfulModel } from './doubtful-model.ts';
import { OBJECT_SUMMER } from './object-variances.ts';
import { windowsInPeriod } from './period-windows.ts';
import { readingWindows } from './reading-windows.ts';
import { readingsModel } from './readings-model.ts';
import { splitterOf } from './split.ts';
import { readingSummer } from './summers.ts';
import type { TrendSyntax } from './syntax.ts';
import { TickWindows } from './tick-windows.ts';
import { TOTALS } from './totals-model.ts';

export type Series = Readonly<ReturnType<typeof seriesOf>>;

export function seriesOf(syntax: TrendSyntax, scope: Scope, measure: Measure) {
  const { isTotal } = syntax;
  const timeline = scope.requireTimeline();
  /** The length of PER. */
  const per = timeline.lengthOf(syntax.per);
  /** Whether its points are readings that may not be there. */
  const isDoubtful = !isTotal && (scope.probability !== undefined || scope.hasAlternatives);
  const model = isTotal ? TOTALS : isDoubtful ? doubtfulModel(per) : readingsModel(per);
  scope.keepsGaps = isTotal;
  const ofTicks = isTotal ? new TickWindows(syntax, timeline.onCalendar()) : undefined;
  const straddling = ofTicks?.straddlingError(syntax.every);
  if (straddling) scope.refuse(straddling);
  const windows = windowsInPeriod(syntax, scope, ofTicks ?? readingWindows(syntax, timeline), ofTicks?.ticks);
  const splitterFor = (cuboids: readonly Cuboid[]) => {
    const summer = isTotal && scope.hasAlternatives ? OBJECT_SUMMER : readingSummer(model);
    return splitterOf(model, summer, windows, cuboids);
  };
  return { scope, measure, per, isDoubtful, model, windows, splitterFor };
}
