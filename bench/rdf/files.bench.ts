/** From TriG files: what a second worker adds. */
import assert from 'node:assert/strict';
import { Cluster } from 'manyworlds';
import { drive } from '../../coordinator/apps/bench/workloads/copd.ts';
import { queryFor } from '../../coordinator/apps/bench/workloads/copd-queries.ts';
import { figure, median, printTable, race, scaled, verdict } from '../measure.ts';
import { answersOf, filesOf } from './copd.ts';

const RATE = scaled(1000);
const SECONDS = 20;
const text = queryFor('option5');

const files = filesOf(drive({ rate: RATE, seconds: SECONDS, noise: 0.05 }), 'files');
const [one, two] = await Promise.all([1, 2].map((workers) => Cluster.start({ workers })));
assert.deepEqual(await answersOf(two, text, files), await answersOf(one, text, files));
const cpu = { one: [] as number[], two: [] as number[] };
const timed = (cluster: Cluster, used: number[]) => async () => {
  const start = process.cpuUsage();
  await answersOf(cluster, text, files);
  const { user, system } = process.cpuUsage(start);
  used.push((user + system) / 1000);
};
const times = await race({ one: timed(one, cpu.one), two: timed(two, cpu.two) });
const coresOf = (name: keyof typeof cpu): string => figure(median(cpu[name].slice(1)) / times[name]);
await Promise.all([one.close(), two.close()]);

const quads = 21 * RATE * SECONDS;
printTable(
  `Option 5 on three TriG files, ${figure(quads)} quads`,
  ['Workers', 'ms', 'Quads a second', 'Cores busy', 'Speed-up', 'Target', ''],
  [
    ['1', figure(times.one), figure((1000 * quads) / times.one), coresOf('one')],
    [
      '2',
      figure(times.two),
      figure((1000 * quads) / times.two),
      coresOf('two'),
      ...verdict(times.one / times.two, '≥', 1.6),
    ],
  ],
);
