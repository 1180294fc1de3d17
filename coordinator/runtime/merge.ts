/** Lines up the owners' answers: chunks by their times, and text by its keys. */
import type { Answers } from '../../operators/operator.ts';
import { isAfter } from '../../protocol/columns/sort-keys.ts';
import { viewOf } from '../../protocol/formats/values/lanes.ts';
import { copyWords } from '../../protocol/formats/values/rows.ts';
import { isLines, type Encoded, type Lines } from '../../workers/encoder.ts';

/** Takes the answers that come first from the owners' queues, for as long as none of those runs empty. */
export function takeFirst(queues: readonly Answers[][]): Answers[] {
  const heads = queues.map(([head]) => head);
  if (heads.every(isLines)) return [mergeLines(queues as Encoded[][])];
  const time = Math.min(...heads.map((head) => head.time));
  return queues.flatMap((queue) => (queue[0].time === time ? queue.splice(0, 1) : []));
}

/** Where the merge stands in one owner's text. */
type Cursor = Pick<Encoded, 'keys' | 'starts'> & { readonly view: DataView; answer: number };

function mergeLines(queues: readonly Encoded[][]): Lines {
  const heads = queues.map((queue) => queue.shift() as Encoded);
  const [{ time, header }] = heads;
  const cursors = heads.map(({ keys, lines, starts }): Cursor => ({ keys, starts, view: viewOf(lines), answer: 0 }));
  const lines = Buffer.allocUnsafeSlow(
    heads.reduce((size, { starts }) => size + starts[starts.length - 1] - starts[0], 0),
  );
  const starts = new Int32Array(heads.reduce((count, head) => count + head.starts.length, 0));
  const count = fill(
    viewOf(lines),
    starts,
    cursors.toSorted((a, b) => +comesAfter(a, b) - +comesAfter(b, a)),
  );
  cursors.forEach(({ answer }, owner) => {
    const { keys, starts: own } = heads[owner];
    if (answer + 1 < own.length)
      queues[owner].unshift({
        ...heads[owner],
        keys: { ...keys, starts: keys.starts.subarray(answer) },
        starts: own.subarray(answer),
      });
  });
  return { time, header, lines: new Uint8Array(lines.buffer, 0, starts[count]), starts: starts.subarray(0, count + 1) };
}

const comesAfter = (a: Cursor, b: Cursor): boolean => isAfter(a.keys, a.answer, b.keys, b.answer, 0);

/** Copies answers until one cursor is at its end, and counts them. */
function fill(into: DataView, places: Int32Array, heap: Cursor[]): number {
  for (let count = 0; ;) {
    const first = heap[0];
    const { starts, view, answer } = first;
    const [start, end] = [places[count], places[count] + starts[answer + 1] - starts[answer]];
    copyWords(view, starts[answer] - start, into, start, end);
    places[++count] = end;
    if (++first.answer + 1 === starts.length) return count;
    let at = 0;
    for (let child = 1; child < heap.length; at = child, child = 2 * at + 1) {
      if (child + 1 < heap.length && comesAfter(heap[child], heap[child + 1])) child++;
      if (!comesAfter(first, heap[child])) break;
      heap[at] = heap[child];
    }
    heap[at] = first;
  }
}
