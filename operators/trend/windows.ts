/** When TREND answers, and about which rows. Rows are summed by pane: a stretch of time that no window divides. */
import type { Progress } from '../operator.ts';

/** The times [start, end), and a number that rises from pane to pane. */
export interface Pane {
  readonly pane: number;
  readonly start: number;
  readonly end: number;
}

/** Some of a window's ticks: how many, their mean counted from its first, and the sum of their squares about that mean. */
export type Points = { readonly count: number; readonly centre: number; readonly spread: number };

export type Window = {
  /** Its panes are [low, high). */
  readonly low: number;
  readonly high: number;
  readonly from: number;
  readonly to: number;
  /** The x at which a forecast starts: that of the last tick, or of `to`. */
  readonly lastX: number;
  /** The panes that the input covers in full, as far as is known. Rows outside them are left out. */
  readonly covered?: readonly [low: number, high: number];
  /** The ticks that are points of the line, if not all are. */
  readonly points?: Points;
};

export interface Windows {
  /** Whether rows ever leave the window. */
  readonly slides: boolean;
  /** Absent if the one answer comes at the end. */
  readonly boundaries: Boundaries | undefined;
  paneOf(time: number): Pane;
  /** Where a pane starts. */
  timeOf(pane: number): number;
  /** The x of a row's point in a window. */
  xOf(time: number, window: Window): number;
  /** For the answer at the end: no pane before this can be in it, however the input goes on. */
  oldestPane(progress: Progress): number;
  atEnd(progress: Progress): Window;
  /** The window as it stands, which is made of whole panes. */
  current(progress: Progress): Window;
}

/** The boundaries of EMIT EVERY, by their number. */
export interface Boundaries {
  /** The first that comes after a pane. */
  after(pane: number): number;
  /** Undefined if the boundary has no answer yet. */
  windowAt(boundary: number, progress: Progress): Window | undefined;
}
