/** The command line on a CSV file and on a pipe, against DuckDB only reading the file. Both have two threads. */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { CLI, node, temporaryPath } from '../command.ts';
import { duckdb } from '../duckdb.ts';
import { figure, printTable, race, scaled, verdict } from '../measure.ts';
import { slidingQuery } from './streams.ts';

const database = await duckdb(2);
const table = [];
for (const rows of [scaled(1e4), scaled(1e6), scaled(1e7)]) {
  const path = temporaryPath(`top-${rows}.csv`);
  await database.run(`COPY (
    SELECT i AS time, 'berg' || hash(i, 1) % 5000 AS name, (hash(i, 2) % 1000000000) / 1000 AS score,
      [0.8, 0.7, 0.6, 0.5, 0.3][(1 + hash(i, 3) % 5)::INT] AS prob
    FROM range(${rows}) AS rows(i)) TO '${path}'`);
  const columns = `{ time: 'BIGINT', name: 'VARCHAR', score: 'DOUBLE', prob: 'DOUBLE' }`;
  const read = `read_csv('${path}', header = true, auto_detect = false, columns = ${columns})`;
  const command = (text: string, input: string): string[] => [CLI, 'run', '-e', text, input, '--workers', '2'];

  // With certain rows the question is one that DuckDB can answer too.
  const certain = JSON.parse(node(...command('FROM input (PROBABILITY 1) TOP 20 BY score RETURN time', path)));
  const best = await database.runAndReadAll(`SELECT time::DOUBLE FROM ${read} ORDER BY score DESC, time DESC LIMIT 20`);
  assert.deepEqual(
    certain.top.map(({ row }: { row: { time: number } }) => row.time),
    best.getRows().flat(),
  );

  const output = ['--output', temporaryPath('top.ndjson')];
  const piped = ['-c', 'cat "$0" | "$@"', path, process.execPath, ...command(slidingQuery(), '-'), ...output];
  const times = await race({
    duckdb: () => database.run(`SELECT max(COLUMNS(*)) FROM ${read}`),
    file: () => node(...command(slidingQuery(), path), ...output),
    pipe: () => execFileSync('sh', piped, { stdio: 'ignore' }),
    end: () => node(...command('TOP 20 BY score', path), ...output),
  });
  table.push([
    figure(rows),
    `${figure(statSync(path).size / 1e6)} MB`,
    ...[times.duckdb, times.file, times.pipe, times.end].map((time) => `${figure(time)} ms`),
    ...verdict(times.file / times.duckdb, '≤', 1),
  ]);
}
printTable(
  slidingQuery(),
  ['Rows', 'Size', 'DuckDB reads', 'File', 'Pipe', 'File, one answer', 'File to DuckDB', 'Target', ''],
  table,
);
