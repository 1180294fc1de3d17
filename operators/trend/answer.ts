import type { Value } from '../../protocol/columns/columns.ts';
import type { Method } from '../shared/probability/bracket.ts';
import type { Time } from '../shared/windows/timeline.ts';

/** One cell's line in one window. The line's fields are null where there are fewer than two ticks or times. */
export interface TrendAnswer {
  readonly from: Time;
  readonly to: Time;
  /** The grouped columns and their values; `{}` is the grand total. */
  readonly cell: Readonly<Record<string, Value>>;
  /** With ON CHANGE: the state that the cell has changed to. */
  readonly state?: 'firing' | 'resolved' | 'no_data';
  /** The expected number of true rows. */
  readonly count: number;
  /** The means over the worlds, with x = (t − `from`) / PER + 1. */
  readonly slope: number | null;
  readonly intercept: number | null;
  /** Their spread over the worlds. */
  readonly slope_sd: number | null;
  readonly intercept_sd: number | null;
  readonly covariance: number | null;
  /** The classical standard error of the slope, from how the points scatter about the line. */
  readonly scatter_sd: number | null;
  /** With CONF. The true probability lies in [`low`, `high`], which are null if the method is `estimated`. */
  readonly confidence?: number | null;
  readonly low?: number | null;
  readonly high?: number | null;
  /** With CONF, and for a line through readings that may not be there. */
  readonly method?: Method;
  /** With CONF: true if the bounds could not be made to settle HAVING. */
  readonly undecided?: boolean;
  /** Beside CONF(slope …): the same question of the slope behind the scatter. */
  readonly underlying_confidence?: number | null;
}
