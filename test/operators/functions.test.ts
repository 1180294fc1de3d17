/** Every function and operator that SQL has too gives DuckDB's value, on seeded random arguments. */
import { expect, test } from 'vitest';
import { CHOICES } from '../../operators/expressions/choices.ts';
import { FUNCTIONS } from '../../operators/expressions/functions.ts';
import { duckdb } from '../duckdb.ts';
import { answersOf, fileWith } from '../harness.ts';
import { dice } from '../worlds.ts';

const ZONES = ['UTC', 'America/Chicago', 'Asia/Kolkata'];
const CHARACTERS = Array.from('aabA ,%_!\\\tßİΣéñ😀𝒳～\u00a0');

function randomRow(die, id) {
  const orNull = (value) => (die.chance(0.08) ? null : value);
  const number = () =>
    die.pick([
      die.below(9) - 4,
      (die.below(41) - 20) / 2,
      (die.below(4000) - 2000 + 0.5) / 100,
      2 * die.random() - 1,
      (die.random() - 0.5) * 10 ** die.below(16),
    ]);
  const text = (most) => Array.from({ length: 1 + die.below(most) }, () => die.pick(CHARACTERS)).join('');
  // Near the ends of months, which the clocks do not change at in these zones, and before 1970 too.
  const date = () =>
    new Date(
      Date.UTC(
        1967 + die.below(70),
        die.pick([0, 1, 2, 4, 6, 11]),
        27 + die.below(6),
        9 + die.below(14),
        0,
        0,
        die.below(3_600_000),
      ),
    )
      .toISOString()
      .replace('Z', `${die.pick(['', '250'])}Z`);
  const columns = {
    x: number(),
    y: number(),
    n: die.below(15) - 7,
    k: die.below(15) - 7,
    s: text(7),
    p: text(2),
    q: text(2),
    t: date(),
    u: date(),
  };
  return { id, ...Object.fromEntries(Object.entries(columns).map(([name, value]) => [name, orNull(value)])) };
}

const each = (names, call) => names.split(' ').map(call);
const NUMBERS = [
  ...each(
    'ABS SIGN FLOOR CEIL CEILING TRUNC ROUND SQRT EXP LN LOG LOG10 LOG2 SIN COS TAN ASIN ACOS ATAN RADIANS DEGREES',
    (name) => `${name}(x)`,
  ),
  ...each('POWER POW MOD ATAN2', (name) => `${name}(x, y)`),
  ...each('+ - * / % ^', (operator) => `x ${operator} y`),
  ...each('ROUND TRUNC', (name) => `${name}(x, n)`),
  ...each('LEAST GREATEST COALESCE', (name) => `${name}(x, y, n) + 0`),
  ...each('INT BIGINT TINYINT UINTEGER DOUBLE DECIMAL DECIMAL(9,2) NUMERIC(4)', (type) => `TRY_CAST(x + 0 AS ${type})`),
  ...each('YEAR QUARTER MONTH WEEK DAY DAYOFWEEK ISODOW DAYOFYEAR HOUR MINUTE SECOND', (name) => `${name}(t)`),
  ...each('YEAR DOW DOY QUARTER', (part) => `EXTRACT(${part} FROM t)`),
  'x ^ 0',
  'LOG(n + 8, x)',
  'PI() * x',
  'NULLIF(n, 3)',
  'IF(x > 0, x, y) + 0',
  'CASE n WHEN 1 THEN x WHEN 2 THEN y END + 0',
  'x::BIGINT',
  '(x > 0)::INT',
  'ROUND(1.005, 2) + 2.5::INT + CAST(-0.125 AS DECIMAL(9, 2))',
  'LENGTH(s)',
  'STRPOS(s, p)',
  'TRY_CAST(s AS DOUBLE)',
];
const TRUTHS = [
  ...each('= <> < <= > >=', (operator) => `x ${operator} y + 0`),
  ...each('= < >=', (operator) => `s ${operator} p`),
  ...each('CONTAINS STARTS_WITH ENDS_WITH', (name) => `${name}(s, p)`),
  ...each('a% %a_ _ __% %😀% %\\% %ß% %i%', (pattern) => `s LIKE '${pattern}'`),
  ...each('%A% %ẞ% %i% %σ%', (pattern) => `s ILIKE '${pattern}'`),
  ...each('%!%% !_% %!!_', (pattern) => `s LIKE '${pattern}' ESCAPE '!'`),
  "s NOT ILIKE '%\\%%' ESCAPE '\\'",
  'x BETWEEN -1 AND y',
  'n IN (1, 2, NULL)',
  'n NOT IN (1, k + 0)',
  'x > 0 AND y > 0',
  'x > 0 OR NOT y > 0',
  'x IS NULL',
  'n::BOOLEAN',
  "t > DATE '2000-01-31'",
  "t - u > INTERVAL '400 days 03:00:00'",
  "t < TIMESTAMP '2010-01-01 12:00:00'",
];
const TEXTS = [
  ...each('LOWER UPPER TRIM LTRIM RTRIM', (name) => `${name}(s)`),
  ...each('TRIM LTRIM RTRIM CONCAT', (name) => `${name}(s, p)`),
  ...each('LEFT RIGHT SUBSTR', (name) => `${name}(s, n)`),
  ...each('LPAD RPAD', (name) => `${name}(s, n + 4, p)`),
  ...each('LEAST GREATEST', (name) => `${name}(s || '', p || '')`),
  'SUBSTRING(s, n, k)',
  'REPLACE(s, p, q)',
  "REPLACE(s, '', q)",
  'SPLIT_PART(s, LEFT(p, 1), n % 3)',
  "SPLIT_PART(s, '', n)",
  's || p',
  'CAST(n + 0 AS VARCHAR)',
  '(x > 0)::TEXT',
  'DATE(t)::TEXT',
  'CAST(t AS DATE)::VARCHAR',
];
const DATES = [
  ...each('millisecond second minute hour day week month quarter year', (unit) => `DATE_TRUNC('${unit}', t)`),
  ...each('hour day week month quarter year', (unit) => `t - INTERVAL 1 ${unit}`),
  't + n * INTERVAL 1 month',
  "t + INTERVAL '30' DAY * n",
  "t + INTERVAL '1 year 2 days 03:00:00'",
  't - (INTERVAL 100 days + INTERVAL 1 hour)',
  'MAKE_TIMESTAMP(2000 + n, 8 + k % 4, 28, 12, 0, 1.5)',
  'TRY_CAST(s AS TIMESTAMP)',
  ['EPOCH_SECONDS(n * 1e8)', 'to_timestamp(n * 1e8)'],
  ['EPOCH_MILLIS(n * 1001)', 'to_timestamp(n * 1.001)'],
  ['EPOCH_MICROS(n * 1001)', 'to_timestamp(n * 0.001001)'],
  ['EPOCH_NANOS(n * 1000)', 'to_timestamp(n * 0.000001)'],
  ["TIMESTAMP('03/' || (n + 20) || '/24', 'MM/dd/yy')", "strptime('03/' || (n + 20) || '/24', '%m/%d/%y')"],
];

