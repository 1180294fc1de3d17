/** The same pattern through each way in, and the command line beside DuckDB's reading of the file. */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { Cluster } from 'manyworlds';
import { CLI, node, temporaryPath } from '../command.ts';
import { duckdb } from '../duckdb.ts';
import { figure, printTable, race, rate, scaled, verdict } from '../measure.ts';
import { FIELDS, QUERY, countAnswers, eventsOf, fileOf, rowsOf } from './events.ts';

const ROWS = scaled(2_000_000);
const events = eventsOf(ROWS);
const [file, rows, output] = [fileOf(events), rowsOf(events), temporaryPath('answers.ndjson')];
const [cluster, peer] = await Promise.all([Cluster.start({ workers: 2 }), duckdb(2)]);
const text = `${QUERY} ${FIELDS}`;
const command = (query: string, input: string): string[] => [
  CLI,
  'run',
  '-e',
  query,
  input,
  '--workers',
  '2',
  '--output',
  output,
];

const read = `SELECT count(*), max(time), max(type), max(key), max(value), max(prob) FROM read_csv('${file}')`;
const readInProcess = `import { DuckDBInstance } from '${import.meta.resolve('@duckdb/node-api')}';
  await (await (await DuckDBInstance.create(':memory:', { threads: '2' })).connect()).run(${JSON.stringify(read)});`;
const times = await race({
  'DuckDB reads the file, already started': () => peer.run(read),
  'DuckDB reads the file, as a process': () => node('--input-type=module', '-e', readInProcess),
  'Library, rows': () => countAnswers(cluster, text, rows),
  'Library, file': () => countAnswers(cluster, text, file),
  'Command, file': () => node(...command(text, file)),
  'Command, pipe': () =>
    execFileSync('sh', ['-c', 'cat "$0" | "$@"', file, process.execPath, ...command(text, '-')], { stdio: 'ignore' }),
  'Command, file, whole rows in answers': () => node(...command(QUERY, file)),
});
assert.equal(readFileSync(output, 'utf8').split('\n').length - 1, await countAnswers(cluster, text, events));
await cluster.close();

printTable(
  `${figure(ROWS)} events, 2 threads`,
  ['', 'ms', 'Speed'],
  Object.entries(times).map(([name, time]) => [name, figure(time), rate(ROWS, time)]),
);
printTable(
  'Target',
  ['Time of the command, to that of', 'Measured', 'Target', ''],
  (['DuckDB reads the file, already started', 'DuckDB reads the file, as a process'] as const).map((name) => [
    name,
    ...verdict(times['Command, file'] / times[name], '≤', 2),
  ]),
);
