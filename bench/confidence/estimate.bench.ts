/** The error of `method: "estimated"`, for a line through readings that may not be there, against Monte Carlo. */
import { normalFrom, seededRandom } from '../../dist/operators/shared/probability/random.js';
import { figure, median, printTable, scaled } from '../measure.ts';
import { answersOf, withCluster } from './cells.ts';

type Random = () => number;
type Reading = [time: number, scatter: number, probability: number];

const SHAPES: Record<string, (random: Random) => Reading> = {
  even: (random) => [random(), normalFrom(random), 0.02 + 0.96 * random()],
  unlikely: (random) => [random(), normalFrom(random), 0.01 + 0.18 * random()],
  'heavy tails': (random) => [random(), Math.exp(1.5 * normalFrom(random)), 0.02 + 0.96 * random()],
  'bunched times': (random) => [Math.exp(1.5 * normalFrom(random)), normalFrom(random), 0.02 + 0.96 * random()],
};
const SHARES = [0.05, 0.25, 0.5, 0.75, 0.95];

function cellOf(shape: string, length: number, random: Random) {
  const [time, value, prob] = [0, 1, 2].map(() => new Float64Array(length));
  for (let row = 0; row < length; row++) {
    [time[row], value[row], prob[row]] = SHAPES[shape](random);
    value[row] += time[row];
  }
  return { time, value, prob };
}

/** The slope of one random world, or NaN if it has no line. */
function sampleSlope({ time, value, prob }: ReturnType<typeof cellOf>): number {
  let n = 0;
  let x = 0;
  let y = 0;
  let xx = 0;
  let xy = 0;
  // An inline xorshift, as there are billions of draws.
  let bits = (Math.random() * 2 ** 32) | 1;
  for (let row = 0; row < time.length; row++) {
    bits ^= bits << 13;
    bits ^= bits >>> 17;
    bits ^= bits << 5;
    const isThere = (prob[row] + (bits >>> 1) * 2 ** -31) | 0;
    n += isThere;
    x += isThere * time[row];
    y += isThere * value[row];
    xx += isThere * time[row] * time[row];
    xy += isThere * time[row] * value[row];
  }
  return n < 2 ? NaN : (n * xy - x * y) / (n * xx - x * x);
}

const sizes = process.env.BENCH_READINGS?.split(',').map(Number) ?? [13, 30, 100, 300, 1000, 10_000, 100_000];
const lines: string[][] = [];
await withCluster(0, async (cluster) => {
  for (const length of sizes.filter((size) => size <= scaled(100_000))) {
    const [cells, samples] = length <= 1000 ? [5, 40_000] : length <= 10_000 ? [1, 40_000] : [1, 10_000];
    const line = [figure(length)];
    for (const shape of Object.keys(SHAPES)) {
      const random = seededRandom(length);
      let ofConfidence = 0;
      const ofSpread: number[] = [];
      for (let cell = 0; cell < cells; cell++) {
        const columns = cellOf(shape, length, random);
        const all = Float64Array.from({ length: samples }, () => sampleSlope(columns));
        const slopes = all.filter((slope) => !Number.isNaN(slope)).toSorted();
        const mean = slopes.reduce((sum, slope) => sum + slope) / slopes.length;
        const sd = Math.sqrt(slopes.reduce((sum, slope) => sum + (slope - mean) ** 2, 0) / slopes.length);
        for (const share of SHARES) {
          const threshold = Number(slopes[Math.floor(share * slopes.length)].toPrecision(6));
          const text = `TREND value PER 1 HAVING CONF(slope > ${threshold}) >= 0`;
          const [{ confidence, slope_sd }] = await answersOf(cluster, text, columns);
          const truth = slopes.filter((slope) => slope > threshold).length / samples;
          ofConfidence = Math.max(ofConfidence, Math.abs(Number(confidence) - truth));
          ofSpread.push(Math.abs(Number(slope_sd) / sd - 1));
        }
      }
      line.push(`${ofConfidence.toFixed(3)} (${Math.round(100 * median(ofSpread))}%)`);
    }
    lines.push(line);
  }
});
printTable(
  'The largest error of a confidence (and the median error of slope_sd)',
  ['Readings', ...Object.keys(SHAPES)],
  lines,
);
