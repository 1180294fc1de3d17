/**
 * An episode is a key's rows up to a gap that is longer than the window. A match lies within one, and so does every
 * row that could be in its way. So an episode in which some component has no row to fit it is of no account.
 */
import { allocate } from '../../protocol/columns/arena.ts';
import type { Key } from '../shared/keys/grouping.ts';

/**
 * `marks` has a bit for each component that a row fits, and `needed` has those that every match has. The rows of hopeless
 * episodes lose their marks, and are counted. An episode that could go on in another batch is taken to have every bit.
 */
export function unmarkHopeless(
  marks: Int32Array,
  times: Float64Array,
  { codes, size }: Key,
  needed: number,
  window: number,
): number {
  // A little more than the window, against rounding.
  const reach = 1.01 * window + 1e-12 * Math.max(-times[0], times[times.length - 1]);
  const [episodeOf, found] = [allocate(Int32Array, marks.length), allocate(Int32Array, marks.length)];
  const [lastTimes, current] = [allocate(Float64Array, size).fill(-Infinity), allocate(Int32Array, size)];
  const [early, late] = [times[0] + reach, times[times.length - 1] - reach];
  // An episode is numbered by its first row. Branches on the rows would be mispredicted, so there are none.
  for (let row = 0; row < marks.length; row++) {
    const [key, time] = [codes[row], times[row]];
    const isNew = -+(time - lastTimes[key] > reach);
    const episode = (episodeOf[row] = current[key] = (row & isNew) | (current[key] & ~isNew));
    lastTimes[key] = time;
    found[row] = 0;
    found[episode] |= marks[row] | -(+(time <= early) | +(time >= late));
  }
  let hopeless = 0;
  for (let row = 0; row < marks.length; row++) {
    const isHopeless = +((found[episodeOf[row]] & needed) !== needed);
    marks[row] &= isHopeless - 1;
    hopeless += isHopeless;
  }
  return hopeless;
}
