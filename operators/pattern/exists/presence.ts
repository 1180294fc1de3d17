/** PATTERN EXISTS … EMIT EVERY: for each partition and period, the chance that some match ends in it. */
import { group, keyFrom } from '../../shared/keys/grouping.ts';
import type { Grid } from '../../shared/windows/grid.ts';
import type { Design } from '../design.ts';
import type { MakeFinder } from '../finder.ts';
import { MUTE } from '../marks.ts';
import type { RowLog } from '../row-log.ts';
import { Run } from '../run.ts';
import type { Bounds } from './diagram.ts';

/** The chance that some match of a key ends in a period, given the first and the last of its rows there that could end one. */
type Between = (firstRow: number, lastRow: number) => Bounds;

/** Written so that small chances keep their digits. */
const either = (a: number, b: number): number => a + (1 - a) * b;

/** `bit` is that of the last component. */
export function presence(design: Design, grid: Grid, bit: number, chancesOf: (log: RowLog) => Between): MakeFinder {
  return (log, findings) => {
    const between = chancesOf(log);
    /** For each key, the first and the last of its rows in the open period that could end a match. */
    const spans = new Map<number, { readonly first: number; last: number }>();
    let periodEnd = -Infinity;

    function read(from: number, to: number): void {
      for (let row = from; row < to; row++) {
        if ((log.marksOf(row) & (bit | MUTE)) !== bit) continue;
        reach(log.timeOf(row), false);
        const span = spans.get(log.keyOf(row));
        if (span) span.last = row;
        else spans.set(log.keyOf(row), { first: row, last: row });
      }
    }

    function reach(now: number, hasEnded: boolean): void {
      if (now < periodEnd && !hasEnded) return;
      if (spans.size > 0) answer();
      if (!Number.isFinite(now)) return;
      const period = grid.indexOf(now);
      periodEnd = grid.start(period + 1);
      log.expire(grid.start(period), design.window);
    }

    /** No object has rows under two keys, so a partition's keys are independent. */
    function answer(): void {
      const keys = log.keyTable.keysOf(Int32Array.from(spans.keys())).slice(0, design.routing.routeWidth);
      const { codes: partitionOf } = group(keys.map(keyFrom), new Int32Array(spans.size));
      const partitions: { row: number; low: number; high: number }[] = [];
      [...spans.values()].forEach(({ first, last }, at) => {
        const { low, high } = between(first, last);
        const partition = (partitions[partitionOf[at]] ??= { row: first, low: 0, high: 0 });
        partition.low = either(partition.low, low);
        partition.high = either(partition.high, high);
      });
      for (const { row, low, high } of partitions) {
        if (high > 0) findings.add(new Run(row, undefined, false, 1), periodEnd, low, high);
      }
      spans.clear();
    }

    return { read, reach, firstOpenRow: () => [...spans.values()].at(0)?.first };
  };
}

/** Where a match is one row, the objects are independent tries. */
export function singleRows(bit: number, log: RowLog): Between {
  return (firstRow, lastRow) => {
    let chance = 0;
    for (let object = firstRow; object <= lastRow; object = log.nextObject(object)) {
      let sum = 0;
      for (let row = object, end = log.objectEnd(object); row < end; row++) {
        if ((log.marksOf(row) & bit) !== 0) sum += log.probabilityOf(row);
      }
      chance = either(chance, Math.min(1, sum));
    }
    return { low: chance, high: chance };
  };
}
