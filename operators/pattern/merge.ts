import { concat, take } from '../../protocol/columns.ts';
import type { Typing } from '../../protocol/input/rows.ts';
import { isSorted, sortedOrder } from '../front/sorting.ts';
import { orderByKeys } from '../keys/key-order.ts';
import type { Fields } from './fields.ts';
import { TapeReader, type PatternChunk } from './tape.ts';

/** Answers go by time and then by key if the chunks have keys, and else by the places of their last rows. */
export function mergeChunks(chunks: readonly PatternChunk[], { read }: Fields, typing: Typing): object[] {
  const answers: object[] = [];
  for (const chunk of chunks) {
    const tape = new TapeReader(chunk, typing);
    const first = answers.length;
    for (let i = 0; i < chunk.times.length; i++) answers.push(read(tape, chunk, i));
    for (const i of chunk.undecided) Object.assign(answers[first + i], { undecided: true });
  }
  const order = chunks[0].keys.length > 0 ? orderByTimeAndKey(chunks) : orderByPosition(chunks);
  return order ? answers.map((_, at) => answers[order[at]]) : answers;
}

function orderByPosition(chunks: readonly PatternChunk[]): Int32Array | undefined {
  const positions = concat(chunks.map((chunk) => chunk.positions));
  return isSorted(positions) ? undefined : sortedOrder(positions);
}

function orderByTimeAndKey(chunks: readonly PatternChunk[]): Int32Array {
  const times = concat(chunks.map((chunk) => chunk.times));
  const keys = chunks[0].keys.map((_, at) => concat(chunks.map((chunk) => chunk.keys[at])));
  const byKey = orderByKeys(keys, times.length);
  return sortedOrder(take(times, byKey)).map((at) => byKey[at]);
}
