/** From TREND's state in format version 1, which knew neither gaps nor periods. */
import { bytesFromTable, tableFromBytes } from '../../protocol/columns/codec.ts';
import type { Upgrade } from '../operator.ts';
import type { Period } from '../shared/windows/period.ts';
import { NO_RUNS, runsFrom, unionOfRuns } from '../shared/windows/runs.ts';
import { spanOf, type Span } from '../shared/windows/span.ts';
import { ANCHOR_X, MOMENTS } from './moments.ts';
import type { TrendPart } from './part.ts';
import type { Series } from './series.ts';
import type { TrendSnapshot } from './state.ts';
import { TOTALS } from './totals-model.ts';

const OLD_SUMMARY_WIDTH = MOMENTS + 1;

export function upgraded(keyGroups: readonly Uint8Array[], span: Span, series: Series): Upgrade {
  const hasPeriod = series.scope.period !== undefined;
  if (series.model !== TOTALS)
    return { keyGroups, period: hasPeriod ? { span, passed: NO_RUNS, failed: NO_RUNS } : undefined };
  const saved = keyGroups.map((bytes) => (bytes.length > 0 ? (tableFromBytes(bytes) as TrendSnapshot) : undefined));
  const cells = saved.flatMap((snapshot) => snapshot?.cells ?? []);
  return {
    keyGroups: saved.map((snapshot, group) =>
      snapshot?.cells ? bytesFromTable({ ...snapshot, cells: widened(snapshot.cells) }) : keyGroups[group],
    ),
    period: hasPeriod ? periodOf(cells, span, series) : undefined,
  };
}

function widened(cells: TrendPart): TrendPart {
  const summaries = new Float64Array(cells.summarized.length * TOTALS.summaryWidth);
  cells.summarized.forEach((_, at) => {
    const old = cells.summaries.subarray(at * OLD_SUMMARY_WIDTH, (at + 1) * OLD_SUMMARY_WIDTH);
    summaries.set(old, at * TOTALS.summaryWidth);
  });
  return { ...cells, summaries };
}

/** The ticks that have rows are in the period. A summary tells only its first, so all from there on are taken to be. */
function periodOf(cells: readonly TrendPart[], span: Span, { windows }: Series): Period {
  const entered = runsFrom(cells.flatMap(({ panes }) => [...panes]));
  const summarizedFrom = cells
    .flatMap(({ summarized, summaries }) =>
      Array.from(summarized, (_, at) => summaries[at * OLD_SUMMARY_WIDTH + ANCHOR_X]),
    )
    .reduce((least, tick) => Math.min(least, tick), Infinity);
  const summarized = Float64Array.of(summarizedFrom, windows.paneOf(span.last).pane + 1);
  const passed = unionOfRuns(entered, summarizedFrom < Infinity ? summarized : NO_RUNS);
  if (passed.length === 0) return { span: spanOf(passed), passed, failed: NO_RUNS };
  // Two times a tick apart cover their ticks in full. Where the input's own ends are in those ticks, they know better.
  const [start, end] = [windows.timeOf(passed[0]), windows.timeOf(passed[passed.length - 1])];
  const ends = [passed[0], passed[0] + 1, passed[passed.length - 1] - 2, passed[passed.length - 1] - 1];
  const [first, second, secondLast, last] = ends.map((tick) => windows.timeOf(tick));
  const own = {
    ...(span.first >= start ? { first: span.first, second: span.second } : { first, second }),
    ...(span.last < end ? { secondLast: span.secondLast, last: span.last } : { secondLast, last }),
  };
  return { span: own, passed, failed: NO_RUNS };
}
