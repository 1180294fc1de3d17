/** A graph with two sources, a shared scan and two shuffles. The verb is in `graph-verb.mjs`. */
import { existsSync, mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { CLI, NODES, answersOf, csvFrom, fileWith, folder } from '../harness.ts';
import { Site, until } from '../nats/processes.ts';
import { dice } from '../worlds.ts';

const VERB = fileURLToPath(new URL('graph-verb.mjs', import.meta.url));
const QUERY = 'SHARES item, amount';

function rowsFrom(seed, length, start, end) {
  const die = dice(seed);
  return Array.from({ length }, (_, row) => ({
    time: start + Math.floor((row * (end - start)) / length),
    item: die.pick('abcdefg'.split('')) + die.below(5),
    amount: 1 + die.below(9),
  }));
}

const total = (rows) => rows.reduce((sum, { amount }) => sum + amount, 0);

function expectedFrom(sold, returns) {
  const ends = new Set([...sold, ...returns].map(({ time }) => time - (time % 10) + 10).toSorted((a, b) => a - b));
  return [...ends].flatMap((end) => {
    const inPeriod = [sold, returns].map((rows) => rows.filter(({ time }) => time < end && time >= end - 10));
    return 'abcdefg'.split('').flatMap((letter) => {
      const [own, back] = inPeriod.map((rows) => rows.filter(({ item }) => item[0] === letter));
      const squared = [0, 1, 2, 3, 4].reduce(
        (sum, n) => sum + total(own.filter(({ item }) => item === letter + n)) ** 2,
        0,
      );
      return own.length + back.length > 0 ? [{ end, letter, squared, sold: total(own), returned: total(back) }] : [];
    });
  });
}

const fileOf = (rows) => fileWith(rows.length > 0 ? csvFrom(rows) : 'time,item,amount\n');

test.each([
  ['at different rates', rowsFrom(1, 900, 0, 300), rowsFrom(2, 120, 0, 300)],
  ['of which the second ends first', rowsFrom(3, 500, 0, 300), rowsFrom(4, 300, 40, 90)],
  ['of which the first ends first', rowsFrom(5, 60, 100, 150), rowsFrom(6, 700, 0, 400)],
  ['of which one is out of order', rowsFrom(7, 400, 0, 200), rowsFrom(8, 300, 0, 200).toReversed()],
  ['of which one has no rows', rowsFrom(9, 300, 0, 100), []],
])('sources %s give the same answers on any threads, in any batches', async (_, sold, returns) => {
  for (const [workers, batchRows] of [
    [0, undefined],
    [1, 37],
    [3, 7],
  ]) {
    const options = { workers, batchRows, extension: [VERB], stream: { returns: fileOf(returns) } };
    expect(await answersOf(QUERY, fileOf(sold), options)).toEqual(expectedFrom(sold, returns));
  }
});

test('a second source has to be named', async () => {
  await expect(answersOf(QUERY, fileOf(rowsFrom(1, 5, 0, 5)), { extension: [VERB] })).rejects.toThrow(
    '--stream returns=FILE',
  );
});

const [sold, returns] = [rowsFrom(10, 12_000, 0, 1500), rowsFrom(11, 5000, 200, 1000)];

test.each(NODES ? ['threads', 'nodes'] : ['threads'])(
  'on %s, it is killed and restored on other numbers of workers',
  async (kind) => {
    const site = kind === 'nodes' ? await Site.start(0) : new Site();
    onTestFinished(() => site.stop());
    const state = join(mkdtempSync(join(folder, 'graph-')), 'state');
    const output = `${state}.ndjson`;
    const args = ['run', '-e', QUERY, fileOf(sold), '--stream', `returns=${fileOf(returns)}`, '--extension', VERB];
    args.push('--state', state, '--checkpoint-every', '5ms', '--batch-rows', '20', '-o', output);
    const start = async (workers) => {
      if (kind === 'threads') return site.spawn(process.execPath, [CLI, ...args, '--workers', String(workers)]);
      while (site.nodes.length < workers) await site.addNode(['--extension', VERB]);
      return site.manyworlds(args);
    };

    for (const [workers, checkpoint] of [
      [1, 2],
      [2, 4],
    ]) {
      const run = await start(workers);
      const hasSaved = () => [0, 1, 2, 3].some((later) => existsSync(join(state, `checkpoint-${checkpoint + later}`)));
      await until(() => hasSaved() || run.exitCode !== null);
      run.kill('SIGKILL');
      expect(await run.closed, run.said).toBeNull();
    }
    const last = await start(3);
    expect(await last.closed, last.said).toBe(0);
    const answers = readFileSync(output, 'utf8')
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(answers).toEqual(expectedFrom(sold, returns));
  },
);
