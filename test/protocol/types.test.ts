/** The same rows give the same answers from CSV, NDJSON, Arrow and Parquet, whoever wrote them. */
import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { doubleFromFloat32 } from '../../protocol/formats/values/floats.ts';
import { duckdb } from '../duckdb.ts';
import { answersOf, expectClose, fileWith } from '../harness.ts';
import { dice } from '../worlds.ts';

const written = (name) => fileURLToPath(new URL(`writers/${name}`, import.meta.url));

async function copyOf(select, format) {
  const path = fileWith('', format);
  await duckdb(`COPY (${select}) TO '${path}' (FORMAT ${format})`);
  return path;
}

const SQL = readFileSync(written('types.sql'), 'utf8');
const FILES = {
  csv: await copyOf(SQL, 'csv'),
  json: await copyOf(SQL, 'json'),
  parquet: await copyOf(SQL, 'parquet'),
  arrow: written('types.arrow'),
};

/** Where DuckDB itself writes another value, which no reader could turn back. */
const OTHERWISE_WRITTEN = { float: 'json', array: 'json', 'struct.f': 'json', bit: 'arrow', bignum: 'arrow' };
const filesFor = (column) =>
  Object.entries(FILES).filter(
    ([format]) => format !== OTHERWISE_WRITTEN[column] && !(format === 'csv' && column.includes('.')),
  );

/** DuckDB's own values of the rows 0 to 3, of which the last is null. */
const valuesIn = async (expression, timezone) =>
  (await duckdb(`SELECT ${expression} FROM (${SQL}) WHERE time < 4 ORDER BY time`, timezone)).flat();

/** The values of the rows 0 to 3, as TREND's cells, TOP's rows and PATTERN's events show them. */
async function expectValues(column, expression, expected, options = {}) {
  const at = (prefix) => expression.replaceAll('?', prefix + `"${column}"`);
  for (const [format, path] of filesFor(column)) {
    const ask = async (text, valuesOf) =>
      expect(
        (await answersOf(`${text} WHERE time < 4`, path, options)).flatMap(valuesOf),
        `${text} from ${format}`,
      ).toEqual(expected);
    await ask(`TREND v PER 1 BY time AS at, ${at('')} AS x`, ({ cell }) => [cell.x]);
    await ask(`TOP 4 BY time ASC RETURN ${at('')} AS x`, ({ top }) => top.map(({ row }) => row.x));
    await ask(`PATTERN SEQ(ANY e) RETURN ${at('e.')} AS x`, ({ x }) => [x]);
  }
}

const COLUMNS = (await duckdb(`DESCRIBE ${SQL}`)).map(([name]) => name).slice(2);
const EXACT =
  'tinyint smallint integer bigint utinyint usmallint uinteger ubigint hugeint uhugeint bignum float double decimal4 decimal9 decimal18 decimal38 struct.id struct.f map.k'.split(
    ' ',
  );
const DATES = 'date timestamp timestamp_s timestamp_ms timestamp_ns timestamptz struct.t struct.tz struct.d'.split(' ');
const inSql = (column) => (column === 'map.k' ? "map['k']" : column.replaceAll(/\w+/g, '"$&"'));

test.each(COLUMNS.filter((name) => !['struct', 'map', 'union', 'endless'].includes(name)))(
  'values of %s that differ are different cells',
  async (column) => {
    const expected = await duckdb(
      `SELECT count(*)::INT, regr_slope(v, time) AS slope FROM (${SQL}) GROUP BY "${column}" ORDER BY round(slope, 6), 1`,
    );
    for (const [format, path] of Object.entries(FILES)) {
      const answers = await answersOf(`TREND v PER 1 BY "${column}" ORDER BY slope, count RETURN count, slope`, path);
      expectClose(answers.map(Object.values), expected, 1e-12, format);
    }
  },
);

