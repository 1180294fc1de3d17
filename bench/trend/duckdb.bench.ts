/** TREND on columns in memory, beside DuckDB, on the same threads and with the same answers. */
import { availableParallelism } from 'node:os';
import { Cluster } from 'manyworlds';
import { temporaryPath } from '../command.ts';
import { duckdb } from '../duckdb.ts';
import { figure, printTable, race, rate, scaled, verdict } from '../measure.ts';
import { assertAgreement } from './agreement.ts';
import { collect, drain } from './running.ts';
import { SETUP, alternativeTicks, independentTicks, readCsv, slidingSql, wholeSql } from './sql.ts';
import { ALTERNATIVES, QUERY, TICK, makeColumns, unshared, writeText, type Workload } from './workload.ts';

const ROWS = scaled(10_000_000);
const WINDOW_TICKS = 20;
const threads = availableParallelism();
const cluster = await Cluster.start({ workers: threads });
const peer = await duckdb(threads);
await peer.run(SETUP);
const results: string[][] = [];
const peerRows = async (sql: string) => (await peer.runAndReadAll(sql)).getRowObjectsJS();

function record(name: string, ours: number, theirs: number, target?: number): void {
  results.push([
    name,
    rate(ROWS, ours),
    rate(ROWS, theirs),
    ...(target ? verdict(theirs / ours, '≥', target) : [`${figure(theirs / ours)}×`]),
  ]);
}

/** DuckDB reads its own table, and its result stays in its own columns. Ours are made into objects. */
async function inMemory(name: string, text: string, columns: Workload, sql: string, target: number): Promise<void> {
  assertAgreement(await collect(cluster, text, columns), await peerRows(sql));
  const copies = unshared(columns);
  const times = await race({
    copied: () => drain(cluster, text, copies),
    shared: () => drain(cluster, text, columns),
    peer: () => peer.run(sql),
  });
  record(`${name}, shared memory`, times.shared, times.peer, target);
  record(`${name}, ordinary arrays`, times.copied, times.peer, target);
}

const independent = makeColumns(ROWS);
const file = writeText(independent, temporaryPath('independent.csv'));
await peer.run(`CREATE TABLE independent AS FROM ${readCsv(file)}`);
await inMemory('Independent rows', QUERY, independent, wholeSql(independentTicks('independent')), 2);

const alternatives = makeColumns(ROWS, ALTERNATIVES);
await peer.run(
  `CREATE TABLE alternatives AS FROM ${readCsv(writeText(alternatives, temporaryPath('alternatives.csv')), { object: 'INTEGER' })}`,
);
await inMemory(
  `${ALTERNATIVES} alternatives`,
  `FROM input (ALTERNATIVES BY object) ${QUERY}`,
  alternatives,
  wholeSql(alternativeTicks('alternatives')),
  6,
);

const sliding = `${QUERY} WITHIN ${WINDOW_TICKS * TICK} EMIT EVERY ${TICK}`;
await inMemory('Sliding window', sliding, independent, slidingSql(independentTicks('independent'), WINDOW_TICKS), 10);

printTable(
  `TREND against DuckDB: ${figure(ROWS)} rows, ${threads} threads`,
  ['Input', 'manyworlds', 'DuckDB', 'Ratio', 'Target', ''],
  results,
);
await cluster.close();
peer.closeSync();
