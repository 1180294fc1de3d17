import { TIE } from '../shared/probability/ties.ts';
import type { Model } from './model.ts';
import { ANCHOR_X, ANCHOR_Y, MOMENTS, N, joinMoments } from './moments.ts';
import { PRESENCE, addPresence, addPresenceVariance, addShifted } from './presence.ts';
import { sumReadings } from './readings-model.ts';
import { MOST_LISTED, sketchOverWorlds } from './worlds.ts';

/** An entry, and a summary: the moments of the certain readings; those of the doubtful ones, and their presence sums; their number. */
const DOUBTFUL = MOMENTS;
const DOUBT = 2 * MOMENTS;
const DOUBTERS = DOUBT + PRESENCE;
const WIDTH = DOUBTERS + 1;

/** A cell that expects no more readings than this is too small to be linearised, and is sampled, if it has few enough. */
const SMALL_COUNT = 24;
const MOST_SAMPLED = 2048;

const all = new Float64Array(MOMENTS);
const doubt = new Float64Array(PRESENCE);

/**
 * TREND of readings that may or may not be there, which has no closed form. A cell's worlds are listed if they are few,
 * sampled if it is small, and otherwise the line is linearised about the probability-weighted one.
 */
export function doubtfulModel(per: number): Model {
  return {
    entryWidth: WIDTH,
    summaryWidth: WIDTH,
    isEmpty: (entries, at) => entries[at + N] + entries[at + DOUBTERS] === 0,
    combine,
    fold: combine,
    needsReadings,

    accumulate(rows, touched, into) {
      const { times, probabilities, means } = rows.readings;
      sumReadings(rows, touched, into, WIDTH, DOUBTFUL);
      for (let row = rows.start; row < rows.end; row++) {
        if (probabilities[row] === 1) continue;
        const at = rows.cells[row] * WIDTH;
        const dx = times[row] - into[at + DOUBTFUL + ANCHOR_X];
        addPresence(into, at + DOUBT, dx, means[row] - into[at + DOUBTFUL + ANCHOR_Y], probabilities[row]);
        into[at + DOUBTERS]++;
      }
    },

    join(into, a, aAt, b, bAt) {
      for (let i = 0; i < WIDTH; i++) into[i] = a[aAt + i];
      combine(into, 0, b, bAt);
    },

    describe(sums, { from }, sketch, doubtful) {
      const doubters = sums[DOUBTERS];
      const isOverWorlds = doubters > 0 && needsReadings(sums, 0, TIE);
      joinMoments(all, 0, sums, 0, sums, DOUBTFUL);
      if (doubters > 0 && !isOverWorlds)
        addPresenceVariance(all, sums, DOUBT, sums[DOUBTFUL + ANCHOR_X], sums[DOUBTFUL + ANCHOR_Y]);
      const hasLine = sketch.fit(all, 0, from, per);
      if (hasLine && isOverWorlds) sketchOverWorlds(sums, doubtful(), from, per, sketch);
      sketch.count = all[N];
      sketch.doubters = doubters;
      sketch.isEstimate = hasLine && doubters > MOST_LISTED;
    },
  };
}

function combine(into: Float64Array, at: number, entries: Float64Array, entryAt: number): void {
  joinMoments(into, at, into, at, entries, entryAt);
  if (entries[entryAt + DOUBTERS] === 0) return;
  const [own, other] = [at + DOUBTFUL, entryAt + DOUBTFUL];
  const [oldX, oldY] = [into[own + ANCHOR_X], into[own + ANCHOR_Y]];
  joinMoments(into, own, into, own, entries, other);
  // Both sets of presence sums move to the anchor that the joined moments have.
  const [x, y] = [into[own + ANCHOR_X], into[own + ANCHOR_Y]];
  addShifted(doubt.fill(0), into, at + DOUBT, oldX - x, oldY - y);
  addShifted(doubt, entries, entryAt + DOUBT, entries[other + ANCHOR_X] - x, entries[other + ANCHOR_Y] - y);
  into.set(doubt, at + DOUBT);
  into[at + DOUBTERS] += entries[entryAt + DOUBTERS];
}

/** A part of a cell is given more leeway than the whole, so that rounding cannot lose what the whole then needs. */
function needsReadings(entries: Float64Array, at: number, leeway = 1): boolean {
  const doubters = entries[at + DOUBTERS];
  const count = entries[at + N] + entries[at + DOUBTFUL + N];
  return doubters <= MOST_LISTED || (doubters <= MOST_SAMPLED && count <= SMALL_COUNT + leeway);
}
