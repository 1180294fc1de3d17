/** The streams that TOP is timed on, and a query over them. */
import type { Cluster } from 'manyworlds';
import {
  BasicSynopsis,
  BufferedCompactSetQueue,
  CompactSetQueue,
  CompressedCompactSetQueue,
  SegmentalCompactSetQueue,
} from 'manyworlds/operators';
import { seededRandom } from '../../dist/operators/probability/random.js';

/** The confidence of an iceberg sighting, by how it was made. */
const LEVELS = [0.8, 0.7, 0.6, 0.5, 0.3];

export type Stream = Record<string, Float64Array>;
export type Shape = Record<string, (row: number, random: () => number) => number>;

export const RANDOM_ORDER: Shape = {
  score: (_, random) => random(),
  prob: (_, random) => LEVELS[Math.floor(random() * LEVELS.length)],
};

/** Events at uneven intervals of 1 on average. */
export const TIMED: Shape = { time: (row, random) => row + Math.floor(random() * 1000) / 1000, ...RANDOM_ORDER };

export function streamOf(rows: number, shape: Shape, isShared = true): Stream {
  const random = seededRandom(1);
  const columns = Object.entries(shape).map(([name, valueAt]) => {
    const column = new Float64Array(new (isShared ? SharedArrayBuffer : ArrayBuffer)(8 * rows));
    for (let row = 0; row < rows; row++) column[row] = valueAt(row, random);
    return [name, column] as const;
  });
  return Object.fromEntries(columns);
}

/** Runs a query to its end, and counts its answers. */
export async function countAnswers(cluster: Cluster, text: string, source: object): Promise<number> {
  const query = await cluster.query(text);
  void query.consume(source);
  let count = 0;
  for await (const answers of query.batches()) count += answers.length;
  return count;
}

/** The same for a synopsis, which takes the rows one by one. */
export function countChanges(
  synopsis: { push(score: number, probability: number, row: number): boolean },
  { score, prob }: Stream,
): number {
  let count = 0;
  for (let row = 0; row < score.length; row++) count += +synopsis.push(score[row], prob[row], row);
  return count;
}

export const SYNOPSES = {
  BS: BasicSynopsis,
  CSQ: CompactSetQueue,
  CCSQ: CompressedCompactSetQueue,
  SCSQ: SegmentalCompactSetQueue,
  'SCSQ-buffer': BufferedCompactSetQueue,
};

export const slidingQuery = (k = 20, window = 100_000): string =>
  `TOP ${k} BY score WITHIN ${window} EVENTS EMIT ON CHANGE`;

export function sliceOf(stream: Stream, start: number, end?: number): Stream {
  return Object.fromEntries(Object.entries(stream).map(([name, column]) => [name, column.subarray(start, end)]));
}
