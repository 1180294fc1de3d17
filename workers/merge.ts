/** Merges sorted runs of answers that are already text, by their keys. */
import type { Answers } from '../operators/operator.ts';
import { KEY_GROUPS } from '../operators/shared/keys/key-groups.ts';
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

/** For each merged answer: the run that it is from, and where it starts there. */
const [picks, sources] = [new Int32Array(1 << 13), new Int32Array(1 << 13)];
/** The nodes of the tree of losers, and each run's next key, `abbreviated`. */
const [losers, firsts] = [new Int32Array(KEY_GROUPS), new Float64Array(KEY_GROUPS)];

/** Takes some first answers from the queues, not all of which may be empty. With `keepsKeys`, they can be merged again. */
export function mergeLines(all: readonly Encoded[][], keepsKeys: boolean): Lines {
  const queues = all.filter(({ length }) => length > 0);
  const heads = queues.map((queue) => queue.shift() as Encoded);
  const [keys, taken] = [heads.map((head) => head.keys), new Int32Array(heads.length)];
  const count = pickInOrder(keys, taken, ...prefixOf(keys));
  heads.forEach((head, run) => {
    const rest = { ...head.keys, starts: head.keys.starts.subarray(taken[run]) };
    if (rest.starts.length > 1) queues[run].unshift({ ...head, keys: rest, starts: head.starts.subarray(taken[run]) });
  });
  const [text, starts] = interleave(heads, (head) => head.lines, count);
  const merged = { time: 0, header: heads[0].header, lines: new Uint8Array(text), starts };
  if (!keepsKeys) return merged;
  const [words, keyStarts] = interleave(keys, (own) => own.words, count);
  return { ...merged, keys: { words: new Int32Array(words), starts: keyStarts } } as Encoded;
}

/** What all the keys start with: so many words, and then the bits outside `mask`. A run's first and last key tell. */
function prefixOf(runs: readonly SortKeys[]): [depth: number, mask: number] {
  const [{ words: model, starts }] = runs;
  for (let depth = 0; starts[0] + depth < starts[1]; depth++) {
    let differences = 0;
    for (const { words, starts: own } of runs)
      for (const start of [own[0], own[own.length - 2]]) differences |= words[start + depth] ^ model[starts[0] + depth];
    if (differences !== 0) return [depth, (-1 >>> Math.clz32(differences)) | 0];
  }
  return [0, -1];
}

/** The first bits after that prefix, as a number. Keys whose numbers differ are in the order of those. */
function abbreviated({ words, starts }: SortKeys, row: number, depth: number, mask: number): number {
  const [at, end] = [starts[row] + depth, starts[row + 1]];
  const [second, third] = [at + 1 < end ? words[at + 1] : 0, at + 2 < end ? words[at + 2] : 0];
  return ((words[at] & mask) >>> 0) * 2 ** 32 + (second >>> 0) + (third >>> 0) / 2 ** 32;
}

/** Fills `picks` with the run of each next answer, until one is at its end. `next` counts what has been taken from each. */
function pickInOrder(runs: readonly SortKeys[], next: Int32Array, depth: number, mask: number): number {
  const { length } = runs;
  // A tree of losers, with its leaves from `length` on. Each run plays up from its leaf, or waits at a node that has no run yet.
  // While `count` is negative, the tree is being filled.
  losers.fill(-1, 0, length);
  for (let count = -length, run = 0; ;) {
    firsts[run] = abbreviated(runs[run], next[run], depth, mask);
    for (let node = (run + length) >> 1; node > 0 && run >= 0; node >>= 1) {
      const other = losers[node];
      const isClear = other >= 0 && firsts[run] !== firsts[other];
      const loses = isClear
        ? +(firsts[run] > firsts[other])
        : +(other < 0 || isAfter(runs[run], next[run], runs[other], next[other], depth));
      // A branch would be mispredicted half the time.
      const swap = (run ^ other) & -loses;
      losers[node] = other ^ swap;
      run ^= swap;
    }
    if (++count < 0) run = count + length;
    else if (++next[(picks[count] = run)] + 1 === runs[run].starts.length || count + 1 === picks.length)
      return count + 1;
  }
}

/** For each of so many picks, the next item of that run; and where each item then starts. */
function interleave<Run extends { readonly starts: Int32Array }>(
  runs: readonly Run[],
  itemsOf: (run: Run) => Uint8Array | Int32Array,
  count: number,
): [ArrayBuffer, Int32Array] {
  const [views, starts] = [Array.from(runs, (run) => viewOf(itemsOf(run))), Array.from(runs, (run) => run.starts)];
  const unit = itemsOf(runs[0]).BYTES_PER_ELEMENT;
  const places = placesOf(starts, new Int32Array(runs.length), new Int32Array(count + 1));
  const into = viewOf(Buffer.allocUnsafeSlow(unit * places[count]));
  copyItems(views, places, unit, into);
  return [into.buffer as ArrayBuffer, places];
}

function placesOf(starts: readonly Int32Array[], next: Int32Array, places: Int32Array): Int32Array {
  for (let at = 0; at + 1 < places.length; at++) {
    const own = starts[picks[at]];
    sources[at] = own[next[picks[at]]++];
    places[at + 1] = places[at] + own[next[picks[at]]] - sources[at];
  }
  return places;
}

function copyItems(views: readonly DataView[], places: Int32Array, unit: number, into: DataView): void {
  for (let at = 0; at + 1 < places.length; at++)
    copyWords(views[picks[at]], unit * (sources[at] - places[at]), into, unit * places[at], unit * places[at + 1]);
}
