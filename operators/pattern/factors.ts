/** A match's confidence by its definition: one factor for each of its rows, and one for each object in its way. */
import type { Stage } from './automaton.ts';
import { chanceOfNone, type RowLog } from './row-log.ts';
import type { Run } from './run.ts';
import type { Window } from './window.ts';

export interface Factor {
  /** Whether the row has to be true, or the rows have to be absent. */
  readonly isTrue: boolean;
  /** The component that takes the row, or what forbids the rows. */
  readonly reason: string;
  readonly rows: readonly number[];
  readonly chance: number;
}

/** In the order of their rows. The log has to chain its keys. */
export function factorsOf(match: Run, stages: readonly Stage[], log: RowLog, window: Window): Factor[] {
  const factors: Factor[] = [];
  const passOver = ({ barriers }: Stage, run: Run, isInGap: (object: number) => boolean): void => {
    if (barriers.length === 0) return;
    for (let object = log.nextObject(run.row); object < log.end && isInGap(object); object = log.nextObject(object)) {
      const rows = [];
      let [sum, reason] = [0, ''];
      for (let row = object, end = log.objectEnd(object); row < end; row++) {
        const barrier = barriers.find(({ test, needsMatch }) =>
          test(log, needsMatch ? match : run, row, log.marksOf(row)),
        );
        if (!barrier) continue;
        rows.push(row);
        sum += log.probabilityOf(row);
        reason ||= barrier.reason;
      }
      if (rows.length > 0) factors.push({ isTrue: false, reason, rows, chance: chanceOfNone(sum, rows.length) });
    }
  };

  let stage = stages[0];
  for (const { row, previous, count } of match.path()) {
    if (previous) {
      stage = (count > 1 ? stage.longer : stage.onward) as Stage;
      passOver(stage, previous, (object) => log.objectEnd(object) <= row);
    }
    factors.push({ isTrue: true, reason: stage.component?.name ?? '', rows: [row], chance: log.probabilityOf(row) });
  }
  const start = log.timeOf(match.start);
  if (stage.onward) passOver(stage.onward, match, (object) => !window.hasEnded(start, log.timeOf(object)));
  return factors;
}
