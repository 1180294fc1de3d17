import { countUpTo } from '../shared/windows/span.ts';
import type { PatternRows } from './part.ts';
import type { RowLog } from './row-log.ts';

interface Waiting {
  readonly rows: PatternRows;
  readonly keyIds: Int32Array;
  readonly firstPosition: number;
  /** How many of the rows are in the log. */
  admitted: number;
}

/** Parts that wait to enter a log. They go in a stretch at a time, so that the log stays small enough for the cache. */
export class Intake {
  readonly #log: RowLog;
  readonly #waiting: Waiting[] = [];

  constructor(log: RowLog) {
    this.#log = log;
  }

  add(rows: PatternRows, firstPosition: number): void {
    const keyIds = this.#log.keyTable.idsOf(rows.keys, rows.marks.length);
    this.#waiting.push({ rows, keyIds, firstPosition, admitted: 0 });
  }

  admitUpTo(time: number): void {
    for (let part; (part = this.#waiting.at(0)); this.#waiting.shift()) {
      const { rows, keyIds, firstPosition, admitted } = part;
      part.admitted = countUpTo(rows.times, time, true);
      if (part.admitted > admitted) this.#log.append(rows, keyIds, admitted, part.admitted, firstPosition);
      if (part.admitted < rows.times.length) return;
    }
  }
}
