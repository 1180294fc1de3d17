/** What a TREND query fits its lines through. It is the same whichever cells are asked about, and whatever of them. */
import type { Measure, Scope } from '../scan/scope.ts';
import type { Cuboid } from './cuboids.ts';
import { DoubtfulModel } from './doubtful-model.ts';
import type { Model } from './model.ts';
import { periodConditionOf } from './period-condition.ts';
import { PeriodTicks } from './period-ticks.ts';
import { PeriodWindows } from './period-windows.ts';
import { ReadingWindows } from './reading-windows.ts';
import { ReadingsModel } from './readings-model.ts';
import { Splitter } from './split.ts';
import { ObjectSummer, ReadingSummer } from './summers.ts';
import type { TrendSyntax } from './syntax.ts';
import { TickWindows } from './tick-windows.ts';
import { TOTALS } from './totals-model.ts';
import type { Windows } from './windows.ts';

export class Series {
  readonly scope: Scope;
  readonly measure: Measure;
  /** The length of PER. */
  readonly per: number;
  /** Whether its points are readings that may not be there. */
  readonly isDoubtful: boolean;
  readonly model: Model;
  readonly windows: Windows;

  constructor(syntax: TrendSyntax, scope: Scope, measure: Measure) {
    const { isTotal } = syntax;
    const timeline = scope.requireTimeline();
    [this.scope, this.measure] = [scope, measure];
    this.per = timeline.lengthOf(syntax.per);
    this.isDoubtful = !isTotal && (scope.probability !== undefined || scope.hasAlternatives);
    this.model = isTotal ? TOTALS : this.isDoubtful ? new DoubtfulModel(this.per) : new ReadingsModel(this.per);
    scope.keepsGaps = isTotal;
    const all = isTotal ? new TickWindows(syntax, timeline.onCalendar()) : new ReadingWindows(syntax, timeline);
    this.windows = all;
    const straddling = all instanceof TickWindows && all.straddlingError(syntax.every);
    if (straddling) scope.refuse(straddling);
    const condition = periodConditionOf(syntax.where, scope);
    if (!condition) return;
    const ticks = all instanceof TickWindows && !condition.isRange ? new PeriodTicks(all.ticks, condition) : undefined;
    const windows = (this.windows = new PeriodWindows(all, condition, ticks));
    scope.watchPeriod(condition.expression, (times, passes) => windows.periodOf(times, passes));
  }

  splitterFor(cuboids: readonly Cuboid[]): Splitter {
    const { model, scope, windows } = this;
    const summer = model === TOTALS && scope.hasAlternatives ? new ObjectSummer() : new ReadingSummer(model);
    return new Splitter(model, summer, windows, cuboids);
  }
}
