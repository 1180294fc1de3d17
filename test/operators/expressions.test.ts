import { expect, test } from 'vitest';

import { QueryError } from '../../protocol/errors.ts';
import { answersOf, expectClose, fileWith } from '../harness.ts';

const INPUT = fileWith(
  'time,n,m,none,word,Two Words,until,code,value\n2024-03-31T01:30:15Z,9,10,,Hello,-2.5,2024-04-01,007,1\n',
);

async function valueOf(expression, options) {
  const [{ cell }] = await answersOf(`TREND value PER 1 day BY (${expression}) AS x`, INPUT, options);
  return cell.x;
}

test.each([
  ['1 + 2 * 3 - 4 / 8', 6.5],
  ['-2 ^ 2 + n % 4', -3],
  ['n / 0', null],
  ['CAST(code AS INT) + 1', 8],
  ['time + INTERVAL 1 hour', '2024-03-31T02:30:15Z'],
  ['N + "two words"', 6.5],
  ['n < m', true],
  ["code = '7'", false],
  ['code = 7', true],
  ['none > 1 OR n > 1', true],
  ['none > 1 AND n > 1', null],
  ['NOT (none > 1 AND n < 1)', true],
  ['n NOT BETWEEN 1 AND 8', true],
  ["word IN ('a', 'Hello')", true],
  ['n NOT IN (1, NULL)', null],
  ['none IS NULL AND word IS NOT NULL', true],
  ["word LIKE 'H_l%o' AND word NOT LIKE 'h%' AND word ILIKE 'h%'", true],
  ["CASE word WHEN 'x' THEN 1 WHEN 'Hello' THEN 2 END", 2],
  ['CASE WHEN n > 10 THEN 1 END', null],
  ['COALESCE(none, n) + 1', 10],
  ['GREATEST(none, n, m)', 10],
  ['NULLIF(n, 9)', null],
  ['ROUND("Two Words") + ROUND(1.005, 2)', -1.99],
  ["UPPER(SUBSTR(word, 2, 3)) || LPAD(n, 3, '0')", 'ELL009'],
  ['word || none', null],
  ["CONCAT(word, none, '\"); throw 1; //')", 'Hello"); throw 1; //'],
  ['ROUND(DISTANCE_KM(0, 0, 0, 90))', 10008],
  ['(until - time) / 1 second', 80985],
  ['until - time > 22 hours', true],
  ['time + 1 day', '2024-04-01T01:30:15Z'],
  ["time >= '2024-03-31'", true],
  ["DATE_TRUNC('week', time)", '2024-03-25T00:00:00Z'],
  ["TIMESTAMP('10/01/20 0133', 'MM/dd/yy HHmm')", '2020-10-01T01:33:00Z'],
  ['MAKE_TIMESTAMP(2024, 2, 29, n)', '2024-02-29T09:00:00Z'],
  ['EPOCH_SECONDS(86400 * n)', '1970-01-10T00:00:00Z'],
  ['CONF(n ± 1 > 10)', 0.15865525393145707],
  ['CONF(2 * (n +/- 1.5) < NORMAL(13, 4))', 0.15865525393145707],
  ['CONF(n ± 0 >= 9)', 1],
  ['CONF(UNIFORM(0, m) BETWEEN 2 AND 5)', 0.3],
  ['CONF(UNIFORM(-1, 1) ± 1 > 1)', 0.19522578889230158],
  ['CONF(0 ± 1 > 10) * 1e24', 7.619853024160525],
])('%s is %j', async (expression, expected) => expectClose(await valueOf(expression), expected, 1e-12));

const PAIRS = [
  ['1.0', '1', true],
  ['2.50', '2.5', true],
  ['-0.0', '0', true],
  ['1e-05', '0.00001', true],
  ['+3', '3.', true],
  ['"1,50"', '1.5', true],
  ['12345678901234567890.0', '12345678901234567890', true],
  ['2024-03-01', '2024-03-01T01:00:00.000+01:00', true],
  ['NA', 'NA', true],
  ['007', '7', false],
  ['0e12', '0e34', false],
  ['12e3', '120e2', false],
  ['12345678901234567890', '12345678901234567891', false],
  ['2024-03-01T00:00:00.0000001Z', '2024-03-01T00:00:00.0000002Z', false],
  ['10', '1', false],
  ['word', '1', false],
  ['', '1', null],
];

async function valuesOf(expression, pairs) {
  const input = fileWith(`time,a,b\n${pairs.map(([a, b], time) => `${time},${a},${b}\n`).join('')}`);
  const answers = await answersOf(
    `PATTERN SEQ(ANY e) WITHIN 1 RETURN ${expression.replaceAll(/\b[ab]\b/g, 'e.$&')}`,
    input,
  );
  const cells = await answersOf(`TREND 1 PER 1 BY time AS at, (${expression}) AS x`, input);
  const values = cells.map(({ cell }) => cell.x);
  expect(answers.map((answer) => Object.values(answer)[0])).toEqual(values);
  return values;
}

