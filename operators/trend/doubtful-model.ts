import { TIE } from '../shared/probability/ties.ts';
import type { Model, Readings, Stretch } from './model.ts';
import { ANCHOR_X, ANCHOR_Y, MOMENTS, N, joinMoments } from './moments.ts';
import { PRESENCE, addPresence, addPresenceVariance, addShifted } from './presence.ts';
import { sumReadings } from './readings-model.ts';
import type { Sketch } from './sketch.ts';
import type { Window } from './windows.ts';
import { MOST_LISTED, sketchOverWorlds } from './worlds.ts';

/** An entry, and a summary: the moments of the certain readings; those of the doubtful ones, and their presence sums; their number. */
const DOUBTFUL = MOMENTS;
const DOUBT = 2 * MOMENTS;
const DOUBTERS = DOUBT + PRESENCE;
const WIDTH = DOUBTERS + 1;

/** A cell that expects no more readings than this is too small to be linearised, and is sampled, if it has few enough. */
const SMALL_COUNT = 24;
const MOST_SAMPLED = 2048;

/**
 * TREND of readings that may or may not be there, which has no closed form. A cell's worlds are listed if they are few,
 * sampled if it is small, and otherwise the line is linearised about the probability-weighted one.
 */
export class DoubtfulModel implements Model {
  readonly entryWidth = WIDTH;
  readonly summaryWidth = WIDTH;
  readonly #per: number;
  readonly #all = new Float64Array(MOMENTS);
  readonly #doubt = new Float64Array(PRESENCE);

  constructor(per: number) {
    this.#per = per;
  }

  accumulate(rows: Stretch, touched: Int32Array, into: Float64Array): void {
    const { times, probabilities, means } = rows.readings;
    sumReadings(rows, touched, into, WIDTH, DOUBTFUL);
    for (let row = rows.start; row < rows.end; row++) {
      if (probabilities[row] === 1) continue;
      const at = rows.cells[row] * WIDTH;
      const dx = times[row] - into[at + DOUBTFUL + ANCHOR_X];
      addPresence(into, at + DOUBT, dx, means[row] - into[at + DOUBTFUL + ANCHOR_Y], probabilities[row]);
      into[at + DOUBTERS]++;
    }
  }

  isEmpty(entries: Float64Array, at: number): boolean {
    return entries[at + N] + entries[at + DOUBTERS] === 0;
  }

  combine(into: Float64Array, at: number, entries: Float64Array, entryAt: number): void {
    joinMoments(into, at, into, at, entries, entryAt);
    if (entries[entryAt + DOUBTERS] === 0) return;
    const [x, y] = [into[at + DOUBTFUL + ANCHOR_X], into[at + DOUBTFUL + ANCHOR_Y]];
    joinMoments(into, at + DOUBTFUL, into, at + DOUBTFUL, entries, entryAt + DOUBTFUL);
    const [newX, newY] = [into[at + DOUBTFUL + ANCHOR_X], into[at + DOUBTFUL + ANCHOR_Y]];
    const doubt = this.#doubt.fill(0);
    addShifted(doubt, 0, into, at + DOUBT, x - newX, y - newY);
    addShifted(
      doubt,
      0,
      entries,
      entryAt + DOUBT,
      entries[entryAt + DOUBTFUL + ANCHOR_X] - newX,
      entries[entryAt + DOUBTFUL + ANCHOR_Y] - newY,
    );
    into.set(doubt, at + DOUBT);
    into[at + DOUBTERS] += entries[entryAt + DOUBTERS];
  }

  fold(into: Float64Array, at: number, entries: Float64Array, entryAt: number): void {
    this.combine(into, at, entries, entryAt);
  }

  join(into: Float64Array, a: Float64Array, aAt: number, b: Float64Array, bAt: number): void {
    for (let i = 0; i < WIDTH; i++) into[i] = a[aAt + i];
    this.combine(into, 0, b, bAt);
  }

  /** A part of a cell is given more leeway than the whole, so that rounding cannot lose what the whole then needs. */
  needsReadings(entries: Float64Array, at: number, leeway = 1): boolean {
    const doubters = entries[at + DOUBTERS];
    return (
      doubters <= MOST_LISTED ||
      (doubters <= MOST_SAMPLED && entries[at + N] + entries[at + DOUBTFUL + N] <= SMALL_COUNT + leeway)
    );
  }

  describe(sums: Float64Array, { from }: Window, sketch: Sketch, doubtful: () => Readings): void {
    const all = this.#all;
    const doubters = sums[DOUBTERS];
    const isOverWorlds = doubters > 0 && this.needsReadings(sums, 0, TIE);
    joinMoments(all, 0, sums, 0, sums, DOUBTFUL);
    if (doubters > 0 && !isOverWorlds)
      addPresenceVariance(all, sums, DOUBT, sums[DOUBTFUL + ANCHOR_X], sums[DOUBTFUL + ANCHOR_Y]);
    const hasLine = sketch.fit(all, 0, from, this.#per);
    if (hasLine && isOverWorlds) sketchOverWorlds(sums, doubtful(), from, this.#per, sketch);
    sketch.count = all[N];
    sketch.doubters = doubters;
    sketch.isEstimate = hasLine && doubters > MOST_LISTED;
  }
}
