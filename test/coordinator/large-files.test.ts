/** Files that are large enough for the workers to read their own ranges, to use memory again, and to keep dictionaries. */
import { existsSync, renameSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { describe, expect, test } from 'vitest';
import { Arena, allocate, isInArena } from '../../protocol/columns/arena.ts';
import { WRITERS } from '../../protocol/formats/output/formats.ts';
import { within } from '../../workers/deadline.ts';
import { answersOf, cli, clusterOf, csvFrom, expectClose, fileWith } from '../harness.ts';
import { dice } from '../worlds.ts';

const die = dice(1);
/** The sites are few at first, and then more than a dictionary keeps. */
const ROWS = Array.from({ length: 40_000 }, (_, row) => ({
  time: new Date(Date.UTC(2025, 0, 1) + 250 * row).toISOString(),
  zone: die.pick(['north', 'Süd', '7']),
  site: `s${die.below(row < 25_000 ? 60 : 5000)}`,
  type: die.pick(['A', 'B', 'C', 'D']),
  value: die.below(100_000) / 100,
  prob: (1 + die.below(100)) / 100,
}));
const ndjsonFrom = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');
const respelled = ROWS.map((row) => ({ ...row, site: die.pick([row.site, `"${row.site}"`, ` ${row.site}`]) }));
const FILES = [
  fileWith(csvFrom(ROWS)),
  fileWith(csvFrom(respelled).replaceAll('\n', '\r\n').trimEnd()),
  fileWith(ndjsonFrom(ROWS), 'ndjson'),
];

describe.each([
  'TREND SUM(value) PER 1 minute BY ROLLUP(zone, site)',
  'TREND SUM(value) PER 1 minute BY zone, type WITHIN 10 minutes EMIT EVERY 1 minute',
  'TOP 2 BY value PARTITION BY site RETURN value',
  'TOP 3 BY value PARTITION BY zone WITHIN 900 EVENTS EMIT EVERY 100 EVENTS',
  'PATTERN SEQ(A a, ~(D d), B b, C c) WHERE [site] WITHIN 20 seconds',
])('%s', (text) => {
  // Batches this small take none of those ways.
  const expected = answersOf(text, ROWS, { batchRows: 60 });

  test('gives the answers of its rows in small batches', async () => {
    expect((await expected).length).toBeGreaterThan(100);
    for (const [at, file] of FILES.entries())
      expectClose(await answersOf(text, file, { workers: at + 1 }), await expected);
  });

  test('is encoded by the workers as it is by the coordinator', async () => {
    const query = await (await clusterOf(0)).query(text);
    void query.consume(FILES[0]);
    const csv = Buffer.from(WRITERS.csv((await query.toArray(), query.layout)).write(await expected));
    const run = (format) => cli(['run', '-e', text, FILES[0], '--format', format, '--workers', '3']).stdout;
    expectClose(parse(run('csv'), { cast: true }), parse(csv, { cast: true }));
    expectClose(
      run('ndjson')
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line)),
      await expected,
    );
  });
});

test('keys that grow longer or shorter along a file are still told apart', async () => {
  const rows = ROWS.map((row, at) => ({ ...row, site: `${'k'.repeat([5, 5, 11, 0, 30, 60][at >> 13])}${at % 7}` }));
  const text = 'TREND SUM(value) PER 1 minute BY site';
  const expected = await answersOf(text, rows);
  for (const file of [fileWith(csvFrom(rows)), fileWith(ndjsonFrom(rows), 'ndjson')])
    expectClose(await answersOf(text, file, { workers: 1 }), expected);
});

