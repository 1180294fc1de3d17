/** Days and months are those of the zone's calendar, in every verb. The reference is `Intl`, or DuckDB. */
import { expect, test } from 'vitest';
import { DataError, UsageError } from '../../protocol/errors.ts';
import { duckdb } from '../duckdb.ts';
import { answersOf, expectClose, expectInEveryTrial, fileWith } from '../harness.ts';
import { dice } from '../worlds.ts';
import { PREFIXES, answersInEveryTrial, element, trigFile } from './rdf/streams.ts';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

/** Changes of the clocks: by an hour, by half an hour, and over midnight in either direction. */
const CHANGES = [
  ['America/Chicago', '2022-11-06T07:00Z'],
  ['America/Chicago', '2022-03-13T08:00Z'],
  ['Europe/Berlin', '2024-03-31T01:00Z'],
  ['Europe/Berlin', '2021-10-31T01:00Z'],
  ['Australia/Lord_Howe', '2023-09-30T15:30Z'],
  ['Australia/Lord_Howe', '2023-04-01T15:00Z'],
  ['America/Sao_Paulo', '2017-10-15T03:00Z'],
  ['America/Sao_Paulo', '2018-02-18T02:00Z'],
  ['America/Havana', '2020-11-01T05:00Z'],
  ['Africa/Cairo', '2023-04-27T22:00Z'],
  ['UTC', '2024-02-29T00:00Z'],
];

/** Each with its rough length in days, and the number of the period that a local day is in. */
const PERIODS = {
  '1 day': [1, (day) => day / DAY],
  '24 hours': [1, (day) => day / DAY],
  '2 days': [2, (day) => Math.floor(day / DAY / 2)],
  '1 week': [7, (day) => Math.floor((day / DAY - 4) / 7)],
  '1 month': [30, (day) => new Date(day).toISOString().slice(0, 7)],
  '1 quarter': [90, (day) => `${new Date(day).getUTCFullYear()} ${Math.floor(new Date(day).getUTCMonth() / 3)}`],
};
const IN_RDF = { '1 day': 'P1D', '24 hours': 'PT24H', '2 days': 'P2D', '1 week': 'P1W' };

const localDay = (time, timeZone) => Date.parse(new Date(time).toLocaleDateString('sv', { timeZone }));

/** Times crowd the hours around the local midnights, and around the change itself. */
function timesAround(die, zone, change, days) {
  const midnightNear = (time) => {
    let midnight = Math.floor(time / (30 * MINUTE)) * 30 * MINUTE;
    while (localDay(midnight - 1, zone) === localDay(midnight, zone)) midnight -= 30 * MINUTE;
    return midnight;
  };
  const centres = [-1, 0, 1, 2, ...Array.from({ length: 5 }, () => die.below(4 * days) - 2 * days)];
  return [change, change - DAY, ...centres.map((day) => midnightNear(change + day * DAY))]
    .flatMap((centre) =>
      Array.from({ length: 3 }, () => centre + die.pick([-60, -30, 0, 0, 30, 60]) * MINUTE - die.pick([0, 0, 1])),
    )
    .toSorted((a, b) => a - b);
}

const rowsAt = (times) =>
  times.map((time, id) => ({ time: new Date(time).toISOString(), id, bit: 2 ** id, prob: 0.5 }));

test('tumbling windows hold each row once, and it is in the window of its local day', async () => {
  for (let seed = 0; seed < 3 * CHANGES.length; seed++) {
    const die = dice(seed);
    const [timezone, change] = CHANGES[seed % CHANGES.length];
    const period = seed < CHANGES.length ? '1 day' : die.pick(Object.keys(PERIODS));
    const [days, periodOf] = PERIODS[period];
    const times = timesAround(die, timezone, Date.parse(change), days);
    const labels = times.map((time) => periodOf(localDay(time, timezone)));
    const groups = [...new Set(labels)].map((label) => [...times.keys()].filter((id) => labels[id] === label));
    const [rows, options] = [rowsAt(times), { seed, timezone }];
    const window = `WITHIN ${period} EMIT EVERY ${period}`;

    const cells = groups.flatMap((ids, at) => ids.map((id) => [at, id]));
    for (const measure of ['bit PER 1 hour', 'COUNT(*) PER 1 day PARTIAL', 'COUNT(*) PER 30 minutes PARTIAL']) {
      const check = (answers, context) => {
        const ends = [...new Set(answers.map(({ to }) => to))];
        expect(
          answers.map(({ to, id }) => [ends.indexOf(to), +id]),
          context,
        ).toEqual(cells);
      };
      await expectInEveryTrial(`TREND ${measure} BY id ${window} RETURN to, id`, rows, check, options);
    }
    const checkTop = (answers, context) =>
      expect(
        answers.map(({ top }) => top.map(({ row }) => row.id)),
        context,
      ).toEqual(groups);
    await expectInEveryTrial(`TOP 50 BY id ASC ${window} RETURN id`, rows, checkTop, options);
    const presence = groups.map(({ length }) => ({ confidence: 1 - 0.5 ** length }));
    await expectInEveryTrial(
      `PATTERN EXISTS SEQ(ANY e) EMIT EVERY ${period} RETURN confidence`,
      rows,
      presence,
      options,
    );

    if (!IN_RDF[period]) continue;
    const trig = times.map((time, id) => element(`:g${id}`, time / 1000, `:e :bit ${2 ** id}`)).join('');
    const sparql = `SELECT (SUM(?bit) AS ?bits) FROM NAMED WINDOW :w ON :s [RANGE ${IN_RDF[period]}]
      { WINDOW :w { ?e :bit ?bit } } GROUP BY ?e`;
    const answers = await answersInEveryTrial(sparql, { 'http://example.org/s': trig }, seed, { timezone });
    expect(answers.map(({ bindings }) => bindings.bits)).toEqual(
      groups.map((ids) => ids.reduce((sum, id) => sum + 2 ** id, 0)),
    );
  }
});

