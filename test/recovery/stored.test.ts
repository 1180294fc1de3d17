/**
 * State folders as releases have left them, each halfway through a live stream. They must open for ever, so none is ever
 * changed or removed. `STORE=version-2` adds a set for a new format.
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
  const { query, given, whole, after } = JSON.parse(readFileSync(join(STORED, name, 'case.json'), 'utf8'));
  const state = mkdtempSync(join(folder, 'stored-'));
  cpSync(join(STORED, name, 'state'), state, { recursive: true });
  const notices = [];
  const answers = await answersOf(query, streamOf(after), {
    state,
    workers: 3,
    finish: true,
    onNotice: (notice) => notices.push(notice),
  });
  const clean = (await answersOf(query, streamOf(whole))).map((answer, at) => ({ sequence: at + 1, ...answer }));
  expect(notices.join()).not.toMatch(/damaged/);
  expect(answers.length).toBeGreaterThan(0);
  expectClose(answers, clean.slice(given), 1e-9);
});
