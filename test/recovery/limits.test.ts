/**
 * Each stated limit, passed by far, in a process that the system would kill for too much memory or CPU time.
 * `ALL_LIMITS=1` adds those that take seconds to reach.
 */
import { tableFromArrays, tableToIPC } from '@uwdata/flechette';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { Readable, pipeline } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { CLI, fileWith, folder } from '../harness.ts';

const SMALL = { megabytes: 512, seconds: 10 };
const LARGE = { megabytes: 2048, seconds: 60 };

function capped({ megabytes, seconds }, text, input, args = [], nodeOptions = []) {
  const command = [process.execPath, ...nodeOptions, CLI, 'run', fileWith(text, 'txt'), '--workers', '0', ...args];
  const child = spawn('bash', ['-c', `ulimit -d ${1024 * megabytes} -t ${seconds}; exec "$@"`, '-', ...command]);
  let stderr = '';
  child.stderr.on('data', (more) => (stderr += more));
  pipeline(Readable.from(input), child.stdin, () => {});
  return { child, ended: once(child, 'close').then(([status]) => ({ status, stderr })) };
}

function* endless(header, pieceAt) {
  yield header;
  for (let at = 0; ; at++) yield pieceAt(at);
}

const times = (count, textAt, separator = '') => Array.from({ length: count }, (_, at) => textAt(at)).join(separator);
const endlessRows = (header, lineAt) =>
  endless(header, (piece) => times(5000, (at) => `${lineAt(5000 * piece + at)}\n`));
const names = (count) => times(count, (at) => `c${at}`, ',');
const wide = (count) => `time,value,${names(count)}\n1,1,${names(count)}\n`;

const TREND = 'TREND value PER 1';
const ONE = 'time,value,type\n1,1,A\n';
const JUMP = 'time,value\n2024-01-01,1\n2024-01-02,1\n2024-01-03,1\n9999-12-30,1\n9999-12-31,1\n';
const ANY = 'WITHIN 1e9 USING SKIP_TILL_ANY_MATCH RETURN time';

const sparql = (select, where) =>
  `PREFIX : <urn:> SELECT ${select} FROM NAMED WINDOW :w ON :in [RANGE PT1S STEP PT1S] WHERE { WINDOW :w { ${where} } }`;
const element = (day, triples) =>
  `<urn:${day}> { ${triples} } <urn:${day}> <http://www.w3.org/ns/prov#generatedAtTime> "${day}T00:00:00Z"^^<http://www.w3.org/2001/XMLSchema#dateTime> .\n`;

/** Its header says that its body of 616 bytes has 2 GB. */
function hugeArrow() {
  const bytes = Buffer.from(tableToIPC(tableFromArrays({ time: new Float64Array(77) }), {}));
  bytes.writeUInt32LE(2 ** 31, bytes.indexOf('h\x02\0\0\0\0\0\0'));
  return endless(bytes, () => Buffer.alloc(1 << 16));
}

/** A square grid of nodes, each with those above and to its left as parents. */
function gridNetwork(side) {
  const family = (at) => {
    const parents = [at >= side && `n${at - side}`, at % side > 0 && `n${at - 1}`].filter(Boolean);
    const given = [[], ['a', 'b'], ['a, a', 'a, b', 'b, a', 'b, b']][parents.length];
    const table = given.map((states, row) => `(${states}) 0.${row + 1}, 0.${9 - row};`).join(' ') || 'table 0.5, 0.5;';
    return `probability ( n${at} ${parents.length > 0 ? '|' : ''} ${parents.join(', ')} ) { ${table} }\n`;
  };
  const nodes = times(side ** 2, (at) => `variable n${at} { type discrete [ 2 ] { a, b }; }\n`);
  return fileWith(`network grid { }\n${nodes}${times(side ** 2, family)}`, 'bif');
}

const QUICK = {
  "a query's length": [/characters, and the limit is 100,?000/, `${TREND} WHERE value IN (${'1, '.repeat(1e6)}1)`, ONE],
  nesting: [/more than 200 deep/, `TREND ${'('.repeat(40_000)}value${')'.repeat(40_000)} PER 1`, ONE],
  'nesting in a chain': [/more than 200 deep/, `TREND value${'+1'.repeat(40_000)} PER 1`, ONE],
  'nesting in RSP-QL*': [/nested too deeply/, sparql('*', `${'{'.repeat(40_000)}${'}'.repeat(40_000)}`), ''],
  "a row's length": [/16 MB/, TREND, endless(ONE, () => 'x'.repeat(1 << 16))],
  "a JSON row's length": [/16 MB/, TREND, endless('[{"time":1,"value":1},{"x":"', () => 'x'.repeat(1 << 16))],
  "a row's lines": [/quote/, TREND, endlessRows(`${ONE}2,2,"`, () => 'x')],
  columns: [/16,?384 columns/, TREND, wide(200_000)],
  'an Arrow record batch': [/1 GB/, TREND, hugeArrow()],
  'a number': [/too large/, TREND, 'time,value\n1,1e121\n'],
  dimensions: [/at most 64 dim/, `${TREND} BY ${names(65)}`, wide(65)],
  "a cube's dimensions": [/at most 10 dim/, `${TREND} BY CUBE(${names(40)})`, wide(40)],
  'a gap in a pipe': [/line 5: .*--max-gap/, 'TREND value PER 1 hour EMIT EVERY 1 hour', JUMP],
  'a gap in a file': [/line 5: .*--max-gap/, 'TOP 1 BY value EMIT EVERY 1 hour', '', [fileWith(JUMP)]],
  'a gap in RDF': [
    /--max-gap/,
    sparql('(COUNT(*) AS ?n)', '?s ?p ?o'),
    element('2024-01-01', '') + element('9999-01-01', ''),
  ],
  memory: [
    /--max-memory/,
    `${TREND} BY id`,
    endlessRows('time,value,id\n', (at) => `1,1,${at}`),
    ['--max-memory', '50'],
  ],
  workers: [/from 0 to 128/, TREND, ONE, ['--workers', '100000']],
  k: [/100,000/, 'TOP 1000000000 BY value', ONE],
  'k with uncertain scores': [/k is at most 1,?000 /, 'TOP 100000 BY value ± 1', ONE],
  components: [/at most 27 comp/, `PATTERN SEQ(${times(500, (at) => `A a${at}`, ', ')}) WITHIN 1`, ONE],
  "a network's cells": [
    /4,194,304/,
    `TOP 1 BY BELIEF('grid', 'n899', 'a')`,
    ONE,
    ['--network', `grid=${gridNetwork(30)}`],
  ],
};