const idsIn = (times, isIn) => [...times.keys()].filter((id) => isIn(times[id]));
const idsOf = ({ top }) => top.map(({ row }) => row.id);

test.each(CHANGES.slice(0, 4))(
  'a window that slides in %s starts a calendar step before its end',
  async (timezone, change) => {
    const times = timesAround(dice(1), timezone, Date.parse(change), 20);
    for (const [within, every] of [
      ['1 day', '1 hour'],
      ['1 month', '1 day'],
    ]) {
      const before = async (ends) =>
        (
          await duckdb(`SELECT epoch_ms(unnest(['${ends.join("','")}'])::TIMESTAMPTZ - INTERVAL ${within})`, timezone)
        ).map(Number);
      const window = `WITHIN ${within} EMIT EVERY ${every}`;
      const tops = await answersOf(`TOP 50 BY id ASC ${window}`, rowsAt(times), { timezone });
      const lines = await answersOf(`TREND bit PER 1 day ${window}`, rowsAt(times), { timezone });
      const ends = tops.map(({ time }) => time);
      const expected = (await before(ends)).map((start, at) =>
        idsIn(times, (time) => time >= start && time < Date.parse(ends[at])),
      );
      expect(tops.map(idsOf)).toEqual(expected);
      expect(lines.map(({ to, count }) => [to, 2 * count])).toEqual(
        expected.map(({ length }, at) => [ends[at], length]),
      );
    }
  },
);

test('one answer at the end reaches back as `time - 1 month` does', async () => {
  const rows = rowsAt(
    ['04-30T12:00', '04-30T18:00', '04-30T20:00', '05-30T18:00'].map((time) => Date.parse(`2024-${time}Z`)),
  );
  expect((await answersOf('TOP 9 BY id ASC WITHIN 1 month', rows)).map(idsOf)).toEqual([[2, 3]]);
  expect(await answersOf('TREND bit PER 1 day WITHIN 1 month RETURN from, count', rows)).toEqual([
    { from: '2024-04-30T18:00:00Z', count: 1 },
  ]);
});

test('under ON CHANGE a row ages out a calendar day later', async () => {
  const rows = rowsAt(
    ['11-05T12:00-05:00', '11-05T13:00-05:00', '11-06T12:30-06:00'].map((time) => Date.parse(`2022-${time}`)),
  );
  const check = (answers) =>
    expect(answers.map((answer) => [answer.time, idsOf(answer)])).toEqual([
      ['2022-11-05T12:00:00-05:00', [0]],
      ['2022-11-06T12:00:00-06:00', [1]],
    ]);
  await expectInEveryTrial('TOP 1 BY id ASC WITHIN 1 day EMIT ON CHANGE', rows, check, { timezone: 'America/Chicago' });
});

test('an alert FOR 1 day fires after a day of 23 hours', async () => {
  const rows = rowsAt([30, 31, 32].map((day) => Date.UTC(2024, 2, day, 12)));
  const text = 'TREND bit PER 1 day HAVING count > 0 EMIT EVERY 1 day ON CHANGE FOR 1 day RETURN to, state';
  expect(await answersOf(text, rows, { timezone: 'Europe/Berlin' })).toEqual([
    { to: '2024-04-01T00:00:00+02:00', state: 'firing' },
  ]);
});

test('dates as keys are shown in the zone, and come in time order through the hour that comes twice', async () => {
  const rows = rowsAt([0, 1].map((hour) => Date.parse('2021-10-31T00:10Z') + hour * HOUR));
  const shown = ['+02:00', '+01:00'].map((offset) => ({ day: '2021-10-31', hour: `2021-10-31T02:00:00${offset}` }));
  const keys = "DATE(time) AS day, DATE_TRUNC('hour', time) AS hour";
  for (const text of [
    `TREND bit PER 1 day BY ${keys} HAVING day = '2021-10-31' AND hour < '2021-11-01'`,
    `TOP 1 BY id PARTITION BY ${keys}`,
    `PATTERN SEQ(ANY e) PARTITION BY ${keys}`,
  ]) {
    const answers = await answersOf(text, rows, { timezone: 'Europe/Berlin' });
    expect(answers.map(({ cell, partition }) => cell ?? partition)).toEqual(shown);
  }
  const [{ top }] = await answersOf('TOP 1 BY id DISTINCT DATE(time)', rows, { timezone: 'Europe/Berlin' });
  expect(top[0].group).toBe('2021-10-31');
});

