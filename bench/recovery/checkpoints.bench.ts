/**
 * What `--state` costs at its default of a checkpoint a second, from a file and from a pipe, whose rows also go into the
 * journal. `BENCH_FAMILY=top` times one family.
 */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { appendFileSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { CLI, temporaryPath } from '../command.ts';
import { figure, median, printTable, race, rate, scaled, verdict } from '../measure.ts';
import { WORKLOADS, type Workload } from './workloads.ts';

const ROWS = 12_000_000;
const PIECE_ROWS = 10_000;
const WAYS = { file: '"$@" "$0"', pipe: 'cat "$0" | "$@"' };
const [input, state] = ['input', 'state'].map(temporaryPath);

function writeInput({ header, linesOf }: Workload, rows: number): void {
  writeFileSync(input, header);
  for (let first = 0; first < rows; first += PIECE_ROWS)
    appendFileSync(input, linesOf(first, Math.min(PIECE_ROWS, rows - first)));
}

const answersIn = (name: string): number => readFileSync(temporaryPath(name), 'utf8').split('\n').length;

/** The last is saved at the end, and is not counted. */
const checkpointsTaken = (): number =>
  Math.max(...readdirSync(state).map((name) => Number(/^checkpoint-(\d+)/.exec(name)?.[1] ?? 0))) - 1;

const results: string[][] = [];
for (const [family, workload] of Object.entries(WORKLOADS)) {
  if (family !== (process.env.BENCH_FAMILY ?? family)) continue;
  const rows = scaled(ROWS / workload.weight);
  writeInput(workload, rows);
  for (const [way, script] of Object.entries(WAYS)) {
    const run = (output: string, ...more: string[]): void => {
      const command = [
        process.execPath,
        CLI,
        'run',
        '-e',
        workload.query,
        '--output',
        temporaryPath(output),
        '--overwrite',
        ...more,
      ];
      execFileSync('sh', ['-c', script, input, ...command], { stdio: 'ignore' });
    };
    const counts: number[] = [];
    const { plain, saved } = await race({
      plain: () => run('plain'),
      saved: () => {
        run('saved', '--state', state, '--finish');
        counts.push(checkpointsTaken());
        rmSync(state, { recursive: true });
      },
    });
    assert.equal(answersIn('saved'), answersIn('plain'));
    const cost = verdict(100 * (1 - plain / saved), '≤', 10, '%');
    results.push([
      family,
      way,
      rate(rows, plain),
      rate(rows, saved),
      `${median(counts)} in ${figure(saved / 1000)} s`,
      ...cost,
    ]);
  }
}
printTable('Checkpoints', ['Family', 'Input', 'Plain', 'With --state', 'Checkpoints', 'Cost', 'Target', ''], results);