test.each(EXACT)('%s keeps its digits, in conditions, in keys and on output', async (column) => {
  const texts = await valuesIn(`${inSql(column)}::VARCHAR`);
  const digitsOf = (value) =>
    value &&
    String(value)
      .replace(/(?<=\.\d*)0+$/, '')
      .replace(/\.$/, '');
  for (const [format, path] of filesFor(column)) {
    const timesWhere = async (condition) =>
      (await answersOf(`TOP 9 BY time ASC WHERE time < 4 AND "${column}" ${condition}`, path))[0].top.map(
        ({ row }) => row.time,
      );
    expect(await timesWhere(`= ${texts[0]}`), format).toEqual([0]);
    expect(await timesWhere(`IN (${texts[1]}, 12345)`), format).toEqual([1]);
    const [less, more] =
      column.startsWith('bignum') || /decimal18|decimal38|float|\.[fk]/.test(column) ? [0, 1] : [1, 0];
    expect(await timesWhere(`> ${texts[less]}`), format).toEqual([more]);

    const used = `WHERE time < 3 AND "${column}" <> 12345`;
    const shown = [
      (await answersOf(`TREND v PER 1 BY time AS at, "${column}" AS x ${used}`, path)).map(({ cell }) => cell.x),
      (await answersOf(`TOP 9 BY time ASC ${used}`, path))[0].top.map(({ row }) => row[column]),
      (await answersOf(`PATTERN SEQ(ANY e) ${used} RETURN e."${column}" AS x`, path)).map(({ x }) => x),
    ];
    for (const values of shown)
      expect(
        values.map((value) => digitsOf(String(value))),
        format,
      ).toEqual(texts.slice(0, 3).map(digitsOf));
    const having = await answersOf(`TREND v PER 1 BY "${column}" AS x HAVING x = ${texts[0]} RETURN count`, path);
    expect(having, format).toEqual([{ count: 3 }]);
  }
});

test.each(DATES)('%s is the same instant, to the microsecond, in any zone', async (column) => {
  for (const timezone of ['UTC', 'Asia/Tokyo']) {
    // DuckDB would round nanoseconds.
    const date = column === 'timestamp_ns' ? 'left(timestamp_ns::VARCHAR, 26)::TIMESTAMP' : inSql(column);
    const seconds = (
      await duckdb(`SELECT epoch(${date}::TIMESTAMPTZ) FROM '${FILES.parquet}' LIMIT 4`, timezone)
    ).flat();
    await expectValues(
      column,
      'ROUND(EPOCH(?) * 1e6)',
      seconds.map((second) => second && Math.round(second * 1e6)),
      { timezone },
    );
  }
});

test.each(['clock', 'clock_ns', 'interval'])('%s is a duration', async (column) => {
  const months = column === 'interval' ? 14 * 30.4375 * 86_400 + 200 * 86_400 + 3600 : 43_200;
  const expected =
    column === 'interval'
      ? [months * 1e6 + 1000, months * 1e6 + 2000, 5400e6]
      : [months * 1e6 + 1, months * 1e6 + 2, 0];
  await expectValues(column, 'ROUND(? / 1 microsecond)', [...expected, null]);
});

test.each('boolean varchar enum blob bit uuid date clock clock_ns interval struct.d'.split(' '))(
  '%s is spelled as DuckDB spells it',
  async (column) => {
    await expectValues(column, 'TEXT(?)', await valuesIn(`${inSql(column)}::VARCHAR`), { timezone: 'Asia/Tokyo' });
  },
);

test('a condition is one in every format, and a list is JSON in all but CSV', async () => {
  await expectValues('boolean', '?::INT + IF(?, 10, 20)', [11, 20, 11, null]);
  for (const format of ['json', 'parquet', 'arrow']) {
    const [{ top }] = await answersOf('TOP 1 BY time ASC RETURN list, endless', FILES[format]);
    expect(top[0].row).toEqual({ list: '[1,"9007199254740993"]', endless: 'infinity' });
  }
});

test('a union is what DuckDB makes of it in each format', async () => {
  for (const [format, path] of Object.entries(FILES)) {
    const member = ['csv', 'arrow'].includes(format) ? 'TEXT(union)' : 'COALESCE(TEXT(union.n), union.s)';
    const answers = await answersOf(`TREND v PER 1 BY ${member} AS x RETURN x`, path);
    expect(answers.map(({ x }) => x)).toEqual(['1', '2', 'x', null]);
  }
});