const CHICAGO = { timezone: 'America/Chicago' };
const timeIn = async (from, value, options) =>
  (
    await answersOf(`FROM input (TIME ${from}) TOP 1 BY v`, fileWith(`t,v\n${value},1\n`), { ...CHICAGO, ...options })
  )[0].time;

test.each([
  ['t', (day, hour) => `2022-${day} 0${hour}:30`],
  ['t', (day, hour) => `2022/${day.replace('-', '/')} ${hour}:30 AM`],
  ["TIMESTAMP(t, 'MM-dd yyyy HH mm')", (day, hour) => `${day} 2022 ${hour} 30`],
  ['MAKE_TIMESTAMP(2022, LEFT(t, 2), SUBSTR(t, 4, 2), RIGHT(t, 1), 30)', (day, hour) => `${day} ${hour}`],
])('by %s, a local time that is not one instant is not guessed', async (from, spell) => {
  await expect(timeIn(from, spell('03-13', 2))).rejects.toThrow(
    /line 2.*does not exist in America\/Chicago.*--timezone -06:00/,
  );
  await expect(timeIn(from, spell('03-13', 2), { repeatedHour: 'later' })).rejects.toBeInstanceOf(DataError);
  await expect(timeIn(from, spell('11-06', 1))).rejects.toThrow(/line 2.*comes twice.*--repeated-hour/);
  expect(await timeIn(from, spell('11-06', 1), { repeatedHour: 'earlier' })).toBe('2022-11-06T01:30:00-05:00');
  expect(await timeIn(from, spell('11-06', 1), { repeatedHour: 'later' })).toBe('2022-11-06T01:30:00-06:00');
});

test('nor is one in Parquet, or in an RDF stream', async () => {
  const path = fileWith('', 'parquet');
  await duckdb(`COPY (SELECT TIMESTAMP '2022-11-06 01:30:00' AS time, 1 AS v) TO '${path}'`);
  await expect(answersOf('TOP 1 BY v', path, CHICAGO)).rejects.toThrow(
    /row 1, column time: "2022-11-06T01:30:00" comes twice/,
  );
  const trig = element(':g', 0, ':e :v 1').replace('1970-01-01T00:00:00Z', '2022-11-06T01:30:00');
  const sparql = 'SELECT * FROM NAMED WINDOW :w ON :s [RANGE PT1H] { WINDOW :w { ?e :v ?v } }';
  const streams = { 'http://example.org/s': trig };
  await expect(answersInEveryTrial(sparql, streams, 0, CHICAGO)).rejects.toThrow(/comes twice/);
  const [{ time }] = await answersOf(PREFIXES + sparql, trigFile(trig), { ...CHICAGO, repeatedHour: 'later' });
  expect(time).toBe('2022-11-06T02:00:00-06:00');
});

test('a day whose midnight is skipped starts when the clocks have gone on', async () => {
  expect(await timeIn('t', '2017-10-15', { timezone: 'America/Sao_Paulo' })).toBe('2017-10-15T01:00:00-02:00');
});

test('a zone is a name that exists, or an offset', async () => {
  for (const [timezone, offset] of [
    ['Etc/GMT+5', '-05:00'],
    ['-07', '-07:00'],
    ['UTC+05:30', '+05:30'],
    ['-00:30', '-00:30'],
  ])
    expect(await timeIn('t', '2024-01-01', { timezone })).toBe(`2024-01-01T00:00:00${offset}`);
  for (const timezone of ['Nonsense-07', 'Etc/GMT+05', '+25:00', 'BST'])
    await expect(timeIn('t', '2024-01-01', { timezone })).rejects.toBeInstanceOf(UsageError);
});

test('microseconds are kept, and epoch nanoseconds are not rounded in silence', async () => {
  const UTC = { timezone: 'UTC' };
  expect(await timeIn('t', '2024-01-01 23:59:59.9999999', UTC)).toBe('2024-01-01T23:59:59.999999Z');
  expect(await timeIn('t', '1969-12-31 23:59:59.000001', UTC)).toBe('1969-12-31T23:59:59.000001Z');
  await expect(timeIn('t', '1700000000000001000', UTC)).rejects.toThrow(/more digits.*EPOCH_NANOS\(t\)/);
  expect(await timeIn('EPOCH_NANOS(t)', '1700000000000001000', UTC)).toBe('2023-11-14T22:13:20.000001Z');
  const rows = [1, 2].map((at) => ({ time: `2024-01-01T00:00:00.00000${at}Z` }));
  expectClose(await answersOf('PATTERN SEQ(ANY a, ANY b) RETURN b.time - a.time AS gap', rows), [
    { gap: 'PT0.000001S' },
  ]);
});
