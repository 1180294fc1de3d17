/** Whatever happens to a run, its answers are those of a clean one. `CRASH_RUNS=50` tries that many a family. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { Cluster } from '../../coordinator/index.ts';
import { CLI, answersOf, expectClose, fileWith, folder } from '../harness.ts';
import { dice } from '../worlds.ts';
import { FAMILIES, answersIn } from './families.ts';

const RUNS = Number(process.env.CRASH_RUNS ?? 2);
const FIRST_SEED = Number(process.env.CRASH_SEED ?? 0);

/** Runs the command line. `meddle` is called with its process, once the state folder is in use. */
async function run(state, args, { input = '', meddle, before = '' } = {}) {
  const command = [
    process.execPath,
    CLI,
    'run',
    ...args,
    '--state',
    state,
    '--checkpoint-every',
    '5ms',
    '--batch-rows',
    '5',
  ];
  const child = spawn('bash', ['-c', `${before} exec "$@"`, '-', ...command]);
  const result = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (text) => (result[name] += text));
  child.stdin.on('error', () => {}).end(input);
  const closed = once(child, 'close');
  if (meddle) {
    while (child.exitCode === null && !result.stderr && !existsSync(join(state, 'checkpoint-1'))) await sleep(2);
    await meddle(child);
  }
  const [status, signal] = await closed;
  return { ...result, status, signal };
}

function damageNewestCheckpoint(state, die) {
  const names = readdirSync(state).filter((name) => name.startsWith('checkpoint-'));
  const path = join(state, names.toSorted((a, b) => a.length - b.length || a.localeCompare(b)).at(-1) ?? 'none');
  if (!existsSync(path)) return;
  const bytes = readFileSync(path);
  bytes[die.below(bytes.length)] ^= 1 << die.below(8);
  if (die.chance(0.5)) writeFileSync(path, bytes);
  else truncateSync(path, die.below(statSync(path).size));
}

describe.each(Object.entries(FAMILIES))('%s', (_, { streamOf, queries }) => {
  const { header, rows, extension } = streamOf(600);
  const file = fileWith(header + rows.join(''), extension);
  const clean = (at) => answersOf(queries[at], file);
  const seeds = Array.from({ length: RUNS }, (__, at) => FIRST_SEED + at);
  const stops = [...seeds.map((seed) => ['SIGKILL', seed]), ['SIGTERM', FIRST_SEED + queries.length]];

  test.each(stops)('stopped by %s at random, and resumed on other workers: seed %i', async (signal, seed) => {
    const die = dice(seed);
    const [at, isPiped] = [die.below(queries.length), seed % 2 === 1];
    const state = join(mkdtempSync(join(folder, 'crash-')), 'state');
    const output = `${state}.ndjson`;
    let workers = die.below(4);
    const args = () => {
      workers = (workers + 1 + die.below(3)) % 4;
      return ['-e', queries[at], isPiped ? '-' : file, '--workers', String(workers), '--output', output];
    };
    // A run that ends before its signal shows nothing, so it is done again with an earlier one.
    let first;
    for (let delay = die.below(400); !first || first.status === 0; delay >>= 1) {
      for (const path of [state, output]) rmSync(path, { recursive: true, force: true });
      const meddle = (child) => sleep(delay).then(() => child.kill(signal));
      first = await run(state, args(), { input: header + rows.join(''), meddle });
    }
    expect(first.signal ?? first.status, first.stderr).toBeOneOf([signal, 128 + constants.signals[signal]]);
    if (die.chance(0.3)) damageNewestCheckpoint(state, die);
    let input = '';
    if (isPiped) {
      // The writer of a pipe asks how far the journal got, and goes on from there.
      const { stderr } = await run(state, args());
      const taken = Number(/Paused after ([\d,]+)/.exec(stderr)?.[1].replaceAll(',', '') ?? 0);
      input = header + rows.slice(taken).join('');
    }
    const last = await run(state, [...args(), '--finish'], { input });
    expect(last.status, last.stderr).toBe(0);
    expectClose(answersIn(readFileSync(output, 'utf8')), await clean(at), 1e-9, `${first.stderr}\n${last.stderr}`);
  });

  test('a full disk stops the run, which resumes once there is room', async () => {
    const state = join(mkdtempSync(join(folder, 'full-')), 'state');
    const args = ['-e', queries[0], file, '--output', `${state}.ndjson`];
    for (const kilobytes of [1, 12]) {
      const { status, stderr } = await run(state, args, { before: `trap '' XFSZ; ulimit -f ${kilobytes};` });
      expect([status, stderr]).toEqual([1, expect.stringMatching(/error: Cannot (save|write) .*EFBIG/)]);
    }
    expect((await run(state, args)).status).toBe(0);
    expectClose(answersIn(readFileSync(`${state}.ndjson`, 'utf8')), await clean(0), 1e-9);
  });

  test.each(['a file', 'a stream'])('a worker is killed while it reads %s', async (kind) => {
    const threads = [];
    const note = (thread) => threads.push(thread);
    process.on('worker', note);
    const cluster = await Cluster.start({ workers: 2 });
    const query = await cluster.query(queries[0], { batchRows: 5, checkpointEvery: '5 ms' });
    void query.consume(kind === 'a file' ? file : new Blob([header, ...rows]).stream());
    const answers = query.toArray();
    for (const share of [0.3, 0.6]) {
      while (query.stats().rows < share * rows.length) await sleep(1);
      await threads.at(-1).terminate();
    }
    expectClose(await answers, await clean(0), 1e-9);
    expect(query.notices.join()).toMatch(/Worker 2 died/);
    process.off('worker', note);
    await cluster.close();
  });
});
