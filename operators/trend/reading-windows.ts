import type { Progress } from '../operator.ts';
import { justAfter } from '../shared/windows/span.ts';
import type { Timeline } from '../shared/windows/timeline.ts';
import type { TrendSyntax } from './syntax.ts';
import type { Pane, Window, Windows } from './windows.ts';

/** The windows of a line through readings. A pane's number is its first time. */
export function readingWindows({ per, within, every }: TrendSyntax, timeline: Timeline): Windows {
  const unit = timeline.lengthOf(per);
  const reach = within && timeline.reachOf(within, every);
  const grid = every && timeline.gridOf(every);
  const startOf = (end: number): number => reach?.startOf(end) ?? -Infinity;

  function paneOf(time: number): Pane {
    // A window that ends with the input could start at any time.
    if (!grid) return reach ? { pane: time, start: time, end: time } : { pane: 0, start: -Infinity, end: Infinity };
    const period = grid.indexOf(time);
    let [start, end] = [grid.start(period), grid.start(period + 1)];
    if (reach) {
      const opening = (boundary: number): number => reach.startOf(grid.start(boundary));
      const near = grid.indexOf(reach.lastEndUpTo(time));
      const boundary = opening(near) > time ? near - 1 : opening(near + 1) <= time ? near + 1 : near;
      [start, end] = [Math.max(start, opening(boundary)), Math.min(end, opening(boundary + 1))];
    }
    return { pane: start, start, end };
  }

  function windowTo(to: number, { span }: Progress, start = startOf(to)): Window {
    const from = Math.max(start, span.first);
    return { low: start, high: to, from, to, lastX: (to - from) / unit + 1 };
  }

  /** It takes in the last row, and so leaves out a row at its very start. */
  function atEnd(progress: Progress): Window {
    const start = reach?.back(progress.span.last) ?? -Infinity;
    return { ...windowTo(progress.span.last, progress, start), low: justAfter(start), high: Infinity };
  }

  return {
    slides: reach !== undefined,
    paneOf,
    timeOf: (pane) => pane,
    xOf: (time, { from }) => (time - from) / unit + 1,
    oldestPane: ({ span }) => justAfter(startOf(span.last)),
    atEnd,
    current: grid ? (progress) => windowTo(grid.start(grid.indexOf(progress.clock) + 1), progress) : atEnd,
    boundaries: grid && {
      after: (pane) => grid.indexOf(pane) + 1,
      windowAt(boundary, progress) {
        const { clock, span, hasEnded } = progress;
        const end = grid.start(boundary);
        if (end > clock && !(hasEnded && grid.start(boundary - 1) <= span.last)) return undefined;
        return windowTo(end, progress);
      },
    },
  };
}
