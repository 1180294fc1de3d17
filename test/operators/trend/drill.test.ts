import { expect, test } from 'vitest';
import { clusterOf, expectClose } from '../../harness.ts';
import { dice, randomRows } from '../../worlds.ts';
import { randomCase } from './oracle.ts';

async function afterRows(text, rows, options, ask) {
  const { workers = 0, ...rest } = options;
  const query = await (await clusterOf(workers)).query(text, rest);
  await query.push(rows);
  try {
    return await ask(query);
  } finally {
    await query.end();
  }
}

test('a drill gives what a query for that cuboid would, or names the option that it needs', async () => {
  const outcomes = { answered: 0, refused: 0 };
  for (let seed = 0; seed < 150; seed++) {
    const die = dice(seed);
    const shape = randomCase(die);
    const rows = shape.rows.toSorted((a, b) => a.time - b.time);
    const withClauses = (grouping, where) => {
      const conditions = [shape.floor && `value > ${shape.floor}`, where].filter(Boolean).join(' AND ');
      const bare = shape.text.replace(/ WHERE value > \d/, '').replace(shape.grouping, '');
      return `${bare} ${grouping} ${conditions && `WHERE ${conditions}`}`;
    };
    const by = die.pick([[], ['region'], ['kind'], ['kind', 'region']]);
    const where = die.pick([undefined, undefined, "region = 'US'", "kind <> 'y'"]);
    const having = die.pick([
      undefined,
      'count > 1.01',
      !shape.isCertain ? 'CONF(slope > 0.1234) > 0.2345' : undefined,
    ]);
    const direct = `${withClauses(by.length > 0 ? `BY ${by.join(', ')}` : '', where)} ${having ? `HAVING ${having}` : ''}`;
    const expected = await afterRows(direct, rows, {}, (query) => query.current());

    const text = withClauses(die.pick(['BY region, kind', 'BY ROLLUP(region, kind)', 'BY CUBE(region, kind)']));
    for (const keepRows of [false, true]) {
      const options = { keepRows, workers: die.pick([0, 3]), batchRows: 1 + die.below(4) };
      const got = await afterRows(text, rows, options, (query) => query.drill({ by, where, having })).catch(
        (error) => error,
      );
      const context = `${text}\n${direct}\nseed ${seed}`;
      if (got instanceof Error && !keepRows) expect(got.message, context).toContain('keepRows');
      else expectClose(got, expected, 1e-6, context);
      if (!keepRows) outcomes[got instanceof Error ? 'refused' : 'answered']++;
    }
  }
  expect(outcomes.answered).toBeGreaterThan(outcomes.refused);
});

test('a condition that matches a number and its text adds both cells up', async () => {
  const rows = Array.from({ length: 16 }, (_, at) => ({ time: at >> 1, value: at, a: 'x', b: at % 2 ? '1' : 1 }));
  const answers = await afterRows('TREND value PER 1 BY ROLLUP(a, b) EMIT EVERY 2', rows, {}, (query) =>
    query.drill({ by: ['a'], where: "b = '1'" }),
  );
  expectClose(
    answers.map(({ cell, count, slope }) => ({ cell, count, slope })),
    [{ cell: { a: 'x' }, count: 16, slope: 2 }],
  );
});

test('drilling while rows come in leaves the answers of the query as they were', async () => {
  const die = dice(1);
  const rows = randomRows(die, 3000, true, () => ({ a: die.below(5), b: die.below(4), value: die.below(100) }));
  const text = (grouping) =>
    `FROM s (ALTERNATIVES BY obj) TREND SUM(value) PER 50 BY ${grouping} WITHIN 500 EMIT EVERY 500`;
  const run = async (grouping, ask) => {
    const query = await (await clusterOf(2)).query(text(grouping), { keepRows: true });
    const seen = [];
    for (let start = 0; start < rows.length; start += 1500) {
      await query.push(rows.slice(start, start + 1500));
      seen.push(await ask(query));
    }
    await query.end();
    return { seen, answers: await query.toArray() };
  };
  const drilled = await run('ROLLUP(a, b)', (query) => query.drill({ by: 'b' }));
  expectClose(drilled.seen, (await run('b', (query) => query.current())).seen);
  expectClose(drilled.answers, (await run('ROLLUP(a, b)', () => [])).answers);
  expect(drilled.seen.flat()).toHaveLength(4 * drilled.seen.length);
});

test.each([
  [{ by: ['regoin'] }, 'region'],
  [{ where: 'value > 1' }, 'no dimension'],
  [{ where: 'slope > 1' }, 'goes in having'],
  [{ having: 'slope > 1 2' }, 'the end of the condition'],
  [{ haveing: 'slope > 1' }, 'having'],
  [{ having: 'CONF(slope > 0) > 0.5' }, 'keepRows'],
])('the drill %j is refused, and the query goes on', async (request, message) => {
  const rows = [0, 1].map((time) => ({ time, region: 'US', value: time, prob: 0.5 }));
  await afterRows('TREND SUM(value) PER 1 BY region', rows, {}, async (query) => {
    await expect(query.drill(request)).rejects.toThrow(message);
    expect(await query.drill()).toMatchObject([{ cell: {}, slope: 0.5 }]);
  });
});
