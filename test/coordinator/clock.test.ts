import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { answersOf, clusterOf, csvFrom, expectClose, fileWith } from '../harness.ts';
import { dice } from '../worlds.ts';

const QUERY = 'TREND value PER 1 EMIT EVERY 10 RETURN to, count, slope';

test.each(Array.from({ length: 12 }, (_, seed) => seed))(
  "a file's rows that are far from the rest are named, or skipped, in any order and batches: seed %i",
  async (seed) => {
    const die = dice(seed);
    // The rest span several times the longest jump, so that out of order they seem to have gaps.
    const own = Array.from({ length: 40 }, (_, at) => ({ time: 9 * at, value: die.below(100) }));
    const strays = Array.from({ length: 1 + die.below(4) }, () => ({
      time: die.pick([-1e9, 1e6, 1e9]) + die.below(3),
    }));
    const rows = seed % 2 === 0 ? [...own] : [];
    for (const row of seed % 2 === 0 ? strays : [...own, ...strays])
      rows.splice(die.below(rows.length + 1), 0, { value: 1, ...row });
    const file = fileWith(csvFrom(rows));
    const options = { maxGap: 5, batchRows: die.pick([1, 3, 100]), workers: die.below(3) };

    const line = 2 + rows.findIndex(({ time }) => Math.abs(time) > 1000);
    await expect(answersOf(QUERY, file, options)).rejects.toThrow(new RegExp(`line ${line}: The time .*--max-gap`));
    const notices = [];
    const skipping = { ...options, onError: 'skip', onNotice: (notice) => notices.push(notice) };
    expectClose(await answersOf(QUERY, file, skipping), await answersOf(QUERY, own));
    expect(notices.join()).toContain(`Skipped ${strays.length} unreadable row`);
  },
);

test('rows that wait while the process is held up are not late by the wall clock', async () => {
  const cluster = await clusterOf(0);
  const query = await cluster.query('TREND COUNT(*) PER 1 second EMIT EVERY 1 second', { clock: 'wall' });
  const answers = query.toArray();
  await query.push([{ time: new Date() }]);
  await sleep(350);
  const time = new Date();
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
  // The clock's timer is due first.
  await sleep(1);
  await query.push([{ time }]);
  expect(query.stats().late).toBe(0);
  await sleep(500);
  await query.push([{ time }]);
  await query.end().catch(() => {});
  await expect(answers).rejects.toThrow(/leave out 1 late row/);
});
