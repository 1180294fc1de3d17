import { concat } from '../../protocol/columns/columns.ts';
import { isSorted, sortedOrder } from '../../protocol/columns/sorting.ts';
import type { Typing } from '../../protocol/formats/values/rows.ts';
import { orderByTimeAndKey } from '../shared/keys/answer-keys.ts';
import { bucket } from '../shared/keys/grouping.ts';
import { AnswerCursor, type PatternChunk } from './answer-buffer.ts';
import type { Fields } from './fields.ts';

/** Answers go by time and then by key if the chunks have keys, and else by the places of their last rows. */
export function mergeChunks(chunks: readonly PatternChunk[], { read }: Fields, typing: Typing): object[] {
  const times = concat(chunks.map((chunk) => chunk.times));
  const keys = chunks[0].keys.map((_, at) => concat(chunks.map((chunk) => chunk.keys[at])));
  const order = keys.length > 0 ? orderByTimeAndKey(times, keys) : orderByPosition(chunks);
  const count = times.length;
  const places = new Int32Array(count);
  for (let place = 0; place < count; place++) places[order ? order[place] : place] = place;
  const answers = Array<object>(count);
  let first = 0;
  for (const chunk of chunks) {
    const buffer = new AnswerCursor(chunk, typing);
    for (let i = 0; i < chunk.times.length; i++) answers[places[first + i]] = read(buffer, chunk, i);
    for (const i of chunk.undecided) Object.assign(answers[places[first + i]], { undecided: true });
    first += chunk.times.length;
  }
  return answers;
}

function orderByPosition(chunks: readonly PatternChunk[]): Int32Array | undefined {
  const positions = concat(chunks.map((chunk) => chunk.positions));
  if (isSorted(positions)) return undefined;
  let [least, most] = [Infinity, -Infinity];
  for (let i = 0; i < positions.length; i++) {
    least = Math.min(least, positions[i]);
    most = Math.max(most, positions[i]);
  }
  if (most - least > 16 * positions.length) return sortedOrder(positions);
  const codes = new Int32Array(positions.length);
  for (let i = 0; i < codes.length; i++) codes[i] = positions[i] - least;
  return bucket({ codes, size: most - least + 1 }).rows;
}
