import { positionsOf, takeCodes } from '../../protocol/columns.ts';
import { bucket } from '../keys/grouping.ts';
import type { Readings } from './model.ts';
import { joinKept, takeReadings, type Kept } from './part.ts';

const SMALL = 4096;

type Test = (cell: number, time: number) => boolean;

function where(kept: Kept, test: Test): Kept {
  const flags = new Uint8Array(kept.cells.length);
  for (let row = 0; row < flags.length; row++) flags[row] = +test(kept.cells[row], kept.times[row]);
  const rows = positionsOf(flags, 1);
  return rows.length === flags.length ? kept : { ...takeReadings(kept, rows), cells: takeCodes(kept.cells, rows) };
}

/** The readings that an owner keeps beside their sums. */
export class KeptReadings {
  #parts: Kept[] = [];
  #count = 0;
  #tidyAt = SMALL;

  /** Those that pass the test, or undefined if none was ever added. */
  of(test: Test): Kept | undefined {
    const all = joinKept(this.#parts);
    this.#parts = all ? [all] : [];
    return all && where(all, test);
  }

  add(kept: Kept): void {
    if (kept.cells.length > 0) this.#parts.push(kept);
    this.#count += kept.cells.length;
  }

  /** Drops the readings that fail the test, but only once there are twice as many as it last left. */
  tidy(test: Test): void {
    if (this.#count <= this.#tidyAt) return;
    this.#parts = [this.of(test) as Kept];
    this.#count = this.#parts[0].cells.length;
    this.#tidyAt = 2 * this.#count + SMALL;
  }

  /** Each cell's readings at the times [low, high). They are sorted out at the first call. */
  byCell(low: number, high: number, cellCount: number): (cell: number) => Readings {
    let find: ((cell: number) => Readings) | undefined;
    const index = (): ((cell: number) => Readings) => {
      const inside = this.of((_, time) => time >= low && time < high) as Kept;
      const { rows, starts } = bucket({ codes: inside.cells, size: cellCount });
      return (cell) => takeReadings(inside, rows.subarray(starts[cell], starts[cell + 1]));
    };
    return (cell) => (find ??= index())(cell);
  }
}
