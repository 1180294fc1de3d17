/** One query through every way in, and other queries through the quickest. */
import { execFileSync } from 'node:child_process';
import { Cluster } from 'manyworlds';
import { CLI, node, temporaryPath } from '../command.ts';
import { figure, printTable, race, rate, scaled } from '../measure.ts';
import { drain } from './running.ts';
import { QUERY, TICK, makeColumns, rowAt, unshared, writeText } from './workload.ts';

const cluster = await Cluster.start();
const SIZES = [1000, scaled(2_000_000)];
const columnsOfTimes = [];
for (const size of SIZES) {
  const columns = makeColumns(size);
  const copies = unshared(columns);
  const rows = Array.from({ length: size }, (_, row) => rowAt(columns, row));
  const [csv, ndjson] = (['csv', 'ndjson'] as const).map((format) =>
    writeText(columns, temporaryPath(`rows.${format}`), format),
  );
  const run = [CLI, 'run', '-e', QUERY, '--output', temporaryPath('ignored')];
  const contenders = {
    'Library, shared columns': () => drain(cluster, QUERY, columns),
    'Library, ordinary columns': () => drain(cluster, QUERY, copies),
    'Library, an array of rows': () => drain(cluster, QUERY, rows),
    'Library, row by row': () => drain(cluster, QUERY, rows.values()),
    'Command line, CSV file': () => node(...run, csv),
    'Command line, CSV pipe': () =>
      execFileSync('sh', ['-c', 'cat "$0" | "$@"', csv, process.execPath, ...run], { stdio: 'ignore' }),
    'Command line, NDJSON file': () => node(...run, ndjson),
    'Shared columns, readings': () =>
      drain(cluster, `FROM s (PROBABILITY 1) TREND value ± 2 PER ${TICK} BY ROLLUP(a, b, c, d)`, columns),
    'Shared columns, doubtful readings': () => drain(cluster, `TREND value PER ${TICK} BY ROLLUP(a, b, c, d)`, columns),
    'Shared columns, CUBE and WHERE': () =>
      drain(cluster, `TREND SUM(value * 2) PER ${TICK} BY CUBE(a, b, c, d) WHERE value > 60`, columns),
  };
  columnsOfTimes.push(await race(contenders, 3));
}
const [small, large] = columnsOfTimes;
const lines = Object.entries(large).map(([name, time]) => [
  name,
  `${figure(small[name as keyof typeof small])} ms`,
  `${figure(time)} ms`,
  rate(SIZES[1], time),
]);
printTable('TREND by interface', ['Way in', ...SIZES.map((size) => `${figure(size)} rows`), 'Throughput'], lines);
await cluster.close();
