/**
 * The chance of each state after the objects of a key's window. An object is a matrix of transitions, and the window is
 * their product. Nothing can be divided out of that, so a long window is kept in two halves about a pivot, as a queue
 * is in two stacks; then a row costs the same however long the window is.
 */
import { Scratch } from '../../../protocol/columns/scratch.ts';
import type { RowLog } from '../row-log.ts';
import type { Bounds } from './diagram.ts';
import type { Subsets } from './subsets.ts';

interface Halves {
  /** The objects before the pivot, and for each, the states' chances after it and the rest of those. */
  readonly objects: readonly number[];
  readonly chances: Float64Array;
  /** The first of them that is still in the window. */
  first: number;
  /** The product of the objects from the pivot up to `reached`, which is not included. */
  readonly since: Float64Array;
  reached: number;
}

const matrixScratch = new Scratch(Float64Array);

export function slidingStates({ size, letterOf }: Subsets, log: RowLog) {
  const halvesByKey = new Map<number, Halves>();
  const vector = new Float64Array(size);
  /** What a product was before the object at hand. */
  const before = new Float64Array(size * size);
  let tidyAt = 0;

  function givenTrue(row: number, object: number): Bounds {
    const { completes } = letterOf(log.marksOf(row));
    const chances = chancesBefore(object);
    let chance = 0;
    for (let state = 0; state < chances.length; state++) if (completes[state]) chance += chances[state];
    chance = Math.min(1, chance);
    return { low: chance, high: chance };
  }

  function tidy(): void {
    const { oldest, end } = log;
    if (oldest < tidyAt) return;
    for (const [key, { objects }] of halvesByKey) if (objects[objects.length - 1] < oldest) halvesByKey.delete(key);
    tidyAt = end;
  }

  function chancesBefore(object: number): Float64Array {
    const key = log.keyOf(object);
    vector.fill(0);
    let halves = halvesByKey.get(key);
    if (!halves || halves.objects[halves.objects.length - 1] < log.oldest) {
      const objects = log.objectsBefore(object, key);
      if (objects.length <= 2 * size) {
        vector[0] = 1;
        for (const each of objects) append(vector, each);
        return vector;
      }
      halvesByKey.set(key, (halves = halvesAbout(objects, object)));
    }
    while (halves.objects[halves.first] < log.oldest) halves.first++;
    for (; halves.reached < object; halves.reached = log.nextObject(halves.reached))
      append(halves.since, halves.reached);
    const { chances, since, first } = halves;
    for (let from = 0; from < size; from++) {
      const chance = chances[first * size + from];
      for (let to = 0; to < size; to++) vector[to] += chance * since[from * size + to];
    }
    return vector;
  }

  function halvesAbout(objects: readonly number[], pivot: number): Halves {
    const since = new Float64Array(size * size);
    for (let state = 0; state < size; state++) since[state * size + state] = 1;
    const product = matrixScratch.take(size * size);
    product.set(since);
    const chances = new Float64Array(objects.length * size);
    for (let at = objects.length - 1; at >= 0; at--) {
      prepend(objects[at], product);
      for (let state = 0; state < size; state++) chances[at * size + state] = product[state];
    }
    return { objects, chances, first: 0, since, reached: pivot };
  }

  /** `product` has any number of rows. */
  function append(product: Float64Array, object: number): void {
    for (let row = object, end = leaveOut(product, object); row < end; row++) {
      const { next } = letterOf(log.marksOf(row));
      const probability = log.probabilityOf(row);
      for (let line = 0; line < product.length; line += size) {
        for (let state = 0; state < size; state++) product[line + next[state]] += probability * before[line + state];
      }
    }
  }

  function prepend(object: number, product: Float64Array): void {
    for (let row = object, end = leaveOut(product, object); row < end; row++) {
      const { next } = letterOf(log.marksOf(row));
      const probability = log.probabilityOf(row);
      for (let state = 0; state < size; state++) {
        const line = next[state] * size;
        for (let to = 0; to < size; to++) product[state * size + to] += probability * before[line + to];
      }
    }
  }

  /** Keeps the product in `before`, and scales it to the worlds without the object. Gives the object's end. */
  function leaveOut(product: Float64Array, object: number): number {
    const end = log.objectEnd(object);
    const absent = log.chanceOfAbsence(object, end);
    for (let at = 0; at < product.length; at++) product[at] = absent * (before[at] = product[at]);
    return end;
  }

  return { givenTrue, tidy };
}
