import type { Run } from './run.ts';

/** Where answers go, in their order within a key. The true confidence lies in [`low`, `high`]. */
export interface Findings {
  add(match: Run, time: number, low: number, high: number): void;
}

/** Turns a log's rows into answers. It holds nothing that could not be made again from the log. */
export interface Finder {
  /** Takes in the object with these rows. The log's rows before its window have been dropped. */
  step(from: number, to: number): void;
  /** The window that starts at this row is over. */
  expire?(row: number): void;
  /** Lets go of what belongs to dropped rows. */
  tidy(): void;
  /** How many matches wait for the end of their window. */
  countWaiting?(): number;
}
