/**
 * Whether memory grows in a long run: each family on a pipe with `--state`, and all four in one server. It takes 20 minutes,
 * or `SOAK_MINUTES`, so it is no part of `npm run bench`. Run it as `npx tsx bench/recovery/soak.ts`.
 */
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { CLI, temporaryPath } from '../command.ts';
import { figure, printTable } from '../measure.ts';
import { serve } from '../server/serving.ts';
import { WORKLOADS } from './workloads.ts';

const MILLISECONDS = 60_000 * Number(process.env.SOAK_MINUTES ?? 20);
const SAMPLES = 10;
const BATCH_MS = 500;
/** It sends one stretch of the stream in this many, so that the windows are full by the first figure. */
const STRIDE = 8;

/** Has every thread of a process note its resident memory, and then what a full collection leaves. */
function probed(name: string): string[] {
  const probe = `import { appendFileSync } from 'node:fs';
    let sample = 0;
    setInterval(() => {
      const { rss } = process.memoryUsage();
      gc(), gc();
      const { heapUsed, external } = process.memoryUsage();
      appendFileSync(${JSON.stringify(temporaryPath(name))}, [++sample, rss, heapUsed + external] + '\\n');
    }, ${MILLISECONDS / SAMPLES}).unref();`;
  return ['--expose-gc', '--import', `data:text/javascript,${encodeURIComponent(probe)}`];
}

const server = await serve(probed('server'));
const pipes = [];
for (const [name, workload] of Object.entries(WORKLOADS)) {
  const args = ['run', '-e', workload.query, '--state', temporaryPath(`${name}-state`)];
  const child = spawn(process.execPath, [...probed(name), CLI, ...args], { stdio: ['pipe', 'ignore', 'inherit'] });
  process.on('exit', () => child.kill('SIGKILL'));
  child.stdin.write(workload.header);
  const { stream } = await server.ask('PUT', `/queries/${name}`, workload.query);
  pipes.push({ ...workload, child, path: `/streams/${encodeURIComponent(stream)}` });
}

const start = performance.now();
for (let batch = 0; performance.now() - start < 1.02 * MILLISECONDS + 5000; batch++) {
  for (const { child, header, linesOf, path, weight } of pipes) {
    const rows = BATCH_MS / weight;
    const text = linesOf(STRIDE * batch * rows, rows);
    child.stdin.write(text);
    await server.ask('POST', path, header + text);
  }
  await sleep(Math.max(0, start + (batch + 1) * BATCH_MS - performance.now()));
}
for (const { error, stats } of await server.ask('GET', '/queries'))
  assert.ok(!error && stats.answers > 0, error ?? 'The run was too short for an answer');
for (const { child } of pipes) assert.ok(child.kill('SIGKILL'));
await server.stop();

const shown = [2, 4, 6, 8, 10];
const rows = [...Object.keys(WORKLOADS), 'server'].flatMap((name) => {
  const notes = readFileSync(temporaryPath(name), 'utf8')
    .split('\n')
    .map((line) => line.split(',').map(Number));
  const threadsAt = shown.map((sample) => notes.filter(([number]) => number === sample));
  const live = threadsAt.map((threads) => threads.reduce((sum, [, , bytes]) => sum + bytes, 0));
  const resident = threadsAt.map((threads) => Math.max(...threads.map(([, bytes]) => bytes)));
  return Object.entries({ live, resident }).map(([kind, sizes]) =>
    [name, kind].concat(sizes.map((bytes) => figure(bytes / 2 ** 20))),
  );
});
const minutes = shown.map((sample) => `${figure((sample * MILLISECONDS) / SAMPLES / 60_000)} min`);
printTable('Megabytes, in all threads', ['Process', 'Memory', ...minutes], rows);
