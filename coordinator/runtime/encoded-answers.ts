/** Lines up and merges the text that the owners have made of their answers. */
import { countUpTo } from '../../operators/shared/windows/span.ts';
import { isAfter } from '../../protocol/columns/sort-keys.ts';
import { viewOf } from '../../protocol/formats/values/lanes.ts';
import { copyWords } from '../../protocol/formats/values/rows.ts';
import type { Encoded } from '../../workers/encoder.ts';

const PIECE_BYTES = 1 << 20;

/** The chunks up to that time, and those after it. Either may be absent. Both share the text. */
export function cutAfter(whole: Encoded, time: number): [head?: Encoded, rest?: Encoded] {
  const { times, firsts } = whole;
  const count = countUpTo(times, time, true);
  const part = (start: number, end: number): Encoded | undefined =>
    start < end
      ? { ...whole, times: times.subarray(start, end), firsts: firsts.subarray(start, end + 1), time: times[end - 1] }
      : undefined;
  return [part(0, count), part(count, times.length)];
}

export const countOf = (parts: readonly Encoded[]): number =>
  parts.reduce((count, { firsts }) => count + firsts[firsts.length - 1] - firsts[0], 0);

/** Where the merge stands in one owner's text. */
class Cursor {
  readonly part: Encoded;
  readonly view: DataView;
  chunk = 0;
  answer: number;

  constructor(part: Encoded) {
    [this.part, this.view, this.answer] = [part, viewOf(part.lines), part.firsts[0]];
  }

  isAfter(other: Cursor): boolean {
    const [time, otherTime] = [this.part.times[this.chunk], other.part.times[other.chunk]];
    return time === otherTime
      ? isAfter(this.part.keys, this.answer, other.part.keys, other.answer, 0)
      : time > otherTime;
  }

  /** False at the end. */
  step(): boolean {
    if (++this.answer === this.part.firsts[this.chunk + 1]) this.chunk++;
    return this.chunk < this.part.times.length;
  }
}

/** All their answers in order, but for the first `skipped`, in pieces. */
export function* mergeEncoded(parts: readonly Encoded[], skipped: number): Generator<Uint8Array> {
  const heap = parts.map((part) => new Cursor(part));
  for (let at = heap.length - 1; at >= 0; at--) sink(heap, at);
  for (let left = skipped; left > 0 && heap.length > 0; left--) step(heap);
  let size = parts.reduce((sum, { starts, firsts }) => sum + starts[firsts[firsts.length - 1]] - starts[firsts[0]], 0);
  while (heap.length > 0) {
    const {
      part: { starts },
      answer,
    } = heap[0];
    const piece = Buffer.allocUnsafe(Math.max(Math.min(size, PIECE_BYTES), starts[answer + 1] - starts[answer]));
    const length = fill(viewOf(piece), heap);
    size -= length;
    yield piece.subarray(0, length);
  }
}

/** Copies as many answers as fit, and gives their length. */
function fill(into: DataView, heap: Cursor[]): number {
  let length = 0;
  for (const room = into.byteLength; heap.length > 0; step(heap)) {
    const {
      part: { starts },
      view,
      answer,
    } = heap[0];
    const end = length + starts[answer + 1] - starts[answer];
    if (end > room) break;
    copyWords(view, starts[answer] - length, into, length, end);
    length = end;
  }
  return length;
}

function step(heap: Cursor[]): void {
  if (!heap[0].step()) {
    heap[0] = heap[heap.length - 1];
    heap.pop();
  }
  sink(heap, 0);
}

function sink(heap: Cursor[], from: number): void {
  for (let at = from, child = 2 * at + 1; child < heap.length; at = child, child = 2 * at + 1) {
    if (child + 1 < heap.length && heap[child].isAfter(heap[child + 1])) child++;
    if (!heap[at].isAfter(heap[child])) return;
    [heap[at], heap[child]] = [heap[child], heap[at]];
  }
}
