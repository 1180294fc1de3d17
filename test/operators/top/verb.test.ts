import { expect, test, vi } from 'vitest';
import { BasicSynopsis } from '../../../operators/index.ts';
import { parseQuery } from '../../../operators/plan/plan.ts';
import { LikeliestGroups } from '../../../operators/top/methods/likeliest-groups.ts';
import { schemaOf } from '../../../protocol/formats/schema.ts';
import { readingFrom } from '../../../protocol/formats/values/values.ts';
import { answersOf, cli, clusterOf, expectClose, expectInEveryTrial } from '../../harness.ts';
import { dice } from '../../worlds.ts';

const CARS = [
  { speed: 5, prob: 0.8 },
  { speed: 6, prob: 0.5 },
  { speed: 8, prob: 0.4 },
  { speed: 2, prob: 0.4 },
];

const answerOf = (entries) => ({
  time: null,
  partition: {},
  top: entries.map(([speed, probability]) => ({ probability, row: { speed } })),
});

// prettier-ignore
test.each([
  ['PK_TOPK', [[5, 0.64], [6, 0.5]]],
  ['PT_K(0.3)', [[5, 0.64], [6, 0.5], [8, 0.4]]],
  ['U_TOPK', [[6, 0.24], [5, 0.24]]],
  ['U_KRANKS', [[8, 0.4], [5, 0.4]]],
])("%s gives the paper's answer for its cars", async (method, entries) => {
  await expectInEveryTrial(`TOP 2 BY speed USING ${method} RETURN speed`, CARS, [answerOf(entries)]);
});

test.each(['U_TOPK', 'U_KRANKS'])('%s finds its rows where their chances underflow', async (method) => {
  // With 60 rows, the last rank and the only full list need every row to be true: a chance of 1e-540.
  const rows = Array.from({ length: 60 }, (_, speed) => ({ speed, prob: 1e-9 }));
  const [{ top }] = await answersOf(`TOP 60 BY speed USING ${method}`, rows);
  expect(top.map(({ row }) => row.speed).slice(-1)).toEqual([0]);
  expect(top).toHaveLength(60);
  expect(top[0].row.speed).toBe(59);
  expect(top[59].probability).toBe(0);
});

test('dates rank, and RETURN computes', async () => {
  const rows = [
    { time: '2024-03-01T00:00:00Z', due: '2024-05-01', name: 'a', size: 1 },
    { time: '2024-03-02T00:00:00Z', due: '2024-04-01', name: 'b', size: 2 },
  ];
  const [{ time, top }] = await answersOf('TOP 1 BY due ASC RETURN UPPER(name) AS loud, size * 2 AS twice, time', rows);
  expect(top).toEqual([{ probability: 1, row: { loud: 'B', twice: 4, time } }]);
  expect(Date.parse(time)).toBe(Date.parse(rows[1].time));
});

test('a table has a row for each entry', () => {
  const { stdout } = cli(
    ['run', '-e', 'TOP 2 BY x PARTITION BY g RETURN x', '-', '--format', 'csv'],
    'g,x\na,1\na,2\n',
  );
  expect(stdout.trim().split(/\r?\n/)).toEqual(['time,g,rank,probability,row.x', ',a,1,1,2', ',a,2,1,1']);
});

test.each([
  ['TOP 0 BY speed', 'from 1 up'],
  ['TOP 100001 BY speed', 'at most 100,000'],
  ['TOP 2 speed', 'TOP 2 BY speed'],
  ['TOP 2 BY speed, prob', 'one score'],
  ['TOP 2 BY speed USING PT_K', 'PT_K(0.5)'],
  ['TOP 2 BY speed USING PT_K(30)', 'PT_K(0.3)'],
  ['TOP 2 BY speed USING U_TOP', 'Did you mean U_TOPK'],
  ['TOP 2 BY speed HAVING speed > 1', 'does not apply to TOP'],
  ['TOP 2 BY speed WITHIN 5', 'time'],
  ['TOP 2 BY speed RETURN sped', 'Did you mean speed'],
  ['TOP 2 BY speed DISTINCT prob USING U_TOPK', 'Use PK_TOPK or PT_K'],
  ['TOP 2 BY speed DISTINCT prob RETURN speed', 'Remove RETURN'],
  ['TOP 2 BY speed ± 1 DISTINCT prob', 'exact score'],
  ['TOP 2 BY speed ± 1 USING U_KRANKS', 'Use PK_TOPK or PT_K'],
  ['TOP 1001 BY speed ± 1', 'at most 1000'],
  ['FROM cars (PROBABILITY 0.25, ALTERNATIVES BY speed > 0) TOP 2 BY speed DISTINCT speed', 'the same speed'],
])('%s is refused', async (text, message) => {
  await expect(answersOf(text, CARS)).rejects.toThrow(message);
});

test('live answers leave as soon as their order is certain', async () => {
  const firstAfter = async (text, rows, time?) => {
    const query = await (await clusterOf(2)).query(text);
    await query.push(rows);
    if (time) await query.advanceTo(time);
    const answers = [];
    for await (const answer of query) if (answers.push(answer) === 2) break;
    return answers.map((answer) => [answer.time, answer.partition.g, answer.top.length]);
  };
  const rows = [
    { g: 'b', x: 1 },
    { g: 'a', x: 2 },
  ];
  const timed = rows.map((row) => ({ ...row, time: 1 }));
  const [whole, parted] = ['TOP 1 BY x EMIT ON CHANGE', 'TOP 1 BY x PARTITION BY g EMIT ON CHANGE'];
  expect((await firstAfter(whole, timed)).map(([time]) => time)).toEqual([1, 1]);
  expect((await firstAfter(parted, rows)).map(([, g]) => g)).toEqual(['b', 'a']);
  expect((await firstAfter(parted, timed, 2)).map(([, g]) => g)).toEqual(['a', 'b']);
  expect((await firstAfter(`${whole} WITHIN 5`, timed.slice(1), 9))[1]).toEqual([6, undefined, 0]);
});