test.each([
  ['that are swapped all along', (at) => at ^ 7],
  ['that are far from their place', (at) => (at === 30_000 ? 5 : at === 5 ? 30_000 : at)],
])('rows %s give the answers of the sorted file, once', async (_, placeOf) => {
  const file = fileWith(csvFrom(ROWS.map((row, at) => ROWS[placeOf(at)])));
  for (const text of [
    'TREND SUM(value) PER 1 minute BY zone',
    'TOP 3 BY value WITHIN 900 EVENTS EMIT EVERY 100 EVENTS',
  ])
    expectClose(await answersOf(text, file, { workers: 2 }), await answersOf(text, ROWS));
});

test('a range that starts inside quotes loses no row', async () => {
  const rows = ROWS.map((row) => ({ ...row, note: `"one\n${row.time},north,s1,A,1,1,two"` }));
  const text = 'TREND COUNT(*) PER 1 minute BY zone';
  expectClose(await answersOf(text, fileWith(csvFrom(rows)), { workers: 2 }), await answersOf(text, ROWS));
});

test('nor does it when the file follows pushed rows, and so is live', async () => {
  const rows = ROWS.map((row) => ({ ...row, note: `"one\n${row.time},north,s1,A,1,1,two"` }));
  const text = 'TREND COUNT(*) PER 1 minute BY zone';
  const query = await (await clusterOf(2)).query(text);
  await query.push(ROWS[0]);
  void query.consume(fileWith(csvFrom(rows.slice(1))));
  expectClose(await query.toArray(), await answersOf(text, ROWS));
});

test('a file that is renamed while it is read is read to its end', async () => {
  const [file, text] = [fileWith(csvFrom(ROWS)), 'TREND COUNT(*) PER 1 minute PARTIAL RETURN count'];
  const onNotice = () => existsSync(file) && renameSync(file, `${file}.1`);
  expectClose(await answersOf(text, file, { workers: 2, onNotice }), await answersOf(text, ROWS));
});

test('a second header is found although some of its names are numbers', async () => {
  const rows = (values) => Array.from({ length: 30_000 }, (_, row) => `n${row},${values}\n`).join('');
  const file = fileWith(`name,2023,2024\n${rows('1,9')}name,2024,2023\n${rows('9,2')}`);
  const [{ top }] = await answersOf('TOP 1 BY "2023" RETURN "2023" AS x', file, { workers: 2 });
  expect(top[0].row).toEqual({ x: 2 });
});

test('a field that turns out to be an object is shown alike, whether or not the query reads it', async () => {
  const rows = [...Array.from({ length: 3000 }, () => ({ k: 'x', v: 1 })), { k: { a: 1 }, v: 2 }];
  const file = fileWith(ndjsonFrom(rows), 'ndjson');
  expect(await answersOf("TOP 1 BY v WHERE k <> 'q' RETURN k", file)).toEqual(
    await answersOf('TOP 1 BY v RETURN k', file),
  );
});

test('work that is stopped for taking too long leaves no arena in use', () => {
  expect(() =>
    within(0.01, () =>
      new Arena().fill(() => {
        for (;;);
      }),
    ),
  ).toThrow('took more than');
  expect(isInArena(allocate(Float64Array, 10_000))).toBe(false);
});

test('a bad row deep in a file is named by its line', async () => {
  const file = fileWith(csvFrom(ROWS.with(33_333, { ...ROWS[33_333], value: 'x' })));
  await expect(answersOf('TOP 1 BY value', file, { workers: 2 })).rejects.toThrow('line 33335, column value');
});

test('answers whose fields differ from owner to owner get one CSV header with them all', () => {
  const rows = Array.from({ length: 20 }, (_, site) => ({ site, value: 1, [site % 3 ? 'a' : 'b']: 'x' }));
  const args = ['run', '-e', 'TOP 1 BY value PARTITION BY site', '--format', 'csv', '--workers', '3'];
  const lines = parse(cli([...args, fileWith(ndjsonFrom(rows), 'ndjson')]).stdout, { columns: true });
  expect(lines.map((line) => [line.site, line['row.a'], line['row.b']])).toEqual(
    rows.map(({ site, a = '', b = '' }) => [String(site), a, b]),
  );
});
