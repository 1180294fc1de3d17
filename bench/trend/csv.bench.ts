/**
 * TREND from a CSV file beside DuckDB, on the same threads and with the same answers. Our time includes starting Node and
 * writing the answers. DuckDB is already running, and is told the columns' types.
 */
import { readFileSync, rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import type { TrendAnswer } from 'manyworlds';
import { CLI, node, temporaryPath } from '../command.ts';
import { duckdb } from '../duckdb.ts';
import { figure, printTable, race, rate, scaled, verdict } from '../measure.ts';
import { assertAgreement } from './agreement.ts';
import { SETUP, independentTicks, readCsv, wholeSql } from './sql.ts';
import { QUERY, TICK, makeColumns, writeText } from './workload.ts';

const ROWS = scaled(10_000_000);
const threads = availableParallelism();
const peer = await duckdb(threads);
await peer.run(SETUP);
const results: string[][] = [];

async function measure(name: string, file: string, text = QUERY, source = readCsv(file)): Promise<void> {
  const output = temporaryPath('answers.ndjson');
  const sql = wholeSql(independentTicks(source));
  const { ours, theirs } = await race({
    ours: () => node(CLI, 'run', '-e', text, file, '--workers', String(threads), '--output', output),
    theirs: () => peer.run(sql),
  });
  const answers = readFileSync(output, 'utf8').trimEnd().split('\n');
  const inSeconds = (key: string, value: unknown): unknown =>
    key === 'to' && typeof value === 'string' ? Date.parse(value) / 1000 : value;
  assertAgreement(
    answers.map((line) => JSON.parse(line, inSeconds) as TrendAnswer),
    (await peer.runAndReadAll(sql)).getRowObjectsJS(),
  );
  results.push([name, rate(ROWS, ours), rate(ROWS, theirs), ...verdict(theirs / ours, '≥', 2)]);
}

const plain = writeText(makeColumns(ROWS), temporaryPath('plain.csv'));
await measure('Plain', plain);

const respelled = temporaryPath('respelled.csv');
async function respell(columns: string, options: string): Promise<string> {
  await peer.run('SET preserve_insertion_order = true');
  await peer.run(`COPY (SELECT ${columns} FROM ${readCsv(plain)}) TO '${respelled}' (${options})`);
  await peer.run('SET preserve_insertion_order = false');
  return respelled;
}

await measure('Lines that end in CRLF', await respell('*', String.raw`NEW_LINE '\r\n'`));
await measure('Text in quotes', await respell('*', 'FORCE_QUOTE (a, b, c, d)'));
await measure(
  'ISO dates for times',
  await respell('* REPLACE (make_timestamp(time * 1000000::BIGINT) AS time)', `TIMESTAMPFORMAT '%Y-%m-%dT%H:%M:%SZ'`),
  QUERY.replace(`PER ${TICK}`, `PER ${TICK} seconds`),
  `(SELECT * REPLACE (epoch(time)::INTEGER AS time) FROM ${readCsv(respelled, { time: 'TIMESTAMP' })})`,
);
rmSync(respelled);

printTable(
  `TREND from a CSV file, through the command line: ${figure(ROWS)} rows, ${threads} threads`,
  ['File', 'manyworlds', 'DuckDB', 'Ratio', 'Target', ''],
  results,
);
peer.closeSync();
