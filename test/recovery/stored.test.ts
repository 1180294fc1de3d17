/**
 * State folders as releases have left them, each halfway through a live stream. They must open for ever, so none is ever
 * changed or removed. `STORE=version-N` adds a set for a new format.
 */
import { cpSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { answersOf, expectClose, folder } from '../harness.ts';
import { FAMILIES } from './families.ts';

const STORED = fileURLToPath(new URL('stored', import.meta.url));
const streamOf = (text) => new Blob([text]).stream();

for (const [family, { streamOf: rowsOf, queries }] of process.env.STORE ? Object.entries(FAMILIES) : []) {
  const { header, rows } = rowsOf(120);
  for (const [at, query] of queries.entries()) {
    const path = join(STORED, process.env.STORE, `${family}-${at + 1}`);
    const [before, after] = [rows.slice(0, 80), rows.slice(80)].map((part) => header + part.join(''));
    mkdirSync(path, { recursive: true });
    const given = await answersOf(query, streamOf(before), { state: join(path, 'state'), batchRows: 40, workers: 2 });
    writeFileSync(
      join(path, 'case.json'),
      `${JSON.stringify({ query, given: given.length, whole: header + rows.join(''), after })}\n`,
    );
  }
}

const cases = readdirSync(STORED).flatMap((version) =>
  readdirSync(join(STORED, version)).map((name) => `${version}/${name}`),
);

test.each(cases)('%s goes on to the answers of a clean run', async (name) => {
  const stored = JSON.parse(readFileSync(join(STORED, name, 'case.json'), 'utf8'));
  const { query, options, given, whole, after } = stored;
  const state = mkdtempSync(join(folder, 'stored-'));
  cpSync(join(STORED, name, 'state'), state, { recursive: true });
  const notices = [];
  const answers = await answersOf(query, streamOf(after), {
    ...options,
    state,
    workers: 3,
    finish: true,
    onNotice: (notice) => notices.push(notice),
  });
  // A query that goes on by its own release's rules comes with that release's answers, and has to say so.
  const all = stored.answers ?? (await answersOf(query, streamOf(whole), options));
  const clean = all.map((answer, at) => ({ sequence: at + 1, ...answer }));
  expect(notices.some((notice) => notice.includes('earlier release'))).toBe('notice' in stored);
  expect(notices.join()).toContain(stored.notice ?? '');
  expect(notices.join()).not.toMatch(/damaged/);
  expect(answers.length).toBeGreaterThan(0);
  expectClose(answers, clean.slice(given), 1e-9);
});

test('a file that 0.2.0 had read in part gives today’s answers, and one that it had finished is known', async () => {
  const copy = mkdtempSync(join(folder, 'stored-'));
  cpSync(fileURLToPath(new URL('stored-files/version-1', import.meta.url)), copy, { recursive: true });
  const [query, rows, notices] = ['TREND x PER 1 second', join(copy, 'rows.parquet'), []];
  const resume = (name) =>
    answersOf(query, rows, { state: join(copy, name), onNotice: (notice) => notices.push(notice) });
  const [clean] = await answersOf(query, rows);
  expect(clean.to).toBe('2024-01-01T00:00:00.009750Z');
  expectClose(await resume('paused'), [{ sequence: 1, ...clean }], 1e-9);
  expect([await resume('paused'), await resume('finished')]).toEqual([[], []]);
  expect(notices.filter((notice) => notice.includes('had already finished'))).toHaveLength(2);
});
