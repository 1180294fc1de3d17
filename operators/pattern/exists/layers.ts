/** The backward pass of a lineage: from what each object does to each thread, to the chance of reaching the goal. */
import { Diagram, NO_WORLDS, type Bounds, type Worlds } from './diagram.ts';

/** For one answer: how many threads may be listed over all the objects, and how many unions worked out. */
export const BUDGET = 100_000;
/** However many objects there are, each may have this many threads. */
export const FEWEST_THREADS = 16;

/** A thread's place among those at the next object; or what is known of it without following it. */
export type Fate = number | Worlds;

/** For each thread at an object, and each choice of that object, the fates of the threads that come of it. */
export type Layer = Fate[][][];

/** The first layer has one thread. `choices` has the probabilities of each object's choices. */
export function boundsOf(layers: readonly Layer[], choices: readonly (readonly number[])[], budget: number): Bounds {
  const diagram = new Diagram(choices, budget + FEWEST_THREADS * layers.length);
  const unite = (fates: readonly Fate[], next: readonly Worlds[]): Worlds =>
    fates.reduce<Worlds>((all, fate) => diagram.union(all, typeof fate === 'number' ? next[fate] : fate), NO_WORLDS);
  const worlds = layers.map((): Worlds[] => []);
  for (let object = layers.length - 1; object >= 0; object--) {
    const next = worlds.at(object + 1) ?? [];
    const branchesOf = (outcomes: Fate[][]): Worlds[] => outcomes.map((fates) => unite(fates, next));
    worlds[object] = layers[object].map((outcomes) => diagram.decide(object, branchesOf(outcomes)));
  }
  let [[{ low, high }]] = worlds;
  if (low === high) return { low, high };

  // Until some thread succeeds unseen, no world does better than one in which all of a layer's threads are alive.
  const mayHaveSucceeded = (fate: Fate): boolean => typeof fate !== 'number' && fate !== NO_WORLDS;
  const firstUnseen = layers.findIndex((layer) => layer.flat(2).some(mayHaveSucceeded));
  diagram.budget = budget / 2;
  for (let back = 1; firstUnseen + 1 - back > 0 && diagram.budget > 0; back = Math.ceil(1.5 * back))
    high = Math.min(high, unite(worlds[firstUnseen + 1 - back], []).high);
  return { low, high };
}