const SLOW = {
  "a worker's heap": [
    /heap is nearly full/,
    `${TREND} BY id`,
    endlessRows('time,value,id\n', (at) => `1,1,${`${at}`.padEnd(200, 'x')}`),
    [],
    ['--max-old-space-size=256'],
  ],
  "one key's partial matches": [
    /1,000,000 partial/,
    `PATTERN SEQ(A+ a[], B b) ${ANY}`,
    endlessRows('time,type\n', (at) => `${at},A`),
  ],
  "one worker's partial matches": [
    /8,000,000 partial/,
    `PATTERN SEQ(A+ a[], B b) WHERE [id] ${ANY}`,
    endlessRows('time,type,id\n', (at) => `${at},A,${Math.floor(at / 16)}`),
  ],
  'matches that leave together': [
    /2,000,000 matches/,
    `PATTERN SEQ(A a, B b) ${ANY}`,
    `time,type\n${'1,A\n'.repeat(20_000)}${'2,B\n'.repeat(20_000)}`,
  ],
  'the values in those matches': [
    /16,000,000/,
    `PATTERN SEQ(A a, B b) ${ANY}, ${times(30, (at) => `a.time + ${at}`, ', ')}`,
    `time,type\n${'1,A\n'.repeat(1000)}${'2,B\n'.repeat(1000)}`,
  ],
  solutions: [
    /16,777,216 solutions/,
    sparql('*', '?a :p ?b . ?c :p ?d . ?e :p ?f'),
    element(
      '2024-01-01',
      times(2000, (at) => `<urn:s> <urn:p> ${at} . `),
    ),
  ],
};

describe
  .skipIf(process.platform !== 'linux')
  .each([[SMALL, QUICK], ...(process.env.ALL_LIMITS ? [[LARGE, SLOW]] : [])])('within %o', (cap, cases) => {
  test.each(Object.entries(cases))('the limit on %s is a refusal', async (_, [message, ...run]) => {
    const { child, ended } = capped(cap, ...run);
    child.stdout.resume();
    const { status, stderr } = await ended;
    expect([status, stderr.slice(stderr.indexOf('error: ')).slice(0, 2000)]).toEqual([
      expect.toBeOneOf([1, 2]),
      expect.stringMatching(message),
    ]);
    expect(stderr).not.toMatch(/\n\s+at /);
  });
});

const onLinux = test.skipIf(process.platform !== 'linux');

onLinux.each([
  ['ticks without rows', 'TREND SUM(value) PER 1 second', JUMP],
  ['the largest k', 'TOP 100000 BY value', `time,value\n${times(1000, (at) => `${at},${at}\n`)}`],
  ['the largest cube', `${TREND} BY CUBE(${names(10)})`, wide(10)],
  ['the most columns', TREND, wide(16_382)],
  ['the longest row', TREND, `time,value,note\n1,1,${'x'.repeat(15 << 20)}\n`],
])('%s can be had within the same caps', async (_, text, input) => {
  const { child, ended } = capped(SMALL, text, input);
  const [answers, { status, stderr }] = await Promise.all([child.stdout.toArray(), ended]);
  expect([status, answers.length > 0], stderr).toEqual([0, true]);
});

const csvRow = (at) => `${at >> 6},1,A,${at & 63}`;
const trigRow = (at) => element(new Date(864e5 * at).toISOString().slice(0, 10), `<urn:s> <urn:p> "${'x'.repeat(99)}"`);

onLinux.each([
  ['TREND value PER 1 BY id WITHIN 2 EMIT EVERY 1', csvRow, ['--workers', '2']],
  ['TOP 1 BY value PARTITION BY id WITHIN 2 EMIT EVERY 1', csvRow, ['--state', join(folder, 'state')]],
  ['PATTERN SEQ(A a) WITHIN 1', csvRow, []],
  ...(process.env.ALL_LIMITS ? [[sparql('*', '?s ?p ?o'), trigRow, []]] : []),
])('a writer that never stops is held up by a reader that does: %s', async (text, rowAt, args) => {
  let written = 0;
  const input = endlessRows(rowAt === csvRow ? 'time,value,type,id\n' : '', (at) => rowAt((written = at)));
  const { child, ended } = capped({ megabytes: 1024, seconds: 60 }, text, input, args);
  await once(child.stdout, 'readable');
  for (let before; written !== before; await sleep(1000)) before = written;
  expect(child.exitCode ?? child.signalCode).toBeNull();
  const held = written;
  child.stdout.resume();
  await expect.poll(() => written, { timeout: 60_000 }).toBeGreaterThan(held);
  child.kill('SIGKILL');
  await ended;
});
