/** Throughput against the number of workers, and how little of the work is the coordinator's. */
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { Cluster, type Source } from 'manyworlds';
import { temporaryPath } from '../command.ts';
import { figure, median, printTable, race, rate, scaled, verdict } from '../measure.ts';
import { drain } from './running.ts';
import { ALTERNATIVES, QUERY, makeColumns, writeText } from './workload.ts';

const ROWS = scaled(20_000_000);
const counts = [1, 2, 4, 8, 16, 32, 64].filter((workers) => workers <= Math.max(2, availableParallelism()));
const clusters = await Promise.all(counts.map((workers) => Cluster.start({ workers })));

/** This thread's CPU time in milliseconds. Only Linux tells; elsewhere the time that it was not idle is an upper bound. */
function ownTime(): number {
  if (process.platform !== 'linux') return performance.eventLoopUtilization().active;
  return Number(readFileSync('/proc/thread-self/schedstat', 'utf8').split(' ')[0]) / 1e6;
}

async function coordinatorShare(work: () => Promise<void>): Promise<number> {
  const [own, all] = [ownTime(), process.cpuUsage()];
  await work();
  const { user, system } = process.cpuUsage(all);
  return (100 * (ownTime() - own)) / ((user + system) / 1000);
}

const results: string[][] = [];
async function measure(name: string, text: string, source: Source): Promise<void> {
  const shares = counts.map((): number[] => []);
  const contenders = clusters.map((cluster, at) => [
    counts[at],
    async () => shares[at].push(await coordinatorShare(() => drain(cluster, text, source))),
  ]);
  const times = await race(Object.fromEntries(contenders) as Record<string, () => Promise<number>>);
  counts.forEach((workers, at) => {
    const [speedUp, share] = [times[1] / times[workers], median(shares[at].slice(1))];
    const judged =
      workers === 2
        ? [verdict(speedUp, '≥', 1.7), verdict(share, '≤', 3, '%')]
        : [[`${figure(speedUp)}×`], [`${figure(share)}%`]];
    results.push([
      name,
      String(workers),
      rate(ROWS, times[workers]),
      ...judged.map(([measured, ...rest]) => (rest.length > 0 ? `${measured} (${rest.join(', ')})` : measured)),
    ]);
  });
}

const independent = makeColumns(ROWS);
await measure('Columns, independent rows', QUERY, independent);
await measure(
  `Columns, ${ALTERNATIVES} alternatives`,
  `FROM input (ALTERNATIVES BY object) ${QUERY}`,
  makeColumns(ROWS, ALTERNATIVES),
);
await measure('CSV file', QUERY, writeText(independent, temporaryPath('scaling.csv')));

printTable(
  `TREND by workers: ${figure(ROWS)} rows`,
  ['Input', 'Workers', 'Throughput', 'Speed-up', "Coordinator's share of CPU"],
  results,
);
await Promise.all(clusters.map((cluster) => cluster.close()));
