/** Workers write answers straight from their columns. That has to give the very bytes that the library's objects do. */
import { describe, expect, test } from 'vitest';
import { WRITERS } from '../../protocol/formats/output/formats.ts';
import { cli, clusterOf, fileWith } from '../harness.ts';
import { dice } from '../worlds.ts';

const die = dice(1);
const KEYS = [
  'a',
  'Süd',
  '=1+1',
  '-5',
  '*',
  'say "hi"',
  'a,b',
  'x;y',
  'two\nlines',
  'back\\slash',
  '007',
  9,
  10,
  true,
  null,
];
const rows = Array.from({ length: 300 }, (_, row) => ({
  time: new Date(Date.UTC(2025, 0, 1) + 1_800_000 * row).toISOString(),
  zone: die.pick(KEYS),
  site: die.pick(KEYS),
  value: die.below(4000) / 8 - 100,
  prob: (1 + die.below(8)) / 8,
}));
const file = fileWith(rows.map((row) => `${JSON.stringify(row)}\n`).join(''), 'ndjson');

describe.each([
  'TREND SUM(value) PER 1 hour BY ROLLUP(zone, site)',
  "TREND value PER 1 hour BY CUBE(zone, DATE_TRUNC('day', time) AS day) RETURN cell, day, slope > 0 AS rises, method, to",
  'TREND SUM(value) PER 1 hour BY zone WITHIN 1 day EMIT EVERY 1 day HAVING CONF(slope > 0) >= 0',
  'TOP 2 BY value PARTITION BY zone, site RETURN value, UPPER(site) AS loud, time + 1 hour AS later, value > 0 AS up',
  'TOP 2 BY value USING PT_K(0.9) PARTITION BY zone WITHIN 2 EVENTS EMIT EVERY 1 EVENTS RETURN value',
  "TOP 3 BY value DISTINCT site PARTITION BY DATE_TRUNC('day', time) AS day",
])('%s', (text) => {
  test.each(['csv', 'ndjson'])('as %s', async (format) => {
    const query = await (await clusterOf(0)).query(text);
    void query.consume(file);
    const answers = await query.toArray();
    expect(answers.length).toBeGreaterThan(5);
    const { stdout, stderr } = cli(['run', '-q', '-e', text, file, '--format', format, '--workers', '2']);
    expect(stdout, stderr).toBe(Buffer.from(WRITERS[format](query.layout).write(answers)).toString());
  });
});
