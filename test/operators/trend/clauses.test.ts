import { expect, test } from 'vitest';
import { answersOf, clusterOf, expectClose, expectInEveryTrial } from '../../harness.ts';

const SLOPES = { a: 0.1, b: 0.3, c: 0.2, d: 0.3 };
const rows = [0, 1, 2, 3].flatMap((time) =>
  Object.entries(SLOPES).map(([site, slope]) => ({ time, site, value: slope * time })),
);

test.each([
  ['HAVING slope >= 0.2 RETURN site', ['b', 'c', 'd']],
  ["HAVING slope > 0.2 AND site <> 'b' RETURN site", ['d']],
  ['ORDER BY slope DESC LIMIT 3 RETURN site', ['b', 'd', 'c']],
  ['ORDER BY FORECAST(5), cell.site DESC RETURN site', ['a', 'c', 'd', 'b']],
])('%s', (clauses, sites) =>
  expectInEveryTrial(
    `TREND value PER 1 BY site ${clauses}`,
    rows,
    sites.map((site) => ({ site })),
  ),
);

test('a forecast goes on from the end of the window, or from the last tick', async () => {
  expectClose(await answersOf("TREND value PER 2 WHERE site = 'c' RETURN FORECAST(7) AS next", rows), [{ next: 2 }]);
  expectClose(await answersOf("TREND SUM(value) PER 1 WHERE site = 'c' RETURN FORECAST(2) AS next", rows), [
    { next: 1 },
  ]);
});

test('the rows of partial ticks are left out, and counted', async () => {
  const query = await (await clusterOf(2)).query('TREND COUNT(*) PER 10 BY ROLLUP(site) RETURN from, to, count');
  void query.consume(Array.from({ length: 30 }, (_, at) => ({ time: 5 + at, site: 'x' })));
  expect((await query.toArray())[0]).toEqual({ from: 10, to: 30, count: 20 });
  expect(query.notices.at(-1)).toMatch(/Left out 10 rows.*PER 10 PARTIAL/);
});

test.each([
  ['first', (month) => Date.UTC(2023, month, 1)],
  ['last', (month) => Date.UTC(2023, month + 1, 0)],
])('a reading on the %s day of each month covers that month', async (_, dateOf) => {
  for (let months = 2; months < 14; months++) {
    const monthly = Array.from({ length: months }, (__, month) => ({ time: new Date(dateOf(month)), value: month }));
    expectClose(await answersOf('TREND SUM(value) PER 1 month RETURN count, slope', monthly), [
      { count: months, slope: 1 },
    ]);
  }
});

test("days are the time zone's, also the short one", async () => {
  const hourly = Array.from({ length: 71 }, (_, hour) => ({ time: new Date(Date.UTC(2024, 2, 29, 23 + hour)) }));
  const answers = await answersOf('TREND COUNT(*) PER 1 day WITHIN 1 day EMIT EVERY 1 day', hourly, {
    timezone: 'Europe/Paris',
  });
  expect(answers.map(({ count }) => count)).toEqual([24, 23, 24]);
});

test('ticks of a decimal length hold the times that they should', async () => {
  const tenths = Array.from({ length: 30 }, (_, at) => ({ time: at / 10 }));
  const answers = await answersOf('TREND COUNT(*) PER 0.1 WITHIN 0.3 EMIT EVERY 0.1 RETURN to, count', tenths);
  expect(answers).toEqual(tenths.map((_, at) => ({ to: (at + 1) / 10, count: Math.min(at + 1, 3) })));
});

test('a window that has emptied jumps to the next row', async () => {
  const answers = await answersOf(
    'TREND value PER 1 WITHIN 2 EMIT EVERY 1 RETURN to',
    [0, 1e12].map((time) => ({ time, value: 1 })),
  );
  expect(answers.map(({ to }) => to)).toEqual([1, 2, 1e12 + 1]);
});
