import { WINDOW, type Events } from './events.ts';

export interface Match {
  readonly a: number;
  readonly b: number;
  readonly c: number;
}

/** The benchmark's query and no other, on certain events: what an engine is measured against. */
export function matchByHand({ time, type: { codes: type }, key, value }: Events, keys: number): Match[] {
  const matches: Match[] = [];
  // Each A is in one list at a time: that of its key's As that lack a B, or of those that lack only a C.
  const lackB = new Int32Array(keys).fill(-1);
  const lackC = new Int32Array(keys).fill(-1);
  const next = new Int32Array(time.length);
  const bOf = new Int32Array(time.length);
  for (let row = 0; row < time.length; row++) {
    const own = key[row];
    if (type[row] === 0) {
      next[row] = lackB[own];
      lackB[own] = row;
    } else if (type[row] === 1) {
      let a = lackB[own];
      lackB[own] = -1;
      for (let after; a >= 0; a = after) {
        after = next[a];
        if (time[row] - time[a] >= WINDOW) continue;
        const list = value[row] > value[a] ? lackC : lackB;
        bOf[a] = row;
        next[a] = list[own];
        list[own] = a;
      }
    } else if (type[row] === 2) {
      for (let a = lackC[own]; a >= 0; a = next[a]) {
        if (time[row] - time[a] < WINDOW) matches.push({ a: time[a], b: time[bOf[a]], c: time[row] });
      }
      lackC[own] = -1;
    }
  }
  return matches;
}
