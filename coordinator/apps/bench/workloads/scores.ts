/** The streams that TOP is timed on, and the paper's query. */
import { seededRandom } from '../../../../operators/shared/probability/random.ts';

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

export const slidingQuery = (k = 20, window = 100_000): string =>
  `TOP ${k} BY score WITHIN ${window} EVENTS EMIT ON CHANGE`;
