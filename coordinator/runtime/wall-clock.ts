import type { Journal } from '../checkpoint/journal.ts';
import type { Keeper } from '../contract/delivery.ts';

const TICK_MS = 100;

/**
 * Moves a stream's clock through silence. Rows that came in time must not be late for having waited on the query. So at the
 * start, and after the query or the process has been held up, the rows alone move the clock until they stop coming.
 */
export function followWallClock(
  journal: Journal,
  lateness: number,
  keeper: Keeper | undefined,
  fail: (error: Error) => void,
): NodeJS.Timeout {
  let isCatchingUp = true;
  let last = { end: journal.log.end, time: performance.now() };
  return setInterval(() => {
    const hasHeard = journal.log.end > last.end;
    const isOverdue = performance.now() - last.time > 2 * TICK_MS;
    isCatchingUp = !journal.isIdle || (isCatchingUp ? hasHeard : isOverdue);
    const now = keeper?.fedUpTo() ?? Date.now();
    if (!isCatchingUp && now > -Infinity) journal.write({ clock: now - lateness }).catch(fail);
    last = { end: journal.log.end, time: performance.now() };
  }, TICK_MS);
}
