/** Which ticks are points of the line: those at whose start the period's condition holds, and those with a row that passes it. */
import { DataError, grouped } from '../../protocol/errors.ts';
import type { Grid } from '../shared/windows/grid.ts';
import type { Period } from '../shared/windows/period.ts';
import { NO_RUNS, appendRun, runsFrom, unionOfRuns, type Runs } from '../shared/windows/runs.ts';
import { countUpTo } from '../shared/windows/span.ts';
import type { PeriodCondition } from './period-condition.ts';
import type { Points } from './windows.ts';

const MOST_TESTED_TICKS = 50_000_000;

export class PeriodTicks {
  readonly #ticks: Grid;
  readonly #holdsAt: PeriodCondition['holdsAt'];
  /** Of the ticks [from, to), the runs of those at whose start the condition holds. */
  #tested = { from: 0, to: 0, runs: [] as number[] };

  constructor(ticks: Grid, { holdsAt }: PeriodCondition) {
    this.#ticks = ticks;
    this.#holdsAt = holdsAt;
  }

  /** What a batch's rows show that the ticks' starts do not. `passes` has 1 for each row in the period. */
  seenIn(times: Float64Array, passes: Float64Array): Omit<Period, 'span'> {
    const [ticks, holdsAt] = [this.#ticks, this.#holdsAt];
    const ticksWith = (isPassing: boolean): number[] => {
      const found = new Set<number>();
      for (let row = 0, start = 0, end = 0; row < times.length; row++) {
        const time = times[row];
        if ((passes[row] === 1) !== isPassing || (time >= start && time < end) || Number.isNaN(time)) continue;
        const tick = ticks.indexOf(time);
        [start, end] = [ticks.start(tick), ticks.start(tick + 1)];
        found.add(tick);
      }
      return [...found];
    };
    const passed = runsFrom(ticksWith(true).filter((tick) => !holdsAt?.(ticks.start(tick))));
    return { passed, failed: holdsAt ? NO_RUNS : runsFrom(ticksWith(false)) };
  }

  /** Among the ticks [low, high). */
  pointsIn(low: number, high: number, period: Period): Points {
    const holdsAt = this.#holdsAt;
    const runs = holdsAt ? unionOfRuns(this.#holdingIn(low, high, holdsAt), period.passed) : untilFailure(period);
    let [count, centre, spread] = [0, 0, 0];
    for (let at = countUpTo(runs, low, true) & ~1; runs[at] < high; at += 2) {
      const start = Math.max(runs[at], low);
      const length = Math.min(runs[at + 1], high) - start;
      if (length <= 0) break;
      const distance = start - low + (length - 1) / 2 - centre;
      spread += (length * (length * length - 1)) / 12 + (distance * distance * count * length) / (count + length);
      count += length;
      centre += (distance * length) / count;
    }
    return { count, centre, spread };
  }

  /** Windows move forward, so each tick is tested once. */
  #holdingIn(low: number, high: number, holdsAt: (time: number) => boolean): Runs {
    if (high - low > MOST_TESTED_TICKS) {
      throw new DataError(
        `WHERE would have to be tested at more than ${grouped(MOST_TESTED_TICKS)} ticks, which is the limit. Use a longer PER, or only bounds such as time >= ….`,
      );
    }
    if (low < this.#tested.from || low > this.#tested.to) this.#tested = { from: low, to: low, runs: [] };
    const { to, runs } = this.#tested;
    for (let tick = to; tick < high; tick++) if (holdsAt(this.#ticks.start(tick))) appendRun(runs, tick, tick + 1);
    while (runs[1] <= low) runs.splice(0, 2);
    this.#tested = { from: low, to: Math.max(to, high), runs };
    return Float64Array.from(runs);
  }
}

/** Where the condition cannot be tested at a tick's start, a tick with no rows goes by the last one that has some. */
function untilFailure({ passed, failed }: Period): Runs {
  const runs: number[] = [];
  for (let at = 0; at < passed.length; at += 2) {
    const next = countUpTo(failed, passed[at + 1], true);
    appendRun(runs, passed[at], next % 2 === 1 ? passed[at + 1] : (failed[next] ?? Infinity));
  }
  return Float64Array.from(runs);
}
