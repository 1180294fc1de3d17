/** The stream that the benchmarks share: five types, one event a millisecond, in columns. */
import { writeFileSync } from 'node:fs';
import type { Cluster, Source } from 'manyworlds';
import { seededRandom } from '../../dist/operators/probability/random.js';
import { temporaryPath } from '../command.ts';

export const TYPES = ['A', 'B', 'C', 'D', 'E'];
export const WINDOW = 10_000;
export const QUERY = `PATTERN SEQ(A a, B b, C c) WHERE [key] AND b.value > a.value WITHIN ${WINDOW}`;
/** What the hand-written loop gives of a match, and its confidence. */
export const FIELDS = 'RETURN a.time AS a, b.time AS b, time AS c, confidence';

export type Events = ReturnType<typeof eventsOf>;

/** Probabilities lie between 0.5 and 1. */
export function eventsOf(
  length: number,
  keys = 1000,
  Memory: new (bytes: number) => ArrayBufferLike = SharedArrayBuffer,
) {
  const random = seededRandom(1);
  const below = (size: number): number => Math.floor(random() * size);
  const fill = <A extends Float64Array | Int32Array>(column: A, at: (row: number) => number): A => {
    for (let row = 0; row < length; row++) column[row] = at(row);
    return column;
  };
  const floats = (at: (row: number) => number): Float64Array => fill(new Float64Array(new Memory(8 * length)), at);
  const codes = (size: number): Int32Array => fill(new Int32Array(new Memory(4 * length)), () => below(size));
  return {
    time: floats((row) => row),
    type: { codes: codes(TYPES.length), values: TYPES },
    key: codes(keys),
    value: floats(() => below(1000)),
    prob: floats(() => (50 + below(51)) / 100),
  };
}

export function rowsOf({ time, type, key, value, prob }: Events): object[] {
  return Array.from(time, (_, row) => ({
    time: time[row],
    type: TYPES[type.codes[row]],
    key: key[row],
    value: value[row],
    prob: prob[row],
  }));
}

export function fileOf({ time, type, key, value, prob }: Events): string {
  const path = temporaryPath(`events-${time.length}.csv`);
  const lines = Array.from(
    time,
    (at, row) => `${at},${TYPES[type.codes[row]]},${key[row]},${value[row]},${prob[row]}\n`,
  );
  writeFileSync(path, `time,type,key,value,prob\n${lines.join('')}`);
  return path;
}

/** Reads every answer, and gives their number. */
export async function countAnswers(
  cluster: Cluster,
  text: string,
  source: Source,
  see?: (answer: Record<string, unknown>) => void,
): Promise<number> {
  const query = await cluster.query(text);
  void query.consume(source);
  let count = 0;
  for await (const answers of query.batches()) {
    count += answers.length;
    if (see) answers.forEach(see);
  }
  return count;
}