/** Each is our expression and DuckDB's. A date is compared by its microseconds. */
const CASES = [
  ...[...NUMBERS, ...TRUTHS, ...TEXTS].map((expression) => [expression, expression]),
  ...DATES.map((date) => (Array.isArray(date) ? date : [date, date])).map(([own, theirs]) => [
    `ROUND(EPOCH(${own}) * 1e6)`,
    `epoch_us((${theirs})::TIMESTAMPTZ)`,
  ]),
  ['NUMBER(x)', 'x'],
  ['TEXT(s)', 's'],
];

/** Where DuckDB gives an infinity or NaN, an answer has null. */
function valueFrom(theirs) {
  if (typeof theirs !== 'number' && typeof theirs !== 'bigint') return theirs;
  return Number.isFinite(Number(theirs)) ? Number(theirs) + 0 : null;
}

/** Two libraries' transcendental functions may differ in the last place. */
const isSame = (own, theirs, expression) =>
  own === theirs ||
  (/^(EXP|L[NO]|A?SIN|A?COS|A?TAN|POW|RAD|DEG|x \^)/.test(expression) &&
    own !== null &&
    Math.abs(own - theirs) <= 1e-14 * Math.abs(theirs));

test.each(ZONES)('in %s, expressions have the values that DuckDB gives', async (timezone) => {
  const die = dice(ZONES.indexOf(timezone));
  const rows = Array.from({ length: Number(process.env.FUNCTION_ROWS ?? 600) }, (_, id) => randomRow(die, id));
  const path = fileWith(rows.map((row) => JSON.stringify(row)).join('\n'), 'ndjson');
  const types =
    '{id: INT, x: DOUBLE, y: DOUBLE, n: INT, k: INT, s: TEXT, p: TEXT, q: TEXT, t: TIMESTAMPTZ, u: TIMESTAMPTZ}';
  const differences = [];
  for (const [own, theirs] of CASES) {
    const expected = await duckdb(
      `SELECT ${theirs} FROM read_json('${path}', columns = ${types}) ORDER BY id`,
      timezone,
    );
    const answers = await answersOf(
      `FROM input (TIME id) PATTERN SEQ(ANY e) RETURN ${own.replaceAll(/'[^']*'|\b[xynkspqtu]\b/g, (word) => (word.length > 1 ? word : `e.${word}`))} AS value`,
      path,
      { timezone },
    );
    expect(answers).toHaveLength(rows.length);
    const wrong = answers.findIndex(({ value }, at) => !isSame(value, valueFrom(expected[at][0]), own));
    if (wrong >= 0)
      differences.push(
        `${own} is ${answers[wrong].value}, not ${expected[wrong][0]}, for ${JSON.stringify(rows[wrong])}`,
      );
  }
  expect(differences).toEqual([]);
});

test('no function is left out of that comparison', () => {
  const tried = CASES.map(([own]) => own).join(' ');
  const untried = Object.keys({ ...FUNCTIONS, ...CHOICES }).filter(
    (name) => !tried.includes(`${name}(`) && !tried.includes(`${name} `),
  );
  // DuckDB has it only in an extension.
  expect(untried).toEqual(['DISTANCE_KM']);
});
