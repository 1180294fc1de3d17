/** Cubes whose cells each have a trend of their own, and a way to run a query on them. */
import { Cluster, type QueryOptions, type TrendAnswer } from '../../dist/coordinator/index.js';
import { normalFrom, seededRandom } from '../../dist/operators/shared/probability/random.js';

const TICKS = 20;

/** Cell i has a = i mod 100 and b = i div 100. Its trend is normal, with about the spread that its rows' doubt gives it. */
export function cellsWithTrends(cells: number, rowsACell: number) {
  const random = seededRandom(7);
  const length = cells * rowsACell;
  const trends = Array.from({ length: cells }, () => (20 / Math.sqrt(rowsACell)) * normalFrom(random));
  const [time, value, prob] = [0, 1, 2].map(() => new Float64Array(length));
  const [a, b] = [0, 1].map(() => new Int32Array(length));
  for (let row = 0; row < length; row++) {
    const cell = Math.floor(random() * cells);
    time[row] = Math.floor((row / length) * TICKS);
    [a[row], b[row]] = [cell % 100, Math.floor(cell / 100)];
    value[row] = 100 + trends[cell] * (time[row] - TICKS / 2) + 20 * random();
    prob[row] = 0.05 + 0.95 * random();
  }
  return { time, a, b, value, prob };
}

export async function answersOf(
  cluster: Cluster,
  text: string,
  source: object | string,
  options?: QueryOptions,
): Promise<TrendAnswer[]> {
  const query = await cluster.query(text, options);
  void query.consume(source as string);
  return (await query.toArray()) as unknown as TrendAnswer[];
}

export async function withCluster<T>(workers: number, work: (cluster: Cluster) => Promise<T>): Promise<T> {
  const cluster = await Cluster.start({ workers });
  try {
    return await work(cluster);
  } finally {
    await cluster.close();
  }
}

/** The slope that this share of the cells are surely above, by the normal curve, at z standard deviations. */
export function thresholdFor(answers: readonly TrendAnswer[], share: number, z = 0): number {
  const slopes = Float64Array.from(answers, ({ slope, slope_sd }) => Number(slope) - z * Number(slope_sd)).toSorted();
  return Number(slopes[Math.floor((1 - share) * (slopes.length - 1))].toPrecision(6));
}
