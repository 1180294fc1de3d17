/** What the command line costs apart from throughput: memory, start-up, and the wait for an answer on a pipe. */
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { CLI, node, peakMegabytes, temporaryPath } from '../command.ts';
import { ROUNDS, figure, median, printTable, race, scaled, verdict } from '../measure.ts';
import { QUERY, makeColumns, writeText } from './workload.ts';

const ROWS = scaled(5_000_000);

function peakAt(rows: number): number {
  const file = writeText(makeColumns(rows), temporaryPath('footprint.csv'));
  return median(
    Array.from({ length: Math.min(3, ROUNDS) }, () => peakMegabytes('run', '-e', QUERY, file, '--workers', '2')),
  );
}

async function pipeLatency(): Promise<number> {
  const child = spawn(process.execPath, [CLI, 'run', '-e', 'TREND value PER 1 WITHIN 5 EMIT EVERY 1'], {
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  child.stdin.write('time,value\n0,0\n');
  const waits: number[] = [];
  for (let time = 1; time <= ROUNDS; time++) {
    await sleep(1000);
    const start = performance.now();
    child.stdin.write(`${time},1\n`);
    await lines.next();
    waits.push(performance.now() - start);
  }
  child.stdin.end();
  return median(waits);
}

const [few, many] = [peakAt(ROWS), peakAt(10 * ROWS)];
const tiny = writeText(makeColumns(10), temporaryPath('tiny.csv'));
const { bare, ours } = await race(
  { bare: () => node('-e', '0'), ours: () => node(CLI, 'run', '-e', QUERY, tiny) },
  3 * ROUNDS,
);

printTable(
  'TREND on the command line',
  ['What', 'Measured', 'Target', ''],
  [
    [
      `Peak memory at ${figure(10 * ROWS)} rows (${figure(many)} MB) against ${figure(ROWS)} (${figure(few)} MB)`,
      ...verdict(many / few, '≤', 1.2),
    ],
    [`A file of ten rows, where \`node -e 0\` takes ${figure(bare)} ms`, ...verdict(ours, '≤', 3 * bare + 100, ' ms')],
    ['From a row on a pipe to the answer that it allows, at one row a second', `${figure(await pipeLatency())} ms`],
  ],
);
