/** Two nodes and a broker beside two threads, from a file. `FAMILY=top` runs only that. */
import { strict as assert } from 'node:assert';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { Cluster } from 'manyworlds';
import { agree } from '../../dist/coordinator/apps/bench/scaling.js';
import { NATS_SERVER, Site } from '../../test/nats/processes.ts';
import { CLI, node, temporaryPath } from '../command.ts';
import { figure, printTable, race, rate, scaled, verdict } from '../measure.ts';
import { WORKLOADS, type Workload } from '../recovery/workloads.ts';
import { drain } from '../trend/running.ts';
import { QUERY, makeColumns, writeText } from '../trend/workload.ts';
import { costsOf } from './costs.ts';
import { CORES_A_MACHINE, onMachines, onThreads } from './model.ts';

const ROWS = scaled(10_000_000);
const [CORES, MACHINES] = [
  [4, 16, 64],
  [2, 4, 8, 16],
];

function fileOf(workload: Workload, rows: number): string {
  const path = temporaryPath('rows');
  writeFileSync(path, workload.header);
  for (let first = 0; first < rows; first += 1e5)
    appendFileSync(path, workload.linesOf(first, Math.min(1e5, rows - first)));
  return path;
}

async function measure(site: Site): Promise<void> {
  const [threads, nodes] = [await Cluster.start({ workers: 2 }), await Cluster.connect(site.url)];
  const [speeds, costs, models]: string[][][] = [[], [], []];
  for (const [family, workload] of Object.entries(WORKLOADS)) {
    if ((process.env.FAMILY ?? family) !== family) continue;
    const rows = Math.ceil(ROWS / workload.weight);
    const [text, file] =
      family === 'trend'
        ? [QUERY, writeText(makeColumns(rows), temporaryPath('rows'))]
        : [workload.query, fileOf(workload, rows)];
    const command = (output: string, ...more: string[]) =>
      node(CLI, 'run', '-e', text, file, '-o', temporaryPath(output), '--overwrite', ...more);
    const run = (cluster: Cluster) => drain(cluster, text, file);
    const times = await race({
      commandOnThreads: () => command('threads', '--workers', '2'),
      commandOnNodes: () => command('nodes', '--nats', site.url),
      libraryOnThreads: () => run(threads),
      libraryOnNodes: () => run(nodes),
    });
    const [ours, theirs] = ['threads', 'nodes'].map((output) =>
      readFileSync(temporaryPath(output), 'utf8')
        .trimEnd()
        .split('\n')
        .map((line): unknown => JSON.parse(line)),
    );
    assert(agree(ours, theirs), `${family}: the nodes' answers differ from the threads'`);
    const compare = (way: string, local: number, remote: number): number =>
      speeds.push([family, way, rate(rows, local), rate(rows, remote), ...verdict(local / remote, '≥', 0.5)]);
    compare('command', times.commandOnThreads, times.commandOnNodes);
    compare('library', times.libraryOnThreads, times.libraryOnNodes);

    const { local } = await costsOf({ local: [process.pid] }, rows, () => run(threads));
    const pids = { coordinator: [process.pid], broker: [site.broker.pid], nodes: site.nodes.map(({ pid }) => pid) };
    const remote = await costsOf(pids, rows, () => run(nodes));
    const cpu = ({ cpu: all, mainThread }: typeof local): string => `${figure(all)} (${figure(mainThread)})`;
    const { coordinator, broker } = remote;
    costs.push([
      family,
      cpu(local),
      cpu(coordinator),
      figure(broker.cpu),
      cpu(remote.nodes),
      ...Object.values(remote).map(({ sent }) => figure(sent)),
    ]);
    models.push([
      family,
      ...CORES.map((cores) => onThreads(local, cores)),
      ...MACHINES.map((count) => onMachines(remote, count)),
    ]);
  }
  await Promise.all([threads.close(), nodes.close()]);
  printTable(
    `Two threads, and two nodes of one: ${figure(ROWS)} rows`,
    ['Family', 'Through', 'Threads', 'Nodes', 'Ratio', 'Target', ''],
    speeds,
  );
  printTable(
    "Each row's cost: nanoseconds of CPU (of which on the main thread), and bytes sent",
    ['Family', 'On threads', 'Coordinator', 'Broker', 'Nodes', 'Bytes: coordinator', 'broker', 'nodes'],
    costs,
  );
  printTable(
    `A MODEL, not a measurement: millions of rows a second and the bottleneck, on threads and on machines of ${CORES_A_MACHINE} cores`,
    ['Family', ...CORES.map((cores) => `${cores} cores`), ...MACHINES.map((count) => `${count} machines`)],
    models,
  );
}

if (NATS_SERVER && process.platform === 'linux') {
  const site = await Site.start(2);
  await measure(site).finally(() => site.stop());
} else console.log('\nThe broker benchmark needs nats-server and Linux, so it is skipped.');
