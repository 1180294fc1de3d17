/** Slips that would give a wrong answer, or lose a file, are refused. */
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { QueryError } from '../../protocol/errors.ts';
import { answersOf, cli, fileWith } from '../harness.ts';

const COUNT = 'TREND COUNT(*) PER 1 RETURN count';
const withColumn = (name, ...values) => values.map((value, time) => ({ time, [name]: value }));

test.each(['top_score', 'classificationProbability', 'Conf.', 'logLikelihood'])(
  '%s may be the probability',
  async (name) => {
    const rows = withColumn(name, 0.5, 1);
    await expect(answersOf(COUNT, rows)).rejects.toThrow(/may be the rows' probability[^]*PROBABILITY 1/);
    await expect(answersOf(COUNT, fileWith(`time;${name}\n0;0,5\n1;1\n`))).rejects.toBeInstanceOf(QueryError);
    await expect(answersOf(COUNT, [{ time: 0 }, ...rows].values(), { batchRows: 1 })).rejects.toThrow(
      /not in the first rows/,
    );
    for (const text of [`FROM i (PROBABILITY 1) ${COUNT}`, `${COUNT} WHERE "${name}" > 0`])
      expect(await answersOf(text, rows)).toEqual([{ count: 2 }]);
    for (const others of [withColumn(name, 0.5, 7), withColumn(name, 'a', 'b')])
      expect(await answersOf(COUNT, others)).toEqual([{ count: 2 }]);
  },
);

test('a column that is called confidence is asked about whatever its values', async () => {
  await expect(answersOf(COUNT, withColumn('confidence', 50, 90))).rejects.toThrow(/may be the rows' probability/);
});

test('certain rows have no quantile, and uncertain ones do', async () => {
  const rows = withColumn('v', 1, 3, 5);
  for (const quantity of ['slope', 'intercept'])
    await expect(answersOf(`TREND v PER 1 RETURN QUANTILE(${quantity}, 0.05)`, rows)).rejects.toThrow(
      /underlying_slope/,
    );
  expect(await answersOf('TREND v ± 1 PER 1 RETURN ROUND(QUANTILE(slope, 0.5), 6) AS middle', rows)).toEqual([
    { middle: 2 },
  ]);
});

test('keys, times and the input’s values are compared exactly, and computed numbers up to rounding', async () => {
  const rows = [4155550100.5, 4155550103.5].flatMap((id, at) =>
    [0, 1].map((step) => ({ time: 1e10 + step, id, v: at + 0.1 + 0.2 * step })),
  );
  expect(await answersOf('TREND v PER 1 BY id HAVING id = 4155550103.5 AND slope = 0.2 RETURN id', rows)).toEqual([
    { id: 4155550103.5 },
  ]);
  expect(await answersOf('TREND v PER 1 HAVING to = 10000000000', rows)).toEqual([]);
  expect(await answersOf('TREND v PER 1 BY id ORDER BY id * 1 DESC, id DESC LIMIT 1 RETURN id', rows)).toEqual([
    { id: 4155550103.5 },
  ]);
  expect(
    await answersOf('PATTERN SEQ(ANY e) HAVING e.id = 4155550103.5 AND time = 10000000001 RETURN e.id AS id', rows),
  ).toEqual([{ id: 4155550103.5 }]);
});

const DATA = 'time,site,v\n1,a,1\n2,a,3\n';
const input = fileWith(DATA);

test.each(['--report', '-o', '--late'])('%s leaves a file of data as it is', (flag) => {
  const other = fileWith(DATA);
  const run = (...more) => cli(['run', '-e', 'TOP 1 BY v RETURN time, site, v', flag, other, input, ...more]);
  expect(run()).toMatchObject({ status: 2, stderr: expect.stringContaining('--overwrite') });
  expect(readFileSync(other, 'utf8')).toBe(DATA);
  expect([run('--overwrite').status, flag === '--late' || run().status === 0]).toEqual([0, true]);
});

test.each([
  ['TREND v PER 1 BY site', 'csv'],
  ['TREND v PER 1 BY site RETURN cell, slope AS "a, b"', 'csv'],
  ['TREND v PER 1 BY site RETURN site, ROUND(slope, 2)', 'table'],
  ['TREND v PER 1 RETURN -slope', 'csv'],
  ['TREND v PER 1 BY site RETURN cell', 'csv'],
  ['TREND v PER 1 BY site RETURN cell', 'ndjson'],
  ['PATTERN SEQ(ANY a, ANY b)', 'csv'],
  ['PATTERN SEQ(ANY a, ANY b) RETURN a, b.v', 'csv'],
  ['PATTERN EXISTS SEQ(ANY a) EMIT EVERY 1', 'table'],
  ['PATTERN SEQ(ANY a, ANY b) RETURN a.v', 'ndjson'],
  ['SELECT ?x (2 AS ?y) { BIND(1 AS ?x) }', 'csv'],
  ['SELECT * { BIND(1 AS ?x) }', 'csv'],
  ['ASK {}', 'ndjson'],
])('%s replaces its own earlier %s', (text, format) => {
  const output = fileWith('', 'out');
  const run = () =>
    cli(['run', '-e', text, '--format', format, '-o', output, ...(/^(SELECT|ASK)/.test(text) ? [] : [input])]);
  expect(run().status).toBe(0);
  const written = readFileSync(output, 'utf8');
  expect(written).not.toBe('');
  expect([run().status, readFileSync(output, 'utf8')]).toEqual([0, written]);
});

test('a file that may be the answers of an edited query is set aside, and data with a time is left', () => {
  const run = (returned, output) =>
    cli(['run', '-e', `TREND v PER 1 BY site RETURN ${returned}`, '-o', output, input]).status;
  const terrain = 'site,slope,aspect\na,30,1\n';
  const output = fileWith(terrain);
  expect([run('site, slope', output), run('site, count', output)]).toEqual([0, 0]);
  const contents = ['', '.~1~', '.~2~'].map((suffix) => readFileSync(output + suffix, 'utf8'));
  expect(contents).toEqual(['site,count\na,2\n', terrain, 'site,slope\na,2\n']);
  for (const header of ['time,slope', 'date,slope', 'site,slope_deg'])
    expect(run('count', fileWith(`${header}\n1,30\n`))).toBe(2);
});

test('late rows go only to NDJSON, and on a line of their own', () => {
  const run = (late) => cli(['run', '-e', 'TOP 1 BY v EMIT EVERY 10', '--late', late], 'time,v\n11,1\n3,9\n').status;
  expect(run(fileWith('{\n "name": "x"\n}\n'))).toBe(2);
  const late = fileWith('{"time":2}');
  expect([run(late), readFileSync(late, 'utf8')]).toEqual([0, '{"time":2}\n{"time":"3","v":"9"}\n']);
});

test.each([
  'TREND v PER 1 BY COALESCE(id, 0)',
  'TREND v PER 1 BY NULLIF(id, 0)',
  'TREND v PER 1 BY CASE WHEN v > 0 THEN COALESCE(id, v) ELSE 0 END',
  'TREND v PER 1 BY TRY_CAST(id AS BIGINT)',
  'TREND v PER 1 BY id RETURN COALESCE(id, 0)',
  'TOP 1 BY v RETURN GREATEST(id, 0)',
  'PATTERN SEQ(ANY a, ANY b) WHERE COALESCE(a.id, 0) = COALESCE(b.id, 0)',
  'PATTERN SEQ(ANY+ a[], ANY b) RETURN MAX(a[].id)',
])('%s refuses ids that it would round', async (text) => {
  const rowsWith = (id) => fileWith(`time,id,v\n1,${id},1\n2,7,2\n`);
  await expect(answersOf(text, rowsWith('9007199254740993'))).rejects.toThrow(
    /line 2.*more digits than a number keeps/,
  );
  expect(await answersOf(text, rowsWith('7'))).not.toEqual([]);
});

test('TRY_CAST rounds a column as CAST does, and GREATEST takes text in quotes', async () => {
  const text = "TOP 1 BY time RETURN CAST(x AS INTEGER) AS a, TRY_CAST(x AS INTEGER) AS b, GREATEST(s, 'b') AS c";
  const [{ top }] = await answersOf(text, fileWith('time,x,s\n1,2.5,pear\n'));
  expect(top[0].row).toEqual({ a: 2, b: 2, c: 'pear' });
});

test.each([
  ['Asia/Kolkata', '1 hour', '30 minutes'],
  ['America/New_York', '6 hours', '1 hour'],
])('in %s, days are not made of ticks of %s, but of %s', async (timezone, refused, advised) => {
  const rows = ['2024-05-01T12:00:00', '2024-05-03T12:00:00'].map((time) => ({ time }));
  const run = (per) =>
    answersOf(`TREND COUNT(*) PER ${per} WITHIN 1 day EMIT EVERY 1 day RETURN to`, rows, { timezone });
  await expect(run(refused)).rejects.toThrow(`Write PER ${advised}`);
  expect((await run(advised))[0].to).toMatch(/^2024-05-02T00:00:00/);
});

test.each([
  ['--data', ''],
  ['--data', 'urn:graph='],
  ['--network', 'net='],
  ['--extension', ''],
])('no output replaces the file of %s %s, even with --overwrite', (flag, name) => {
  const file = fileWith('# mine\n', 'ttl');
  const { status, stderr } = cli(['run', '-e', 'ASK {}', flag, name + file, '-o', file, '--overwrite']);
  expect([status, stderr, readFileSync(file, 'utf8')]).toEqual([2, expect.stringContaining('is an input'), '# mine\n']);
});
