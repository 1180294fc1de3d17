/**
 * Where no condition spans two events, all that matters of a world's past is its set of threads. These sets are the
 * states of a deterministic automaton, and the chance of each is carried from one object to the next.
 */
import { cached } from '../../shared/cached.ts';
import { MUTE, ALTERNATIVE } from '../marks.ts';
import { RowLog } from '../row-log.ts';
import type { Thread, Threads } from './threads.ts';

export const MAX_STATES = 256;

/** What a true row with certain marks does in each state. State 0 is the one before any row. */
interface Letter {
  readonly next: number[];
  readonly completes: boolean[];
}

export interface Subsets {
  readonly size: number;
  readonly letterOf: (marks: number) => Letter;
}

/** Undefined if there are more than `MAX_STATES`. */
export function subsetsOf(threads: Threads, alphabet: readonly number[]): Subsets | undefined {
  const noRows = new RowLog(0, false);
  const letters = new Map(alphabet.map((marks): [number, Letter] => [marks, { next: [], completes: [] }]));
  const states: Thread[][] = [[threads.idle]];
  const numbers = new Map([[threads.idle.signature, 0]]);
  for (const state of states) {
    for (const [marks, letter] of letters) {
      const outcomes = state.map((thread) => threads.move(thread, 0, marks, noRows));
      const next = new Map(outcomes.flatMap((outcome) => outcome.threads).map((thread) => [thread.signature, thread]));
      const name = [...next.keys()].sort().join();
      letter.next.push(cached(numbers, name, () => states.push([...next.values()]) - 1));
      letter.completes.push(outcomes.some(({ completes }) => completes));
    }
    if (states.length > MAX_STATES) return undefined;
  }
  return { size: states.length, letterOf: (marks) => letters.get(marks & ~(MUTE | ALTERNATIVE)) as Letter };
}
