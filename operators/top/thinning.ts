/**
 * Window shards. A stretch of rows no longer than the window meets every window in a prefix or a suffix of itself, so
 * only the compact sets of its prefixes and suffixes can matter. In random order they hold about 2 H ln(n / H) of n rows.
 */
import { takeNumbers, sequence } from '../../protocol/columns/arrays.ts';
import { Scratch } from '../../protocol/columns/scratch.ts';
import { bucket, type Key } from '../shared/keys/grouping.ts';
import type { Reach } from '../shared/windows/reach.ts';
import { countUpTo } from '../shared/windows/span.ts';
import type { Method } from './compact-set.ts';
import { Pass } from './pass.ts';
import type { Rows } from './ranking.ts';

/** How the windows that are yet to be answered can cut a stretch of rows. */
export interface Cuts {
  /** One may end inside it. */
  readonly prefixes: boolean;
  /** One may start inside it. */
  readonly suffixes: boolean;
  /** With both: the window's length in objects, or its reach in time. */
  readonly window?: number | Reach | undefined;
}

export interface Stream extends Rows {
  /** Needed only for a window of time. */
  readonly times?: Float64Array | undefined;
}

const keptScratch = new Scratch(Uint8Array);
const movedScratch = new Scratch(Uint8Array);
const rowScratch = new Scratch(Int32Array);
const scratches: Scratch<Float64Array>[] = [];

/** The rows that could matter, in their order. `among` limits it to some of the rows; it needs `partitions`. */
export function thin(stream: Stream, method: Method, cuts: Cuts, partitions?: Key, among?: Int32Array): Int32Array {
  const { length } = stream.scores;
  // With so few rows in most partitions, there is little to gain.
  if (partitions && !among && 8 * rowsBeyond(fewRows(method, cuts), partitions) < length) return sequence(length);
  const kept = keptScratch.zeros(length);
  if (!partitions) {
    new Sieve(stream, method, cuts, kept).thin(0, length);
    return flaggedRows(kept);
  }
  const { rows, starts } = bucket(partitions, among);
  const grouped = rowsInOrder(stream, rows);
  const moved = movedScratch.zeros(rows.length);
  const sieve = new Sieve(grouped, method, cuts, moved);
  for (let partition = 0; partition < partitions.size; partition++)
    sieve.thin(starts[partition], starts[partition + 1]);
  for (let at = 0; at < rows.length; at++) kept[rows[at]] = moved[at];
  return flaggedRows(kept);
}

/** How many rows come after the first `few` of their partition. */
function rowsBeyond(few: number, { codes, size }: Key): number {
  const counts = rowScratch.zeros(size);
  let beyond = 0;
  for (let row = 0; row < codes.length; row++) beyond += +(++counts[codes[row]] > few);
  return beyond;
}

/** A copy of some rows, which lasts until the next is made. */
export function rowsInOrder(stream: Stream, rows: Int32Array): Stream {
  let columns = 0;
  const inOrder = (column: Float64Array): Float64Array =>
    takeNumbers(column, rows, (scratches[columns++] ??= new Scratch(Float64Array)).take(rows.length));
  return {
    scores: inOrder(stream.scores),
    probabilities: inOrder(stream.probabilities),
    objects: stream.objects && inOrder(stream.objects),
    traits: stream.traits?.map(inOrder),
    times: stream.times && inOrder(stream.times),
    ends: stream.ends && inOrder(stream.ends),
  };
}

/** So few rows of one partition are not worth thinning. */
export const fewRows = ({ k }: Method, { prefixes, suffixes }: Cuts): number => (prefixes && suffixes ? 8 : 3) * k + 8;

class Sieve {
  readonly #stream: Stream;
  readonly #method: Method;
  readonly #cuts: Cuts;
  readonly #kept: Uint8Array;
  readonly #few: number;

  constructor(stream: Stream, method: Method, cuts: Cuts, kept: Uint8Array) {
    this.#stream = stream;
    this.#method = method;
    this.#cuts = cuts;
    this.#kept = kept;
    this.#few = fewRows(method, cuts);
  }

  /** Flags what is needed of these rows, which are of one partition. */
  thin(start: number, end: number): void {
    const { prefixes, suffixes } = this.#cuts;
    const kept = this.#kept;
    for (let from = start, to = start; from < end; from = to) {
      to = end - from > this.#few ? this.#stretchEnd(from, end) : end;
      if (to - from <= this.#few) {
        to = this.#objectEnd(Math.min(end, from + this.#few), end);
        for (let row = from; row < to; row++) kept[row] = 1;
      } else if (prefixes && suffixes) this.#fromBothEnds(from, to);
      else if (prefixes) this.#pass(from, 1).run(to);
      else if (suffixes) this.#pass(to - 1, -1).run(from - 1);
      else {
        const { ranking } = this.#pass(to - 1, -1).run(from - 1);
        ranking.settle(this.#method, 1, -Infinity);
        kept.fill(0, from, to);
        for (let place = 0; place < ranking.depth; place++) kept[ranking.best[place]] = 1;
      }
    }
  }

  /** Past the middle, a pass whose floor is above the other's could only flag what that one has, so it stops. */
  #fromBothEnds(from: number, to: number): void {
    const middle = (from + to) >> 1;
    const forward = this.#pass(from, 1).run(middle);
    const back = this.#pass(to - 1, -1).run(middle - 1);
    const { floor } = forward;
    forward.run(to, back.floor);
    back.run(from - 1, floor);
  }

  #pass(from: number, step: 1 | -1): Pass {
    return new Pass(this.#stream, this.#method, this.#kept, from, step);
  }

  #stretchEnd(from: number, end: number): number {
    const { prefixes, suffixes, window } = this.#cuts;
    const { times, objects } = this.#stream;
    if (!prefixes || !suffixes || window === undefined) return end;
    if (typeof window === 'object')
      return times ? from + countUpTo(times.subarray(from, end), window.firstEndFrom(times[from]), false) : end;
    if (!objects) return Math.min(end, from + window);
    let to = from;
    for (let count = 0; count < window && to < end; count++) to = this.#objectEnd(to + 1, end);
    return to;
  }

  #objectEnd(row: number, end: number): number {
    const { objects } = this.#stream;
    let to = row;
    while (objects && to < end && objects[to] === objects[to - 1]) to++;
    return to;
  }
}

/** Flags are mostly few, so they are read four at a time. */
function flaggedRows(flags: Uint8Array): Int32Array {
  const rows = rowScratch.take(flags.length);
  const words = new Int32Array(flags.buffer, 0, flags.length >> 2);
  let count = 0;
  for (let word = 0; word <= words.length; word++) {
    if (word < words.length && words[word] === 0) continue;
    for (let row = 4 * word; row < Math.min(4 * word + 4, flags.length); row++) if (flags[row]) rows[count++] = row;
  }
  return rows.slice(0, count);
}
