/** Checks the CSV reader against the csv-spectrum cases in the folder given. */
import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { formatNamed } from '../../protocol/formats/input.ts';

const [folder] = process.argv.slice(2);
const names = readdirSync(join(folder, 'csvs'));
for (const name of names) {
  const expected = JSON.parse(readFileSync(join(folder, 'json', name.replace('.csv', '.json')), 'utf8'));
  const bytes = Buffer.concat([readFileSync(join(folder, 'csvs', name)), Buffer.from('\n')]);
  const csv = formatNamed('csv');
  const head = csv.head(bytes, true, { words: new Set() });
  const rows = csv.open(head.input(new Uint8Array(bytes.subarray(head.length))));
  const texts = (row) =>
    Object.fromEntries(Object.entries(rows.row(row)).map(([column, value]) => [column, value ?? '']));
  assert.deepEqual([rows.faults, Array.from({ length: rows.length }, (_, row) => texts(row))], [[], expected], name);
}
console.log(`${names.length} passed, 0 failed`);
