/** What checkpoints each second cost, from a file and from a pipe, whose rows also go into the journal. */
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { CLI, temporaryPath } from '../command.ts';
import { figure, printTable, race, rate, scaled, verdict } from '../measure.ts';
import { TICK, makeColumns, writeText } from '../trend/workload.ts';

const ROWS = scaled(20_000_000);
const QUERY = `TREND SUM(value) PER ${TICK} BY ROLLUP(a, b, c, d) WITHIN ${20 * TICK} EMIT EVERY ${10 * TICK} ORDER BY slope DESC LIMIT 10`;
const file = writeText(makeColumns(ROWS), temporaryPath('checkpoints.csv'));
const state = temporaryPath('state');

const results: string[][] = [];
for (const [name, script] of Object.entries({ 'CSV file': '"$@" "$0"', 'CSV pipe': 'cat "$0" | "$@"' })) {
  const run = (...more: string[]): void => {
    rmSync(state, { recursive: true, force: true });
    const command = [process.execPath, CLI, 'run', '-e', QUERY, '--output', temporaryPath('answers'), ...more];
    execFileSync('sh', ['-c', script, file, ...command], { stdio: 'ignore' });
  };
  const { plain, saved } = await race({ plain: () => run(), saved: () => run('--state', state, '--finish') }, 3);
  results.push([name, rate(ROWS, plain), rate(ROWS, saved), ...verdict(100 * (1 - plain / saved), '≤', 10, '%')]);
}
printTable(
  `A sliding TREND of 11,111 cells on ${figure(ROWS)} rows`,
  ['Input', 'Plain', 'With --state', 'Cost', 'Target', ''],
  results,
);
