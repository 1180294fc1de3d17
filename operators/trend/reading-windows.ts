import type { Progress } from '../operator.ts';
import type { Grid } from '../shared/windows/grid.ts';
import type { Reach } from '../shared/windows/reach.ts';
import { justAfter } from '../shared/windows/span.ts';
import type { Timeline } from '../shared/windows/timeline.ts';
import type { TrendSyntax } from './syntax.ts';
import type { Boundaries, Pane, Window, Windows } from './windows.ts';

/** The windows of a line through readings. A pane's number is its first time. */
export class ReadingWindows implements Windows {
  readonly slides: boolean;
  readonly boundaries: Boundaries | undefined;
  readonly #per: number;
  readonly #reach: Reach | undefined;
  readonly #every: Grid | undefined;

  constructor({ per, within, every }: TrendSyntax, timeline: Timeline) {
    this.#per = timeline.lengthOf(per);
    this.#reach = within && timeline.reachOf(within, every);
    this.slides = within !== undefined;
    const grid = (this.#every = every && timeline.gridOf(every));
    this.boundaries = grid && {
      after: (pane) => grid.indexOf(pane) + 1,
      windowAt: (boundary, { clock, span, hasEnded }) => {
        const end = grid.start(boundary);
        if (end > clock && !(hasEnded && grid.start(boundary - 1) <= span.last)) return undefined;
        return this.#windowTo(end, span.first);
      },
    };
  }

  paneOf(time: number): Pane {
    const grid = this.#every;
    // A window that ends with the input could start at any time.
    if (!grid)
      return this.slides ? { pane: time, start: time, end: time } : { pane: 0, start: -Infinity, end: Infinity };
    const period = grid.indexOf(time);
    let [start, end] = [grid.start(period), grid.start(period + 1)];
    if (this.#reach) {
      const opening = (boundary: number): number => this.#startOf(grid.start(boundary));
      const near = grid.indexOf(this.#reach.lastEndUpTo(time));
      const boundary = opening(near) > time ? near - 1 : opening(near + 1) <= time ? near + 1 : near;
      [start, end] = [Math.max(start, opening(boundary)), Math.min(end, opening(boundary + 1))];
    }
    return { pane: start, start, end };
  }

  timeOf(pane: number): number {
    return pane;
  }

  xOf(time: number, { from }: Window): number {
    return (time - from) / this.#per + 1;
  }

  oldestPane({ span: { last } }: Progress): number {
    return justAfter(this.#startOf(last));
  }

  atEnd({ span: { first, last } }: Progress): Window {
    const start = this.#reach?.back(last) ?? -Infinity;
    return this.#window(justAfter(start), Infinity, Math.max(start, first), last);
  }

  current(progress: Progress): Window {
    if (!this.#every) return this.atEnd(progress);
    return this.#windowTo(this.#every.start(this.#every.indexOf(progress.clock) + 1), progress.span.first);
  }

  #windowTo(end: number, first: number): Window {
    const start = this.#startOf(end);
    return this.#window(start, end, Math.max(start, first), end);
  }

  #startOf(end: number): number {
    return this.#reach?.startOf(end) ?? -Infinity;
  }

  #window(low: number, high: number, from: number, to: number): Window {
    return { low, high, from, to, lastX: (to - from) / this.#per + 1 };
  }
}
