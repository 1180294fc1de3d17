/** What CONF adds to a TREND of 10,000 cells. */
import assert from 'node:assert';
import { writeFileSync } from 'node:fs';
import { CLI, node, temporaryPath } from '../command.ts';
import { figure, printTable, race, scaled, verdict } from '../measure.ts';
import { answersOf, cellsWithTrends, thresholdFor, withCluster } from './cells.ts';

const CELLS = scaled(10_000);
const lines: string[][] = [];

async function compare(
  input: string,
  plain: string,
  run: (text: string) => Promise<number>,
  rare: number,
  median: number,
) {
  const texts = {
    plain,
    rare: `${plain} HAVING CONF(slope > ${rare}) > 0.9`,
    worst: `${plain} HAVING CONF(slope > ${median}) > 0.5`,
  };
  const shown = { plain: 0, rare: 0, worst: 0 };
  const timed = (name: keyof typeof texts) => async () => (shown[name] = await run(texts[name]));
  const times = await race({ plain: timed('plain'), rare: timed('rare'), worst: timed('worst') });
  assert(CELLS < 1000 || Math.abs(shown.rare / shown.plain - 0.01) < 0.005);
  const [ratio, , result] = verdict(times.rare / times.plain, '≤', 2);
  lines.push([
    input,
    figure(times.plain),
    figure(times.rare),
    `${ratio}, ${result}`,
    figure(times.worst),
    `${figure(times.worst / times.plain)}×`,
  ]);
}

for (const [rowsACell, grouping] of [
  [100, 'a, b'],
  [100, 'ROLLUP(a, b)'],
  [400, 'a, b'],
] as const) {
  const columns = cellsWithTrends(CELLS, rowsACell);
  const plain = `TREND SUM(value) PER 1 BY ${grouping}`;
  const all = await withCluster(0, (cluster) => answersOf(cluster, plain, columns));
  const thresholds = [thresholdFor(all, 0.01, 1.28), thresholdFor(all, 0.5)] as const;
  const shape = `${rowsACell} rows a cell, BY ${grouping}`;
  for (const workers of [0, 2]) {
    await withCluster(workers, (cluster) =>
      compare(
        `columns, ${workers} workers, ${shape}`,
        plain,
        async (text) => (await answersOf(cluster, text, columns)).length,
        ...thresholds,
      ),
    );
  }
  if (lines.length > 2) continue;
  const path = temporaryPath('cells.csv');
  const { time, a, b, value, prob } = columns;
  const csv = Array.from(
    time,
    (at, row) => `${at},${a[row]},${b[row]},${value[row].toFixed(4)},${prob[row].toFixed(4)}\n`,
  );
  writeFileSync(path, `time,a,b,value,prob\n${csv.join('')}`);
  await compare(
    `command line, CSV, ${shape}`,
    plain,
    async (text) => node(CLI, 'run', '-e', text, path).split('\n').length - 1,
    ...thresholds,
  );
}

printTable(
  `${figure(CELLS)} cells, in ms`,
  ['Input', 'No HAVING', '1% pass', 'Target ≤ 2×', 'Median, p = 0.5', 'Ratio'],
  lines,
);
