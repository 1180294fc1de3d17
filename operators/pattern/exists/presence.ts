/** PATTERN EXISTS … EMIT EVERY: for each partition and period, the chance that some match ends in it. */
import { group, keyFrom } from '../../shared/keys/grouping.ts';
import type { Grid } from '../../shared/windows/grid.ts';
import type { Finder, Findings } from '../finder.ts';
import { MUTE } from '../marks.ts';
import type { RowLog } from '../row-log.ts';
import { Run } from '../run.ts';
import type { Window } from '../window.ts';
import type { Bounds, PeriodChances } from './chances.ts';

interface Periods {
  readonly grid: Grid;
  /** That of the last component. */
  readonly bit: number;
  readonly window: Window;
  /** How many of a key's columns are the partition's. */
  readonly partitionWidth: number;
}

/** Written so that small chances keep their digits. */
const either = (a: number, b: number): number => a + (1 - a) * b;

export class Presence implements Finder {
  firstOpenRow: number | undefined;
  readonly #periods: Periods;
  readonly #chances: PeriodChances;
  readonly #log: RowLog;
  readonly #findings: Findings;
  /** The end of the open period; and for each key, the first and the last of its rows there that could end a match. */
  #end = -Infinity;
  readonly #spans = new Map<number, { readonly first: number; last: number }>();

  constructor(periods: Periods, chances: PeriodChances, log: RowLog, findings: Findings) {
    this.#periods = periods;
    this.#chances = chances;
    this.#log = log;
    this.#findings = findings;
  }

  read(from: number, to: number): void {
    const log = this.#log;
    const { bit } = this.#periods;
    for (let row = from; row < to; row++) {
      if ((log.marksOf(row) & (bit | MUTE)) !== bit) continue;
      this.reach(log.timeOf(row), false);
      this.firstOpenRow ??= row;
      const span = this.#spans.get(log.keyOf(row));
      if (span) span.last = row;
      else this.#spans.set(log.keyOf(row), { first: row, last: row });
    }
  }

  reach(now: number, hasEnded: boolean): void {
    if (now < this.#end && !hasEnded) return;
    if (this.#spans.size > 0) this.#answer();
    if (!Number.isFinite(now)) return;
    const { grid, window } = this.#periods;
    const period = grid.indexOf(now);
    this.#end = grid.start(period + 1);
    this.#log.expire(grid.start(period), window);
  }

  /** No object has rows under two keys, so a partition's keys are independent. */
  #answer(): void {
    const keys = this.#log.keyTable.keysOf(Int32Array.from(this.#spans.keys())).slice(0, this.#periods.partitionWidth);
    const { codes: partitionOf } = group(keys.map(keyFrom), new Int32Array(this.#spans.size));
    const partitions: { row: number; low: number; high: number }[] = [];
    [...this.#spans.values()].forEach(({ first, last }, at) => {
      const { low, high } = this.#chances.between(first, last);
      const partition = (partitions[partitionOf[at]] ??= { row: first, low: 0, high: 0 });
      partition.low = either(partition.low, low);
      partition.high = either(partition.high, high);
    });
    for (const { row, low, high } of partitions) {
      if (high > 0) this.#findings.add(new Run(row, undefined, false, 1), this.#end, low, high);
    }
    this.#spans.clear();
    this.firstOpenRow = undefined;
  }
}

/** Where a match is one row, the objects are independent tries. */
export class SingleRows implements PeriodChances {
  readonly #bit: number;
  readonly #log: RowLog;

  constructor(bit: number, log: RowLog) {
    this.#bit = bit;
    this.#log = log;
  }

  between(firstRow: number, lastRow: number): Bounds {
    const log = this.#log;
    let chance = 0;
    for (let object = firstRow; object <= lastRow; object = log.nextObject(object)) {
      let sum = 0;
      for (let row = object, end = log.objectEnd(object); row < end; row++) {
        if ((log.marksOf(row) & this.#bit) !== 0) sum += log.probabilityOf(row);
      }
      chance = either(chance, Math.min(1, sum));
    }
    return { low: chance, high: chance };
  }
}
