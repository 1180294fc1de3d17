/** The experiments of the regression paper: aggregation (its Figures 6 and 7), queries (8 and 9) and throughput (10 and 11). */
import assert from 'node:assert';
import { LineDistribution, LineSketch, type Measure } from '../../dist/operators/index.js';
import { ROUNDS, figure, printTable, race, scaled } from '../measure.ts';
import { plotLines, type Point } from '../plot.ts';
import { answersOf, thresholdFor, withCluster } from './cells.ts';
import { PAPER_QUERY, RECIPES, TICKS, objectsOf, onSlope, paperColumns } from './paper-data.ts';

type Objects = ReturnType<typeof objectsOf>;
interface Line<Self> {
  readonly ticks: number;
  intra(tick: number, measure: Measure): Self;
  extra(measure: Measure): Self;
}

const rounds = Math.min(ROUNDS, 3);
const BYTES_A_LINE = 24;
const BYTES_A_SKETCH = 40;

function regress<L extends Line<L>>(start: L, objects: Objects): L {
  return objects.reduce(
    (line, { tick, measure }) => (tick > line.ticks ? line.extra(measure) : line.intra(tick, measure)),
    start,
  );
}

/** The slope of every world, with its probability. */
function listWorlds(objects: Objects): { slopes: Float64Array; probabilities: Float64Array } {
  return objects.reduce(
    (worlds, { tick, measure }) => {
      const { length } = worlds.slopes;
      const [slopes, probabilities] = [0, 1].map(() => new Float64Array(length * measure.length));
      measure.forEach(({ value, probability }, at) => {
        const shift = value * onSlope(tick, objects.length);
        for (let world = 0; world < length; world++) {
          slopes[at * length + world] = worlds.slopes[world] + shift;
          probabilities[at * length + world] = worlds.probabilities[world] * probability;
        }
      });
      return { slopes, probabilities };
    },
    { slopes: Float64Array.of(0), probabilities: Float64Array.of(1) },
  );
}

function report(name: string, title: string, points: Point[], x: { label: string; type?: 'log' }, y: string): void {
  const xs = [...new Set(points.map((point) => point.x))].toSorted((a, b) => a - b);
  const lines = [...new Set(points.map(({ series }) => series))].map((series) => [
    series,
    ...xs.map((at) =>
      points
        .filter((point) => point.series === series && point.x === at)
        .map((point) => figure(point.y))
        .join(),
    ),
  ]);
  printTable(`${title}: ${y}`, [x.label, ...xs.map(figure)], lines);
  plotLines(`confidence-${name}`, points, x, { label: y, type: 'log' });
}

/** For what is too slow to repeat. */
async function once(work: () => Promise<void>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

const pointsOf = (x: number, ys: Record<string, number>, data: string): Point[] =>
  Object.entries(ys).map(([series, y]) => ({ series: `${series}, ${data.replace('-like', '')}`, x, y }));

async function aggregate(objects: Objects): Promise<{ times: Record<string, number>; bytes: Record<string, number> }> {
  const [line, sketch] = [regress(new LineDistribution(), objects), regress(new LineSketch(), objects)];
  assert(Math.abs(line.sketch.slopeVariance / sketch.slopeVariance - 1) < 1e-6);
  const worlds = objects[0].measure.length ** objects.length;
  const contenders = {
    convolution: () => regress(new LineDistribution(), objects),
    sketch: () => regress(new LineSketch(), objects),
    ...(worlds <= 1e7 && { worlds: () => listWorlds(objects) }),
  };
  return {
    times: await race(contenders, objects.length >= 1000 ? 1 : rounds),
    bytes: {
      convolution: line.size * BYTES_A_LINE,
      sketch: BYTES_A_SKETCH,
      ...(worlds <= 1e7 && { worlds: worlds * BYTES_A_LINE }),
    },
  };
}

const names = ['time', 'space', 'instances', 'probability', 'slope', 'path'] as const;
const points = Object.fromEntries(names.map((name) => [name, [] as Point[]]));

for (const [data, recipe] of Object.entries(RECIPES)) {
  for (const count of [3, 5, 7, 100, 1000].filter((each) => each <= Math.max(7, scaled(1000)))) {
    const { times, bytes } = await aggregate(objectsOf(paperColumns(recipe, count)));
    points.time.push(...pointsOf(count, times, data));
    points.space.push(...pointsOf(count, bytes, data));
  }
  for (const instances of [5, 10, 15]) {
    const { times } = await aggregate(objectsOf(paperColumns(recipe, 200, instances), instances));
    points.instances.push(...pointsOf(instances, times, data));
  }

  await withCluster(0, async (cluster) => {
    const columns = paperColumns(recipe, Math.max(TICKS, scaled(5000)));
    const cube = `${PAPER_QUERY} BY ${recipe.dimensions.slice(0, 2).join(', ')}`;
    const all = await answersOf(cluster, cube, columns);
    const time = async (share: number, probability: number): Promise<Record<string, number>> => {
      const found: string[] = [];
      const run = (method: string) => async () => {
        const text = `${cube} USING ${method} HAVING CONF(slope >= ${thresholdFor(all, share)}) > ${probability}`;
        found.push(JSON.stringify((await answersOf(cluster, text, columns)).map(({ cell }) => cell)));
      };
      const times = {
        ...(await race({ pruning: run('SKETCH') }, rounds)),
        'no pruning': await once(run('CONVOLUTION')),
      };
      assert.equal(new Set(found).size, 1);
      return times;
    };
    for (const probability of [0.1, 0.3, 0.55, 0.7, 0.9])
      points.probability.push(...pointsOf(probability, await time(0.5, probability), data));
    for (const percentile of [2, 25, 50, 75, 98])
      points.slope.push(...pointsOf(percentile, await time(1 - percentile / 100, 0.55), data));

    const objects = Math.max(TICKS, scaled(50_000));
    const stream = paperColumns(recipe, objects);
    for (let length = 1; length <= recipe.dimensions.length; length++) {
      const path = `${PAPER_QUERY} BY ROLLUP(${recipe.dimensions.slice(0, length).join(', ')})`;
      const threshold = thresholdFor(await answersOf(cluster, path, stream), 0.01);
      const exceptions = `${path} HAVING CONF(slope >= ${threshold}) > 0.9`;
      const times = await race(
        { sketch: () => answersOf(cluster, path, stream), CONF: () => answersOf(cluster, exceptions, stream) },
        rounds,
      );
      points.path.push(
        ...pointsOf(length + 1, { sketch: (1000 * objects) / times.sketch, CONF: (1000 * objects) / times.CONF }, data),
      );
    }
  });
}

report('time', 'Aggregation', points.time, { label: 'Objects', type: 'log' }, 'ms');
report('space', 'Aggregation', points.space, { label: 'Objects', type: 'log' }, 'bytes');
report('instances', 'Aggregation of 200 objects', points.instances, { label: 'Instances an object' }, 'ms');
report('probability', 'Queries, at the median slope', points.probability, { label: 'Probability threshold' }, 'ms');
report('slope', 'Queries, at p = 0.55', points.slope, { label: 'Slope threshold, as a percentile of the cells' }, 'ms');
report('path', 'Throughput', points.path, { label: 'Cuboids on the path' }, 'objects a second');