test.each([
  'a = b',
  'NOT a <> b',
  "a IN (b, 'other')",
  'COALESCE(a, a) = b',
  'IF(a IS NULL, NULL, CASE a WHEN b THEN TRUE ELSE FALSE END)',
  'IF(a IS NULL, NULL, NULLIF(a, b) || 1 IS NULL)',
])('%s goes by what two columns spell', async (expression) => {
  const pairs = PAIRS.filter(([a]) => a !== 'NA' || !expression.includes('IS NULL'));
  expect(await valuesOf(expression, pairs)).toEqual(pairs.map(([, , isEqual]) => isEqual));
});

test('TEXT and quotes compare the text itself, but for dates', async () => {
  expect(await valuesOf('TEXT(a) = b', [['1.10', '1.1']])).toEqual([false]);
  expect(await valuesOf("a = '1.1'", [['1.10', '']])).toEqual([false]);
  const days = [
    ['2024-03-01 00:00', ''],
    ['2024-03-01 00:01', ''],
  ];
  expect(await valuesOf("a = '2024-03-01'", days)).toEqual([true, false]);
  expect(await valuesOf("a IN ('2024-03-01', 'never')", days)).toEqual([true, false]);
});

test('numbers in columns that are mostly words are in order as numbers', async () => {
  const pairs = [
    ['open', 'shut'],
    ['shut', 'open'],
    ['on', 'off'],
    ['9', '10'],
    ['10', '9.5'],
  ];
  for (const expression of ['a < b', 'a BETWEEN a AND b', 'LEAST(a, b) = a'])
    expect(await valuesOf(expression, pairs)).toEqual([true, false, false, true, false]);
});

test.each([
  ['n +- 1', 1],
  ["n + -1 + LENGTH('+-')", 0],
])('%s has %i warnings that it is no ±', async (expression, count) => {
  const notices = [];
  await valueOf(expression, { onNotice: (notice) => notices.push(notice) });
  expect(notices.filter((notice) => notice.includes('+/-'))).toHaveLength(count);
});

test('the time zone places hours, days and times without an offset', async () => {
  const options = { timezone: 'Europe/Paris' };
  expect(await valueOf('HOUR(time)', options)).toBe(3);
  expect(await valueOf('DATE(time)', options)).toBe('2024-03-31');
  expect(await valueOf('until + 0 seconds', options)).toBe('2024-04-01T00:00:00+02:00');
});

test.each([
  ['TRNED value PER 1 day', /line 1, column 1\)\n {2}TRNED value PER 1 day\n {2}\^{5}\nDid you mean TREND\?/],
  ['TREND valeu PER 1 day', /Unknown column valeu.*Did you mean value\? The columns are time, n, m/s],
  ['TREND value\nPER 1 dya', /line 2, column 7.*Did you mean day\?/s],
  ['FROM rows.csv TREND value PER 1 day', /names the stream, not a file/],
  ['TREND value PER 1 day GROUP BY n', /Write BY\./],
  ['TOP 1 BY value GROUP BY n', /Write PARTITION BY\./],
  ['TOP 1 BY value PROBABILITY n / 100', /FROM input \(PROBABILITY …\)/],
  ['SELECT * FROM rows', /no plain SELECT/],
  ['TREND value PER 1', /needs a unit/],
  ['TREND value PER 1 day WITHN 2 days', /Did you mean WITHIN\?/],
  ['TREND value PER 1 day PARTITION BY n', /PARTITION BY does not apply to TREND/],
  ['TREND SUM(value) PER 2 days WITHIN 3 days', /not a whole number of ticks.*Write 4 day/s],
  ['TREND value PER 1 day WHERE n ± 1 > 2', /CONF\(n ± 1 > 2\)/],
  ['TREND value ± NULL PER 1 day', /COALESCE/],
  ['TREND SQR(value) PER 1 day', /Did you mean SQRT\?/],
  ['TREND value PER 1 day WHERE word = "Hello"', /'single quotes'/],
  ["TREND value PER 1 day WHERE time > 'soon'", /"soon" is not a date/],
  ['TREND value PER 1 day HAVING slop > 1', /Did you mean slope\?/],
  ['FROM s (TIME n) TREND value PER 1 day', /EPOCH_SECONDS\(n\)/],
  [`TREND ${'('.repeat(5000)}`, /more than 200 deep/],
  [`TREND 1${' + 1'.repeat(5000)} PER 1`, /more than 200 deep/],
])('query %# is refused with its fix', async (text, message) => {
  const failure = answersOf(text, INPUT);
  await expect(failure).rejects.toThrow(message);
  await expect(failure).rejects.toBeInstanceOf(QueryError);
});
