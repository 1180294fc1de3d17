/** Tables that were joined into one file, each under its own header. */
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { needleFor } from '../../protocol/formats/csv/later-heads.ts';
import { answersOf, expectClose, fileWith } from '../harness.ts';
import { dice } from '../worlds.ts';

const QUERY = 'TREND temp PER 1 BY site';

test('rows are read by the header above them, wherever the batches are cut', async () => {
  for (let seed = 0; seed < 60; seed++) {
    const die = dice(seed);
    const [separator, ending] = [die.pick(',;\t'), die.pick(['\n', '\r\n'])];
    const spell = (value) => (typeof value === 'number' && separator === ';' ? String(value).replace('.', ',') : value);
    const rows = [];
    const lines = Array.from({ length: 2 + die.below(3) }, () => {
      const names = die.shuffled(['time', 'site', 'temp', 'co', ...(die.chance(0.3) ? ['note'] : [])]);
      const own = Array.from({ length: die.pick([1, 5, 3000]) }, () => {
        const note = `"temp${ending}${names.join(separator)}${ending}"`;
        const row = { time: rows.length, site: die.pick(['a', 'temp']), temp: die.below(80) + 0.25, co: 400, note };
        rows.push(row);
        return names.map((name) => spell(row[name])).join(separator);
      });
      const header = names.map((name) => (seed % 4 === 0 ? `"${name[0].toUpperCase()}${name.slice(1)}"` : name));
      return [...(die.chance(0.5) ? [''] : []), header.join(separator), ...own];
    });
    const text = lines.flat().join(ending) + ending;
    const source = seed % 3 ? fileWith(text) : Readable.from(text.match(/[^]{1,9000}/g), { objectMode: false });
    const options = { workers: seed % 2, onError: die.pick(['stop', 'skip']), batchRows: die.pick([undefined, 700]) };
    const lower = (answers) => JSON.parse(JSON.stringify(answers).replaceAll('Site', 'site'));
    expectClose(lower(await answersOf(QUERY, source, options)), await answersOf(QUERY, rows), 1e-9, `seed ${seed}`);
  }
});

test('the lines below a second header keep their numbers', async () => {
  const path = fileWith('time,site,temp\n1,a,1\ntime,site,temp\n2,a,2\ntemp,site,time\nwarm,a,3\n');
  await expect(answersOf(QUERY, path)).rejects.toThrow(/line 6, column temp: "warm"/);
});

test('a header that lacks a column, or shouts its names, never has another column read in its place', async () => {
  const under = (header) =>
    answersOf(QUERY, fileWith(`time,site,temp\n1,a,1\n2,a,2\n${header}\n9,a,400\n`), { onError: 'skip' });
  for (const header of ['time,site,co', 'TEMP,SITE,TIME']) {
    const outcome = await under(header).then(
      ([{ count }]) => count,
      ({ message }) => message,
    );
    expect(String(outcome)).toMatch(/^2$|A second header/);
  }
});

test('later headers are not looked for by a word that every row has', () => {
  const rows = Buffer.from('Region 1,time team\n'.repeat(100));
  const { bytes } = needleFor(['region', 'note'], new Set(['region', 'note']), rows);
  expect(rows.includes(bytes)).toBe(false);
});
