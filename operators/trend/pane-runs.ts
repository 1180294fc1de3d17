import { take } from '../../protocol/columns/columns.ts';
import { sortedOrder } from '../../protocol/columns/sorting.ts';
import { takeRows } from './kept.ts';
import type { TrendBatch } from './split.ts';
import type { Windows } from './windows.ts';

/** Puts the rows in the order of their panes. Those of `panes[i]` are from `starts[i]` up to `starts[i + 1]`. */
export function byPane(batch: TrendBatch, windows: Windows): { batch: TrendBatch; panes: number[]; starts: number[] } {
  const { times } = batch.readings;
  const panes: number[] = [];
  const starts = [0];
  for (let row = 0; row < times.length;) {
    const { pane, start, end } = windows.paneOf(times[row]);
    if (pane < panes[panes.length - 1]) return byPane(sorted(batch), windows);
    row = batch.isSorted ? gallop(times, row, end) : walk(times, row, start, end);
    if (pane === panes[panes.length - 1]) starts.pop();
    else panes.push(pane);
    starts.push(row);
  }
  return { batch, panes, starts };
}

/** Only independent rows can be out of order, so there are no objects to keep together. */
function sorted({ readings, keys }: TrendBatch): TrendBatch {
  const order = sortedOrder(readings.times);
  return {
    readings: takeRows(readings, order),
    keys: keys.map((key) => take(key, order)),
    objects: undefined,
    isSorted: true,
  };
}

/** The first row after `row` that is not before `end`, in steps that double and then halve. */
function gallop(times: Float64Array, row: number, end: number): number {
  let last = row;
  let step = 1;
  for (; last + step < times.length && times[last + step] < end; step *= 2) last += step;
  for (; step >= 1; step >>= 1) if (last + step < times.length && times[last + step] < end) last += step;
  return last + 1;
}

function walk(times: Float64Array, row: number, start: number, end: number): number {
  let next = row + 1;
  while (next < times.length && times[next] < end && times[next] >= start) next++;
  return next;
}