test.each([
  ['WITHIN 12 EVENTS', 1],
  ['WITHIN 12 EVENTS PARTITION BY g', 3],
  ['WITHIN 36 PARTITION BY g', 3],
])('%s stays right while an owner sheds its old rows', async (clauses, groups) => {
  const die = dice(groups);
  const rows = Array.from({ length: 70_000 }, (_, time) => ({ time, g: time % groups, x: die.random(), prob: 0.5 }));
  const synopses = Array.from({ length: groups }, () => new BasicSynopsis({ k: 2, window: 12 }));
  const outline = (time, top) => `${time}: ${top.map(({ row }) => row.time).join()}`;
  const expected = rows.flatMap((row) =>
    synopses[row.g].push(row.x, row.prob, row) ? [outline(row.time, synopses[row.g].top())] : [],
  );
  const answers = await answersOf(`TOP 2 BY x ${clauses} EMIT ON CHANGE`, rows, { workers: 2, batchRows: 3000 });
  // A window of time also answers between a row's leaving and the next one's coming, and may then change back.
  const settled = new Map(answers.map(({ time, top }) => [time, outline(time, top)]));
  if (clauses.includes('EVENTS')) expect(settled.size).toBe(expected.length);
  const found = new Set(settled.values());
  expect(expected.filter((line) => !found.has(line))).toEqual([]);
});

test.each(['', 'EMIT ON CHANGE', 'EMIT EVERY 7', 'EMIT EVERY 50 EVENTS'])(
  'current() gives the windows as they stand, with %s',
  async (emit) => {
    const die = dice(3);
    const rows = Array.from({ length: 300 }, (_, time) => ({ time, g: time % 2, x: die.random(), prob: die.random() }));
    const text = 'TOP 2 BY x PARTITION BY g WITHIN 100';
    const query = await (await clusterOf(2)).query(`${text} ${emit}`);
    await query.push(rows);
    expectClose(await query.current(), await answersOf(text, rows));
    await query.end();
  },
);

async function operatorOn(text, columns) {
  const [names, values] = [Object.keys(columns), Object.values(columns)];
  const input = { format: 'columns', length: values[0].length, names, columns: values };
  const { operator, projection } = (await parseQuery(text)).plan(schemaOf(input, true, readingFrom({})), {});
  return { operator, part: operator.split(projection.sift(projection.evaluate(input)), 1)[0] };
}

test('in random order, thinning leaves a small share of a batch, and less of that is saved', async () => {
  const die = dice(1);
  const x = new Float64Array(200_000).map(die.random);
  const columns = { x, prob: x.map(() => 0.6) };
  const { operator, part } = await operatorOn('TOP 20 BY x WITHIN 100000 EVENTS EMIT ON CHANGE', columns);
  expect(part.rows.scores.length).toBeLessThan(0.015 * x.length);
  const state = operator.createState([]);
  state.apply(part);
  Array.from(state.advance({ clock: 0, span: { first: 0, last: 0 }, hasEnded: false }));
  expect(state.snapshot()[0].standings.rows.scores.length).toBeLessThan(600);
});

test.each([
  ['too few groups', 'TOP 5 BY x DISTINCT g', 1],
  ['too few groups in a window', 'TOP 5 BY x DISTINCT g WITHIN 5000 EVENTS', 1],
  ['probabilities whose powers are 1e-12 but for rounding', 'TOP 3 BY x DISTINCT g', 0.9],
])('DISTINCT saves few rows with %s', async (_, text, probability) => {
  const x = new Float64Array(6000).map(dice(1).random);
  const { operator, part } = await operatorOn(text, {
    x,
    g: x.map((__, row) => row % 3),
    prob: x.map(() => probability),
  });
  const state = operator.createState([]);
  state.apply(part);
  expect(state.snapshot()[0].standings.rows.scores.length).toBeLessThan(100);
});

test('with too few groups and rising scores, an answer does not read all the rows so far', async () => {
  const x = new Float64Array(1000).map((_, row) => row);
  const settle = vi.spyOn(LikeliestGroups.prototype, 'settle');
  await answersOf('TOP 5 BY x DISTINCT g EMIT ON CHANGE', { x, g: x.map((row) => row % 3) });
  const lengths = settle.mock.calls.map(([{ length }]) => length);
  settle.mockRestore();
  expect(lengths.length).toBeGreaterThan(x.length / 2);
  expect(lengths.reduce((a, b) => a + b)).toBeLessThan(20 * x.length);
});

test('a snapshot between apply and advance loses no answer', async () => {
  const text = 'TOP 1 BY x PARTITION BY g WITHIN 3 EMIT ON CHANGE';
  const time = new Float64Array(40).map((_, row) => row >> 1);
  const columns = { time, g: time.map((_, row) => row % 3), x: time.map(dice(1).random) };
  const { operator, part } = await operatorOn(text, columns);
  const state = operator.createState([]);
  state.apply(part);
  const restored = operator.createState(state.snapshot().filter(Boolean));
  const chunks = [...restored.advance({ clock: 19, span: { first: 0, last: 19 }, hasEnded: true })];
  expectClose(
    chunks.flatMap((chunk) => operator.merge([chunk])),
    await answersOf(text, columns),
  );
});
