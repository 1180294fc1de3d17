/**
 * The worlds in which some match ends where it should, for any pattern. A forward pass lists the threads that can be
 * alive at each object. A backward pass gives each the worlds in which it gets there, as a decision diagram.
 */
import { FITS } from '../automaton.ts';
import type { RowLog } from '../row-log.ts';
import type { Window } from '../window.ts';
import { ALL_WORLDS, NO_WORLDS, someWorlds, type Bounds, type Worlds } from './diagram.ts';
import { BUDGET, FEWEST_THREADS, boundsOf, type Fate, type Layer } from './layers.ts';
import { isLastRow, type Thread, type Threads } from './threads.ts';

/** The latest few objects are tried first, as they often make a match all but sure; then this many times as many. */
const [FEWEST_OBJECTS, GROWTH, MOST_OBJECTS] = [24, 4, 24 * 4 ** 6];
const ROUNDING = 1e-12;

const UNKNOWN = someWorlds(0, 1);

/** Where a match has to end. */
interface Goal {
  /** Set if at one row, which is true and comes after all the objects. */
  readonly finalRow?: number;
  /** Otherwise at any row from this one on. */
  readonly firstRow: number;
  /** What the bounds will be multiplied by. */
  readonly weight: number;
  /** Tells apart the threads whose futures differ. */
  nameOf(thread: Thread): string;
  /** The worlds of a thread that waits from this object on, if they are plain to see. There are none after the last. */
  settle(thread: Thread, object: number | undefined): Worlds | undefined;
}

/** Bounds that are within `precision` of each other will do, if they are above the floor. */
export function lineageOf(threads: Threads, log: RowLog, window: Window, precision: number, floor: number) {
  function givenTrue(finalRow: number, finalObject: number): Bounds {
    const marks = log.marksOf(finalRow);
    return bounds(log.objectsBefore(finalObject, log.keyOf(finalRow)), {
      finalRow,
      firstRow: finalRow,
      weight: log.probabilityOf(finalRow),
      nameOf: ({ signature }) => signature,
      settle: (thread, object) => {
        const { stage, run } = thread;
        if (object === undefined || (isLastRow(stage) && stage.barriers.length === 0))
          return threads.move(thread, finalRow, marks, log).completes ? ALL_WORLDS : NO_WORLDS;
        return isLastRow(stage) && (stage.judge(log, run, finalRow, marks) & FITS) === 0 ? NO_WORLDS : undefined;
      },
    });
  }

  function between(firstRow: number, lastRow: number): Bounds {
    const hasEnded = ({ run }: Thread, row: number): boolean =>
      !!run && window.hasEnded(log.timeOf(run.start), log.timeOf(row));
    return bounds(log.objectsBefore(lastRow + 1, log.keyOf(lastRow)), {
      firstRow,
      weight: 1,
      nameOf: (thread) =>
        thread.run && hasEnded(thread, lastRow)
          ? `${thread.signature} @${log.timeOf(thread.run.start)}`
          : thread.signature,
      settle: (thread, object) => (object === undefined || hasEnded(thread, object) ? NO_WORLDS : undefined),
    });
  }

  /** A match among the latest objects is a match whatever came before, so each try gives a lower bound. */
  function bounds(objects: readonly number[], goal: Goal): Bounds {
    let [low, high] = [0, 1];
    for (let count = FEWEST_OBJECTS; count <= MOST_OBJECTS; count *= GROWTH) {
      const isAll = 2 * count >= objects.length;
      const found = solve(isAll ? objects : objects.slice(-count), goal, isAll);
      low = Math.max(low, found.low);
      if (isAll) high = found.high;
      if (isAll || willDo({ low, high }, goal)) break;
    }
    return { low, high: high - low <= ROUNDING * high ? low : high };
  }

  function willDo({ low, high }: Bounds, { weight }: Goal): boolean {
    if (high - low <= ROUNDING * high || weight * high <= floor) return true;
    return weight * (high - low) <= precision && weight * low > floor;
  }

  function solve(objects: readonly number[], goal: Goal, triesHard: boolean): Bounds {
    const widest = Math.max(FEWEST_THREADS, BUDGET / objects.length);
    const layers: Layer[] = [];
    const choices: number[][] = [];
    const settled = goal.settle(threads.idle, objects.at(0));
    if (settled) return settled;

    let alive = [threads.idle];
    for (const [at, object] of objects.entries()) {
      const end = log.objectEnd(object);
      const rows = Array.from({ length: end - object }, (_, choice) => object + choice);
      const absence = log.chanceOfAbsence(object, end);
      const next: Thread[] = [];
      const fates = new Map<string, Fate>();
      const fateOf = (thread: Thread): Fate => {
        const name = goal.nameOf(thread);
        let fate = fates.get(name);
        if (fate !== undefined) return fate;
        fate = goal.settle(thread, objects.at(at + 1)) ?? (next.length < widest ? next.push(thread) - 1 : UNKNOWN);
        fates.set(name, fate);
        return fate;
      };
      const outcomesOf = (thread: Thread): Fate[][] => {
        const outcomes = rows.map((row) => {
          const outcome = threads.move(thread, row, log.marksOf(row), log, goal.finalRow);
          return outcome.completes && row >= goal.firstRow ? [ALL_WORLDS] : outcome.threads.map(fateOf);
        });
        return absence > 0 ? [...outcomes, [fateOf(thread)]] : outcomes;
      };
      layers.push(alive.map(outcomesOf));
      choices.push([...rows.map((row) => log.probabilityOf(row)), ...(absence > 0 ? [absence] : [])]);
      alive = next;
    }

    const rough = boundsOf(layers, choices, BUDGET / 25);
    return !triesHard || willDo(rough, goal) ? rough : boundsOf(layers, choices, BUDGET);
  }

  return { givenTrue, between };
}
