/** The trials that every operator goes through: one thread, several and on nodes, any batch size, live and from a file, and restored. */
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, inject } from 'vitest';
import { Cluster } from '../coordinator/index.ts';
import { CLI } from './nats/processes.ts';
import { answersWithRestores } from './restoring.ts';

export { CLI };

/** In place of a number of workers: three processes on a broker. Undefined where there is none. */
export const NODES = inject('broker');

const clusters = new Map();
export const folder = mkdtempSync(join(tmpdir(), 'manyworlds-test-'));
let files = 0;

afterAll(async () => {
  await Promise.all([...clusters.values()].map(async (cluster) => (await cluster).close()));
  rmSync(folder, { recursive: true });
});

export function clusterOf(workers) {
  if (!clusters.has(workers))
    clusters.set(workers, typeof workers === 'string' ? Cluster.connect(workers) : Cluster.start({ workers }));
  return clusters.get(workers);
}

export function fileWith(content, extension = 'csv') {
  const path = join(folder, `${++files}.${extension}`);
  writeFileSync(path, content);
  return path;
}

export function csvFrom(rows) {
  const names = Object.keys(rows[0]);
  return [names, ...rows.map((row) => names.map((name) => row[name]))]
    .map((fields) => `${fields.join(',')}\n`)
    .join('');
}

export async function answersOf(text, source, { workers = 0, ...options } = {}) {
  const query = await (await clusterOf(workers)).query(text, options);
  void query.consume(source);
  return query.toArray();
}

/** Runs the built command line. */
export function cli(args, input = '') {
  const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args], {
    input,
    encoding: 'utf8',
    maxBuffer: 1 << 28,
  });
  return { status, stdout, stderr };
}

/** Equal, but that numbers need only agree to `tolerance`, and may be text as in a CSV file's rows. */
export function expectClose(actual, expected, tolerance = 1e-7, context = '') {
  const snap = (got, want) => {
    if (typeof want === 'number')
      return got !== null && Math.abs(got - want) <= tolerance * Math.max(1, Math.abs(want)) ? want : got;
    if (typeof want !== 'object' || want === null || typeof got !== 'object' || got === null) return got;
    return Array.isArray(got)
      ? got.map((item, at) => snap(item, want[at]))
      : Object.fromEntries(Object.entries(got).map(([name, field]) => [name, snap(field, want[name])]));
  };
  expect(snap(actual, expected), context).toEqual(expected);
}

/**
 * Checks a query's answers on some rows, which may be in any order, in every way of running it.
 * `expected` is the answers, or a function that checks them.
 */
export async function expectInEveryTrial(text, rows, expected, { seed = 0, tolerance = 1e-7, ...options } = {}) {
  const batchRows = 1 + (seed % 5);
  const isDated = typeof rows[0].time === 'string';
  const times = rows.map(({ time }) => (isDated ? Date.parse(time) : (time ?? 0)));
  const lag = Math.max(...times.map((time, at) => Math.max(...times.slice(0, at + 1)) - time));
  const lateness = isDated ? `${lag} ms` : lag;
  const trials = {
    'at once': () => answersOf(text, rows, options),
    'from a file, on three workers': () =>
      answersOf(text, fileWith(csvFrom(rows)), { ...options, workers: 3, batchRows }),
    'live, on two workers': () => answersOf(text, rows.values(), { ...options, workers: 2, batchRows, lateness }),
    ...(NODES && {
      'on three nodes': () =>
        answersOf(text, fileWith(csvFrom(rows)), { ...options, workers: NODES, batchRows: 2 * batchRows }),
    }),
    'restored after every batch': () => answersWithRestores(text, rows, batchRows, options),
  };
  for (const [trial, run] of Object.entries(trials)) {
    const context = `${text}\n${trial}, seed ${seed}`;
    const answers = await run();
    if (typeof expected === 'function') expected(answers, context);
    else expectClose(answers, expected, tolerance, context);
  }
}
