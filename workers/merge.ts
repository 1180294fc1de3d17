/** Merges sorted runs of answers that are already text, by their keys. */
import type { Answers } from '../operators/operator.ts';
import { isAfter, type SortKeys } from '../protocol/columns/sort-keys.ts';
import { viewOf } from '../protocol/formats/values/lanes.ts';
import { copyWords } from '../protocol/formats/values/rows.ts';

/** Answers as text. Answer i starts at `starts[i]`. */
export type Lines = Answers & {
  readonly header: readonly string[];
  readonly lines: Uint8Array;
  readonly starts: Int32Array;
};

/** In the order of their `keys`, which start with the time of their chunk. */
export type Encoded = Lines & { readonly keys: SortKeys };

export const isLines = (chunk: Answers): chunk is Lines => 'lines' in chunk && 'header' in chunk;

const MOST_ANSWERS = 1 << 13;

/** Takes some first answers from the queues, none of which may be empty. With `keepsKeys`, they can be merged again. */
export function mergeLines(queues: readonly Encoded[][], keepsKeys: boolean): Lines {
  const heads = queues.map((queue) => queue.shift() as Encoded);
  const [keys, taken] = [heads.map((head) => head.keys), new Int32Array(heads.length)];
  const picks = pickInOrder(keys, taken, sharedWords(keys));
  const [lines, starts] = interleave(
    heads.map((head) => [viewOf(head.lines), head.starts]),
    picks,
    1,
  );
  heads.forEach((head, run) => {
    const rest = { ...head.keys, starts: head.keys.starts.subarray(taken[run]) };
    if (rest.starts.length > 1) queues[run].unshift({ ...head, keys: rest, starts: head.starts.subarray(taken[run]) });
  });
  const merged = { time: 0, header: heads[0].header, lines: new Uint8Array(lines), starts };
  if (!keepsKeys) return merged;
  const [words, keyStarts] = interleave(
    keys.map((own) => [viewOf(own.words), own.starts]),
    picks,
    4,
  );
  return { ...merged, keys: { words: new Int32Array(words), starts: keyStarts } } as Encoded;
}

/** How many words all the keys start with. Each run is sorted, so its first and last key tell. */
function sharedWords(runs: readonly SortKeys[]): number {
  const model = runs[0].words.subarray(runs[0].starts[0], runs[0].starts[1]);
  const sharedAt = (words: Int32Array, start: number): number => {
    const differs = model.findIndex((word, at) => word !== words[start + at]);
    return differs < 0 ? model.length : differs;
  };
  return Math.min(
    ...runs.map(({ words, starts }) =>
      Math.min(sharedAt(words, starts[0]), sharedAt(words, starts[starts.length - 2])),
    ),
  );
}

/** The run of each next answer, until one is at its end. `next` counts what has been taken from each. */
function pickInOrder(runs: readonly SortKeys[], next: Int32Array, depth: number): Int32Array {
  const { length } = runs;
  const picks = new Int32Array(MOST_ANSWERS);
  // A tree of losers, with its leaves from `length` on. Each run plays up from its leaf, or waits at a node that has no run yet.
  const losers = new Int32Array(length).fill(-1);
  for (let count = -length, run = 0; ;) {
    for (let node = (run + length) >> 1; node > 0 && run >= 0; node >>= 1) {
      const other = losers[node];
      if (other >= 0 && !isAfter(runs[run], next[run], runs[other], next[other], depth)) continue;
      losers[node] = run;
      run = other;
    }
    if (++count < 0) run = count + length;
    else {
      picks[count] = run;
      if (++next[run] + 1 === runs[run].starts.length || count + 1 === MOST_ANSWERS)
        return picks.subarray(0, count + 1);
    }
  }
}

/** For each pick, the next item of that run. Items are measured in units of so many bytes. */
function interleave(
  runs: readonly (readonly [DataView, Int32Array])[],
  picks: Int32Array,
  unit: number,
): [ArrayBuffer, Int32Array] {
  const [next, places] = [new Int32Array(runs.length), new Int32Array(picks.length + 1)];
  const sources = new Int32Array(picks.length);
  for (let at = 0; at < picks.length; at++) {
    const starts = runs[picks[at]][1];
    sources[at] = starts[next[picks[at]]++];
    places[at + 1] = places[at] + starts[next[picks[at]]] - sources[at];
  }
  const into = new DataView(new ArrayBuffer(unit * places[picks.length]));
  for (let at = 0; at < picks.length; at++)
    copyWords(runs[picks[at]][0], unit * (sources[at] - places[at]), into, unit * places[at], unit * places[at + 1]);
  return [into.buffer, places];
}