test.each(['pyarrow-types.arrow', 'pyarrow-types.parquet'])(
  '%s has durations, coded dates, half floats and bytes',
  async (name) => {
    const returned = 'took / 1 minute AS took, long, HOUR(coded) AS hour, half, fixed, uuid, times, nothing';
    const [{ top }] = await answersOf(`TOP 1 BY time ASC RETURN ${returned}`, written(name), {
      timezone: 'Asia/Tokyo',
    });
    expect(top[0].row).toEqual({
      took: 90,
      long: '-4800:00:00',
      // A timestamp of 96 bits is in UTC.
      hour: name.endsWith('arrow') ? 12 : 21,
      half: 0.7,
      fixed: String.raw`\xFF\x00`,
      uuid: '00000000-0000-0000-0000-000000000001',
      times: '["2024-03-31T21:00:00.000001+09:00"]',
      nothing: null,
    });
  },
);

test.each([
  ['polars-lz4.arrows', 2.5],
  ['polars.arrow', 2.5],
  ['polars-other-header.arrow', 1],
  ['arrow-js.arrow', 1],
])('%s is read from a file, from bytes and from a pipe', async (name, slope) => {
  const bytes = readFileSync(written(name));
  const pipe = Readable.from(
    Array.from({ length: bytes.length / 50 + 1 }, (_, at) => bytes.subarray(50 * at, 50 * at + 50)),
  );
  for (const source of [written(name), bytes, pipe])
    expectClose(await answersOf('TREND value PER 1 RETURN slope', source), [{ slope }]);
  await expect(answersOf('TREND value PER 1', fileWith(bytes.subarray(0, -20), 'arrow'))).rejects.toThrow(/damaged/);
});

test('a 32-bit float is the decimal that DuckDB prints for it, in a program’s columns too', async () => {
  const die = dice(1);
  const floats = Float32Array.from({ length: 20_000 }, (_, at) =>
    at % 2 ? die.below(1e5) / 1000 : (die.random() - 0.5) * 10 ** (die.below(30) - 15),
  );
  const printed = await duckdb(
    `SELECT unnest(${JSON.stringify(Array.from(floats, String)).replaceAll('"', "'")})::FLOAT::VARCHAR`,
  );
  const isShort = (number) => Number(number.toPrecision(6)) === number;
  // DuckDB may print one digit more than it has to, and either of two decimals that are as near.
  const wrong = printed.map(Number).filter((theirs, at) => {
    const own = doubleFromFloat32(floats[at]);
    const isLonger = own.toExponential().length > theirs.toExponential().length;
    return isShort(theirs) ? own !== theirs : Math.fround(own) !== floats[at] || isLonger;
  });
  expect(wrong).toEqual([]);
  const columns = { time: Int32Array.of(1), x: Float32Array.of(0.7) };
  const [{ top, partition }] = await answersOf('TOP 1 BY time PARTITION BY x WHERE x >= 0.7', columns);
  expect([partition.x, top[0].row.x]).toEqual([0.7, 0.7]);
});

test('a long id is never rounded in silence', async () => {
  const path = fileWith('time,id,other\n1,9007199254740993,9007199254740992\n');
  const valueOf = async (expression) =>
    (await answersOf(`TOP 1 BY time RETURN ${expression} AS x`, path))[0].top[0].row.x;
  expect(await valueOf('id > other')).toBe(true);
  expect(await valueOf('GREATEST(other, id)')).toBe('9007199254740993');
  for (const expression of ['id % 10', 'CAST(id AS BIGINT)', 'id + 0 = 9007199254740993'])
    await expect(valueOf(expression)).rejects.toThrow(/more digits than/);
  await expect(answersOf('TOP 1 BY id', path)).rejects.toThrow(/NUMBER\(id\)/);
  const bytes = [0xff, 0xfe].map((byte, time) => ({ time, id: Uint8Array.of(byte) }));
  expect(await answersOf('TREND time PER 1 BY id RETURN id', bytes)).toEqual([
    { id: String.raw`\xFE` },
    { id: String.raw`\xFF` },
  ]);
});
