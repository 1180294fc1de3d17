import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { CLI, cli, fileWith } from '../harness.ts';

const CSV = 'time,site,value\n1,=cmd(),1\n2,=cmd(),3\n1,"a,\u001b[2J",5\n';
const QUERY = 'TREND value PER 1 BY ROLLUP(site) RETURN cell, slope';

test('CSV output keeps text from running as a formula, and a table from driving the terminal', () => {
  expect(cli(['run', '-e', QUERY, '--format', 'csv'], CSV).stdout).toBe(
    'site,slope\n*,0\n\'=cmd(),2\n"a,\u001b[2J",\n',
  );
  expect(cli(['run', '-e', QUERY, '--format', 'table'], CSV).stdout).toBe(
    'site       slope\n─────────  ─────\n*              0\n=cmd()         2\na,\\x1b[2J\n',
  );
});

test('it reads a query file, gzip and other encodings, and writes a file', () => {
  const output = fileWith('', 'ndjson');
  const input = fileWith(gzipSync(Buffer.from('\ufefftime,site,value\n1,é,1\n2,é,2\n', 'utf16le')), 'csv.gz');
  const { status, stdout } = cli([
    'run',
    fileWith('-- a comment\nTREND value PER 1 BY site RETURN site, slope;'),
    input,
    '--encoding',
    'utf-16le',
    '-o',
    output,
  ]);
  expect({ status, stdout, written: readFileSync(output, 'utf8') }).toEqual({
    status: 0,
    stdout: '',
    written: '{"site":"é","slope":1}\n',
  });
});

test('it neither empties its output for a bad query, nor writes over its input', () => {
  const [input, output] = [fileWith(CSV), fileWith('precious')];
  expect(cli(['run', '-e', 'TREND nope PER 1', input, '-o', output]).status).toBe(2);
  expect(cli(['run', '-e', QUERY, input, '-o', input]).status).toBe(2);
  expect([readFileSync(input, 'utf8'), readFileSync(output, 'utf8')]).toEqual([CSV, 'precious']);
});

test.each([
  [['run', '-e', QUERY, '--wrokers', '2'], CSV, 2, /Did you mean --workers\?/],
  [['run', '-e', QUERY, '--workers', 'many'], CSV, 2, /whole number/],
  [['run', '-e', QUERY, '--timezone', 'Mars/Olympus'], CSV, 2, /Unknown time zone/],
  [['run', QUERY], CSV, 2, /Put -e before/],
  [['run', '-e', 'TREND value BY site'], CSV, 2, /column 13\)\n.*\n +\^\^\n.*PER 1 day/],
  [['run', '-e', QUERY, '--workers', '2'], `${CSV}3,x,1e999\n`, 1, /stdin, line 5, column value: "1e999" is too large/],
  [
    ['run', '-e', QUERY, '--on-error', 'skip', '--missing', '-999'],
    `${CSV}3,x,?\n4,x,-999\n`,
    0,
    /1 row where value is missing.*\n.*1 unreadable row. The first: stdin, line 5/,
  ],
  [['run', '-e', QUERY], '', 0, /no rows/],
])('%j', (args, input, status, message) => {
  const result = cli(args, input);
  expect(result.stderr).toMatch(message);
  expect(result.stderr).not.toMatch(/^\s+at /m);
  expect(result.status).toBe(status);
});

test('on a pipe, each answer appears before the next row is written', async () => {
  const child = spawn(process.execPath, [CLI, 'run', '-e', 'TREND value PER 1 EMIT EVERY 1 RETURN to']);
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  child.stdin.write('time,value\n0,0\n');
  for (let time = 1; time < 5; time++) {
    child.stdin.write(`${time},0\n`);
    expect((await lines.next()).value).toBe(`{"to":${time}}`);
  }
  child.stdin.end();
  expect(await once(child, 'exit')).toEqual([0, null]);
});

test('it ends quietly when its reader has had enough, though the input goes on', () => {
  const endless = `{ echo time,value; seq 1 999999999 | sed 's/$/,1/'; }`;
  const command = `${endless} | "${process.execPath}" "${CLI}" run -q -e 'TREND value PER 1 EMIT EVERY 1 RETURN to' | head -1; echo "\${PIPESTATUS[1]}"`;
  expect(spawnSync('bash', ['-c', command], { encoding: 'utf8' })).toMatchObject({
    stdout: '{"to":2}\n0\n',
    stderr: '',
  });
});
