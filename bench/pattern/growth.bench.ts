/** How time and memory grow on streams that are hard on a matcher's state, through the command line. */
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { CLI, node, peakMegabytes, temporaryPath } from '../command.ts';
import { figure, printTable, race, scaled, verdict } from '../measure.ts';

const STREAMS: readonly (readonly [name: string, pattern: string, keyAt: (time: number) => number])[] = [
  ['Endless As, no B', 'SEQ(A a, B b) WHERE [key] WITHIN 10000', () => 0],
  ['One event a key', 'SEQ(A a, B b) WHERE [key] WITHIN 10000', (time) => time],
  ['`SEQ(A a, A{3} b[], B c)`', 'SEQ(A a, A{3} b[], B c) WITHIN 100000', () => 0],
];
const SIZES = [1_000_000, 4_000_000].map(scaled);

function commandOn(pattern: string, rows: number, keyAt: (time: number) => number): string[] {
  const path = temporaryPath('as.csv');
  writeFileSync(path, `time,type,key\n${Array.from({ length: rows }, (_, at) => `${at},A,${keyAt(at)}\n`).join('')}`);
  return ['run', '-e', `PATTERN ${pattern}`, path, '--workers', '1'];
}

const table = [];
for (const [name, pattern, keyAt] of STREAMS) {
  const results = [];
  for (const rows of SIZES) {
    const command = commandOn(pattern, rows, keyAt);
    const start = performance.now();
    const megabytes = peakMegabytes(...command);
    results.push({ megabytes, time: performance.now() - start });
  }
  const [small, large] = results;
  const cells = results.map(({ time, megabytes }) => `${figure(time)} ms, ${figure(megabytes)} MB`);
  table.push([name, ...cells, ...verdict(large.time / small.time, '≤', SIZES[1] / SIZES[0])]);
}
printTable('Growth', ['', ...SIZES.map((rows) => `${figure(rows)} rows`), 'Time', 'Target', ''], table);

const explosive = commandOn('SEQ(A+ a[], B b) WITHIN 1000 USING SKIP_TILL_ANY_MATCH', 1000, () => 0);
const { time } = await race({ time: () => assert.throws(() => node(CLI, ...explosive), /which is the limit/) });
console.log(`\nA pattern that doubles at every row is stopped after ${figure(time)} ms.`);
