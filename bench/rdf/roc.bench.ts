/** The paper's figure 3: how well each option's confidence tells the patients who have an exacerbation. */
import { Cluster } from 'manyworlds';
import { drive } from '../../coordinator/apps/bench/workloads/copd.ts';
import { OPTIONS, queryFor, type OptionName } from '../../coordinator/apps/bench/workloads/copd-queries.ts';
import { printTable, scaled } from '../measure.ts';
import { plotLines, type Point } from '../plot.ts';
import { answersOf, quadsOf } from './copd.ts';

const NOISES = [0.01, 0.05, 0.1, 0.25];
const THRESHOLDS = [0, 0.001, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 0.99];
const names = Object.keys(OPTIONS) as OptionName[];

/** The chance that an ill patient has a higher confidence than a healthy one, with ties as a half. */
function areaOf(ill: readonly number[], healthy: readonly number[]): number {
  let wins = 0;
  for (const a of ill) for (const b of healthy) wins += (Math.sign(a - b) + 1) / 2;
  return wins / (ill.length * healthy.length);
}

const cluster = await Cluster.start({ workers: 0 });
const curves = new Map(names.map((name) => [name, [] as Point[]]));
const rows = [];
for (const noise of NOISES) {
  const streams = drive({ rate: scaled(1000), seconds: 10, noise });
  const quads = quadsOf(streams);
  const row = [String(noise)];
  for (const name of names) {
    const [healthy, ill]: number[][] = [[], []];
    for (const { bindings } of await answersOf(cluster, queryFor(name), quads)) {
      (streams.truths[Number(/\d+$/.exec(String(bindings.person)))] ? ill : healthy).push(Number(bindings.confidence));
    }
    const share = (confidences: number[], least: number): number =>
      confidences.filter((each) => each >= least).length / confidences.length;
    const points = THRESHOLDS.map((least) => ({
      series: `u = ${noise}`,
      x: share(healthy, least),
      y: share(ill, least),
    }));
    curves.get(name)?.push(...points.filter(({ x }) => x <= 0.5).toReversed());
    row.push(areaOf(ill, healthy).toFixed(3));
  }
  rows.push(row);
}
await cluster.close();

printTable('Area under the ROC curve', ['Noise', ...names], rows);
for (const name of ['option1', 'option5'] as const)
  plotLines(
    `rdf-roc-${name}`,
    curves.get(name) ?? [],
    { label: 'false positive rate' },
    { label: `true positive rate, ${name.replace('n', 'n ')}` },
  );
