import type { RowLog } from './row-log.ts';
import type { Run } from './run.ts';

/** Where answers go, in their order within a key. The true confidence lies in [`low`, `high`]. */
export interface Findings {
  add(match: Run, time: number, low: number, high: number): void;
}

export type MakeFinder = (log: RowLog, findings: Findings) => Finder;

/** Turns a log's rows into answers. It holds nothing that could not be made again from the log. */
export interface Finder {
  /** Takes in these rows, which are whole objects. */
  read(from: number, to: number): void;
  /** Every row before `now` has been read. Gives the answers that waited for that, and expires the log. */
  reach(now: number, hasEnded: boolean): void;
  /** The first row that has been read, but has an answer still to come. */
  firstOpenRow?(): number | undefined;
  /** Lets go of what belongs to dropped rows. */
  tidy?(): void;
  /** How many matches wait for the end of their window. */
  countWaiting?(): number;
}
