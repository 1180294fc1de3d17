/** WHERE may choose a period, and a tick may be a gap. Neither makes a run of zeros. */
import { expect, test } from 'vitest';
import { answersOf, clusterOf, expectClose, expectInEveryTrial } from '../../harness.ts';
import { dice } from '../../worlds.ts';
import { cellsOf, randomCase } from './oracle.ts';

const CONDITIONS = {
  'time >= 9': (time) => time >= 9,
  'time < 14': (time) => time < 14,
  'time BETWEEN 7 AND 17': (time) => time >= 7 && time <= 17,
  'time % 4 < 3': (time) => time % 4 < 3,
  'time % 2 = 1': (time) => time % 2 === 1,
  '(time < 9 OR time > 12)': (time) => time < 9 || time > 12,
};

function caseWith(seed, hasPeriod, hasGaps) {
  const die = dice(seed);
  const shape = randomCase(die, 5 + die.below(4));
  const condition = die.pick(Object.keys(CONDITIONS));
  const rows = shape.rows.map((row) => (hasGaps && die.chance(0.35) ? { ...row, value: null } : row));
  if (!hasPeriod) return { ...shape, rows };
  const text = shape.floor ? shape.text.replace('WHERE', `WHERE ${condition} AND`) : `${shape.text} WHERE ${condition}`;
  return { ...shape, rows, text, isInPeriod: CONDITIONS[condition] };
}

test('the points of a line are the ticks in the period, less those where a cell lacks every measure', async () => {
  for (let seed = 0; seed < 240; seed++) {
    const shape = caseWith(seed, seed % 3 > 0, seed % 3 < 2);
    const expected = cellsOf(shape).map(({ answer }) => answer);
    await expectInEveryTrial(shape.text, shape.rows, expected, { seed, tolerance: 1e-6 });
  }
});

test('CONF goes by the same points', async () => {
  let compared = 0;
  for (let seed = 0; seed < 300; seed++) {
    const shape = caseWith(seed, seed % 2 > 0, true);
    if (shape.isCertain || shape.isNoisy || shape.measure === 'value') continue;
    const expected = cellsOf(shape).map(({ lines }) => ({
      confidence:
        lines.length > 0 ? lines.reduce((sum, line) => sum + line.probability * +(line.slope > 0.123), 0) : null,
    }));
    compared += expected.length;
    expectClose(
      await answersOf(`${shape.text} RETURN CONF(slope > 0.123) AS confidence`, shape.rows),
      expected,
      1e-9,
      `${seed}`,
    );
  }
  expect(compared).toBeGreaterThan(200);
});

/** Ten a day in May and in July, none on the 10th of either, and 99 a day in June. */
const DAYS = Array.from({ length: 92 }, (_, at) => new Date(Date.UTC(2024, 4, 1 + at)))
  .filter((date) => date.getUTCDate() !== 10)
  .map((date) => {
    const [m, d] = [date.getUTCMonth() + 1, date.getUTCDate()];
    return {
      y: 2024,
      m,
      d,
      day: date.toISOString().slice(0, 10),
      epoch: date / 1000,
      us: `${m}/${d}/2024`,
      n: m === 6 ? 99 : 10,
    };
  });

test.each([
  ['day', 'MONTH(time) <> 6'],
  ['day', "day NOT BETWEEN '2024-06-01' AND '2024-06-30'"],
  ['day', "day NOT LIKE '%-06-%'"],
  ['MAKE_TIMESTAMP(y, m, d)', 'm <> 6'],
  ['EPOCH_SECONDS(epoch)', 'epoch NOT BETWEEN 1717200000 AND 1719705600'],
  ["TIMESTAMP(us, 'M/d/yyyy')", "us NOT LIKE '6/%'"],
])('with TIME %s, %s leaves June out, and an empty day in the period is 0', async (time, condition) => {
  const points = [...Array(92).keys()]
    .filter((x) => x < 31 || x > 60)
    .map((x) => [x + 1, x === 9 || x === 70 ? 0 : 10]);
  const [meanX, meanY] = [0, 1].map((at) => points.reduce((sum, point) => sum + point[at], 0) / points.length);
  const sumOf = (term) => points.reduce((sum, [x, y]) => sum + (x - meanX) * term(x, y), 0);
  const slope = sumOf((_, y) => y) / sumOf((x) => x - meanX);
  const text = `FROM input (TIME ${time}) TREND SUM(n) PER 1 day WHERE ${condition} RETURN slope, intercept`;
  expectClose(await answersOf(text, DAYS, { batchRows: 7, workers: 2 }), [{ slope, intercept: meanY - slope * meanX }]);
});

test('a sensor that sends only missing values, or nothing, has no data in a period too', async () => {
  const text = `TREND SUM(v) PER 1 WHERE time >= 1 WITHIN 2 HAVING count > 0 EMIT EVERY 1 ON CHANGE RETURN to, state`;
  for (const later of [[], [3, 4, 5].map((time) => ({ time, v: null }))]) {
    const query = await (await clusterOf(0)).query(text);
    const answers = query.toArray();
    await query.push([...[0, 1, 2].map((time) => ({ time, v: 1 })), ...later]);
    await query.advanceTo(6);
    await query.end();
    expect(await answers).toEqual([
      { to: 2, state: 'firing' },
      { to: 5, state: 'no_data' },
    ]);
  }
});

test('a condition that would have to be tested at too many ticks is refused', async () => {
  const rows = [0, 1e12].map((time) => ({ time }));
  await expect(answersOf('TREND COUNT(*) PER 1 WHERE time % 2 = 0', rows)).rejects.toThrow(/50,000,000 ticks/);
  expect(await answersOf('TREND COUNT(*) PER 1 WHERE time >= 0 RETURN count', rows)).toEqual([{ count: 2 }]);
});
