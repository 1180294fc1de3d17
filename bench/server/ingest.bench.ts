/** Rows over HTTP, synced to disk, against the same rows through the library and the command line. */
import { dictionary, tableFromArrays, tableToIPC, uint8, utf8 } from '@uwdata/flechette';
import assert from 'node:assert/strict';
import { closeSync, fdatasyncSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { Cluster } from 'manyworlds';
import { CLI, node, temporaryPath } from '../command.ts';
import { printTable, race, rate, scaled, verdict } from '../measure.ts';
import { collect, drain } from '../trend/running.ts';
import { DIMENSIONS, QUERY, makeColumns, unshared, writeText } from '../trend/workload.ts';
import { serve } from './serving.ts';

const ROWS = scaled(4_000_000);
const BODY_ROWS = Math.ceil(ROWS / 16);
const SENDERS = 2;

const columns = unshared(makeColumns(ROWS));
const arrowOf = (start: number, end: number): Uint8Array => {
  const arrays = Object.entries(columns).map(([name, column]) => [
    name,
    'codes' in column
      ? Array.from(column.codes.subarray(start, end), (code) => column.values[code])
      : column.subarray(start, end),
  ]);
  const types = Object.fromEntries(DIMENSIONS.map((name) => [name, dictionary(utf8(), uint8())]));
  return tableToIPC(tableFromArrays(Object.fromEntries(arrays), { types }), {}) as Uint8Array;
};
const starts = Array.from({ length: Math.ceil(ROWS / BODY_ROWS) }, (_, body) => body * BODY_ROWS);
const arrow = starts.map((start) => arrowOf(start, start + BODY_ROWS));
const arrowFiles = arrow.map((bytes, at) => {
  writeFileSync(temporaryPath(`${at}.arrows`), bytes);
  return temporaryPath(`${at}.arrows`);
});
const csvFile = writeText(columns, temporaryPath('rows.csv'));
const [header, ...lines] = readFileSync(csvFile, 'utf8').trimEnd().split('\n');
const csv = starts.map((start) => Buffer.from(`${header}\n${lines.slice(start, start + BODY_ROWS).join('\n')}\n`));
lines.length = 0;

const [cluster, server] = await Promise.all([Cluster.start(), serve()]);
const slopesOf = (answers: { slope: number | null }[]): number =>
  answers.reduce((sum, { slope }) => sum + Math.abs(slope ?? 0), 0);
const expected = slopesOf(await collect(cluster, QUERY, columns));

/** From making the query to having its answers. */
async function overHttp(bodies: readonly Uint8Array[]): Promise<void> {
  await server.ask('PUT', '/queries/cube', QUERY);
  const unsent = bodies.values();
  const send = async (): Promise<void> => {
    for (const body of unsent) await server.ask('POST', '/streams/input', body);
  };
  await Promise.all(Array.from({ length: SENDERS }, send));
  const slopes = slopesOf(await server.ask('GET', '/queries/cube/current'));
  assert.ok(Math.abs(slopes - expected) < 1e-6 * expected);
  await server.ask('DELETE', '/queries/cube');
}

function toDisk(bodies: readonly Uint8Array[]): void {
  const file = openSync(temporaryPath('synced'), 'w');
  for (const body of bodies) {
    writeFileSync(file, body);
    fdatasyncSync(file);
  }
  closeSync(file);
}

const times = await race({
  'HTTP, Arrow': () => overHttp(arrow),
  'Library, the same Arrow as files': () => drain(cluster, QUERY, arrowFiles),
  'Library, columns in memory': () => drain(cluster, QUERY, columns),
  'Only writing and syncing the Arrow': () => toDisk(arrow),
  'HTTP, CSV': () => overHttp(csv),
  'Command line, CSV file': () =>
    node(CLI, 'run', '-e', QUERY, csvFile, '--output', temporaryPath('ignored'), '--overwrite'),
});
printTable(
  'Ingest',
  ['Way in', 'Throughput'],
  Object.entries(times).map(([name, time]) => [name, rate(ROWS, time)]),
);
const pairs = [
  ['HTTP, Arrow', 'Library, the same Arrow as files'],
  ['HTTP, Arrow', 'Library, columns in memory'],
  ['HTTP, CSV', 'Command line, CSV file'],
] as const;
printTable(
  'Targets',
  ['Of', 'To', 'Ratio', 'Target', ''],
  pairs.map(([own, peer]) => [own, peer, ...verdict(times[peer] / times[own], '≥', 0.5)]),
);
await Promise.all([cluster.close(), server.stop()]);
