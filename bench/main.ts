/**
 * `npm run bench` runs every benchmark, and `npm run bench -- trend/duckdb` those whose path starts so.
 * With `--quick` they get tiny inputs and one run, and only say whether their answers were right.
 */
import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { parseArgs, promisify } from 'node:util';
import { CLI } from './command.ts';

/** Scaled down, the corners' large inputs are as good as their small ones. */
const QUICK = {
  BENCH_QUICK: '1',
  BENCH_SCALE: '0.002',
  BENCH_ROUNDS: '1',
  BENCH_PLOTS: '',
  BENCH_CASES: '^(?!small )',
};
const MISSING_PEER = /Cannot find (?:package|module) '(@duckdb\/[^']*|oxigraph)'/;

const { values, positionals: wanted } = parseArgs({ options: { quick: { type: 'boolean' } }, allowPositionals: true });
const all = readdirSync(import.meta.dirname, { recursive: true, encoding: 'utf8' }).filter((path) =>
  path.endsWith('.bench.ts'),
);
const chosen = all.filter((path) => wanted.length === 0 || wanted.some((start) => path.startsWith(start))).toSorted();
if (chosen.length === 0)
  throw new Error(`No benchmark starts with ${wanted.join(' or ')}. There are ${all.join(', ')}.`);

/** In a process of its own, so that one failure hides no other. */
async function check([name, ...args]: string[]): Promise<void> {
  const start = performance.now();
  const report = (outcome: string): void =>
    console.log(`${name.padEnd(36)}${((performance.now() - start) / 1000).toFixed(1).padStart(5)} s  ${outcome}`);
  try {
    const options = { env: { ...process.env, ...QUICK }, timeout: 300_000, maxBuffer: 2 ** 26 };
    const { stdout } = await promisify(execFile)(process.execPath, args, options);
    report(/^.*\bskipped\b.*/im.exec(stdout)?.[0] ?? 'ok');
  } catch (error) {
    const peer = MISSING_PEER.exec(String(error))?.[1];
    report(peer ? `skipped: ${peer} is not installed` : `FAILED\n${String(error)}`);
    if (!peer) process.exitCode = 1;
  }
}

if (values.quick) {
  // The first ones are short, so the workers end together.
  const jobs = chosen.toReversed().map((path) => [path, '--import', 'tsx', join(import.meta.dirname, path)]);
  if (wanted.length === 0)
    jobs.unshift(['manyworlds bench', CLI, 'bench', '--workers', '2', '--scale', QUICK.BENCH_SCALE]);
  const work = async (): Promise<void> => {
    for (let job; (job = jobs.shift());) await check(job);
  };
  await Promise.all(Array.from({ length: Math.min(4, availableParallelism()) }, work));
} else {
  console.log(`Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0].model}`);
  for (const path of chosen) await import(`./${path}`);
}
