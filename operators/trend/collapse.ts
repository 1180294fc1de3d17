import type { Groups } from '../keys/grouping.ts';
import { Scratch } from '../scratch.ts';
import { TIE } from '../ties.ts';
import type { Readings } from './model.ts';

/** Readings that may still be alternatives of each other, each with its entry. */
export interface Alternatives {
  readonly readings: Readings;
  readonly entries: Int32Array;
  /** Where each object's readings start, and then their number. */
  readonly objects: Int32Array;
}

const latestScratch = new Scratch(Int32Array);
const offsetScratch = new Scratch(Float64Array);

/** Room for the result of one collapse at a time. */
export class Collapser {
  readonly #numbers = Array.from({ length: 5 }, () => new Scratch(Float64Array));
  readonly #codes = Array.from({ length: 2 }, () => new Scratch(Int32Array));

  /**
   * Makes one reading of an object's alternatives in each entry, where `entries` maps their entries so far to new ones.
   * Alternatives exclude each other, so their variances do not add up; those of the resulting readings do.
   */
  collapse(
    { readings, entries: old, objects }: Alternatives,
    entries: Pick<Groups, 'size'> & { codes?: Int32Array },
  ): Alternatives {
    const { times, probabilities, means, variances, spreads } = readings;
    const [newTimes, weights, newMeans, squares, noises] = this.#numbers.map((scratch) => scratch.take(old.length));
    const newEntries = this.#codes[0].take(old.length);
    const newObjects = this.#codes[1].take(objects.length);
    const offsets = offsetScratch.take(old.length);
    const latest = latestScratch.zeros(entries.size);
    const { codes } = entries;

    // Sums are about each new reading's first mean, so that large values with a small spread keep it.
    let count = 0;
    for (let object = 0; object < objects.length - 1; object++) {
      const first = (newObjects[object] = count);
      for (let row = objects[object]; row < objects[object + 1]; row++) {
        const entry = codes ? codes[old[row]] : old[row];
        let at = latest[entry] - 1;
        if (at < first) {
          latest[entry] = (at = count++) + 1;
          newEntries[at] = entry;
          newTimes[at] = times[row];
          newMeans[at] = means[row];
          weights[at] = offsets[at] = squares[at] = 0;
          if (variances) noises[at] = 0;
        }
        const offset = means[row] - newMeans[at];
        weights[at] += probabilities[row];
        offsets[at] += probabilities[row] * offset;
        squares[at] += probabilities[row] * (offset * offset + (spreads ? spreads[row] : 0));
        if (variances) noises[at] += probabilities[row] * variances[row];
      }
    }
    newObjects[objects.length - 1] = count;
    for (let at = 0; at < count; at++) {
      const scale = 1 / weights[at];
      const offset = offsets[at] * scale;
      const variance = squares[at] * scale - offset * offset;
      newMeans[at] += offset;
      squares[at] = variance > 0 ? variance : 0;
      if (variances) noises[at] *= scale;
      if (weights[at] > 1 - TIE) weights[at] = 1;
    }
    const [t, p, m, s, v] = [newTimes, weights, newMeans, squares, noises].map((numbers) => numbers.subarray(0, count));
    return {
      readings: { times: t, probabilities: p, means: m, spreads: s, variances: variances && v },
      entries: newEntries.subarray(0, count),
      objects: newObjects,
    };
  }
}
