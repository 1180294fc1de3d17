/**
 * The worlds in which some match ends at a row, for any pattern. A forward pass lists the threads that can be alive at
 * each object. A backward pass gives each the worlds in which it gets to the row, as a decision diagram.
 */
import { FITS } from '../automaton.ts';
import type { RowLog } from '../row-log.ts';
import type { Bounds, Chances } from './chances.ts';
import { ALL_WORLDS, Diagram, NO_WORLDS, someWorlds, type Worlds } from './diagram.ts';
import { isLastRow, type Thread, type Threads } from './threads.ts';

/** For one answer: how many threads may be listed over all the objects, and how many unions worked out. */
export const BUDGET = 200_000;

/** A thread's place among those at the next object; or what is known of it without following it. */
type Fate = number | Worlds;

/** For each thread at an object, and each choice of that object, the fates of the threads that come of it. */
type Layer = Fate[][][];

const UNKNOWN = someWorlds(0, 1);

export class Lineage implements Chances {
  readonly #threads: Threads;
  readonly #log: RowLog;

  constructor(threads: Threads, log: RowLog) {
    this.#threads = threads;
    this.#log = log;
  }

  givenTrue(finalRow: number, finalObject: number): Bounds {
    const log = this.#log;
    const marks = log.marksOf(finalRow);
    const objects = [];
    for (let each = log.firstOf(log.keyOf(finalRow)); each < finalObject; each = log.nextObject(each))
      objects.push(each);
    const ending = (thread: Thread): Worlds =>
      this.#threads.move(thread, finalRow, marks, log).completes ? ALL_WORLDS : NO_WORLDS;
    const shortcut = (thread: Thread): Worlds | undefined => {
      const { stage, run } = thread;
      if (!isLastRow(stage)) return undefined;
      if (stage.barriers.length === 0) return ending(thread);
      return (stage.judge(log, run, finalRow, marks) & FITS) === 0 ? NO_WORLDS : undefined;
    };

    const widest = Math.max(16, BUDGET / objects.length);
    const layers: Layer[] = [];
    const choices: number[][] = [];
    let alive = [this.#threads.idle];
    for (const object of objects) {
      const end = log.objectEnd(object);
      const rows = Array.from({ length: end - object }, (_, at) => object + at);
      const absence = log.chanceOfAbsence(object, end);
      const next: Thread[] = [];
      const fates = new Map<string, Fate>();
      const fateOf = (thread: Thread): Fate => {
        let fate = fates.get(thread.signature);
        if (fate === undefined) {
          fate = shortcut(thread) ?? (next.length < widest ? next.push(thread) - 1 : UNKNOWN);
          fates.set(thread.signature, fate);
        }
        return fate;
      };
      fateOf(this.#threads.idle);
      const outcomesOf = (thread: Thread): Fate[][] => {
        const outcomes = rows.map((row) =>
          this.#threads.move(thread, row, log.marksOf(row), log, finalRow).threads.map(fateOf),
        );
        return absence > 0 ? [...outcomes, [fateOf(thread)]] : outcomes;
      };
      layers.push(alive.map(outcomesOf));
      choices.push([...rows.map((row) => log.probabilityOf(row)), ...(absence > 0 ? [absence] : [])]);
      alive = next;
    }

    const diagram = new Diagram(choices, BUDGET);
    const [worlds] = layers.reduceRight((later, layer, object) => {
      const unite = (fates: readonly Fate[]): Worlds =>
        fates.reduce<Worlds>(
          (all, fate) => diagram.union(all, typeof fate === 'number' ? later[fate] : fate),
          NO_WORLDS,
        );
      return layer.map((outcomes) => diagram.decide(object, outcomes.map(unite)));
    }, alive.map(ending));
    return worlds;
  }
}
