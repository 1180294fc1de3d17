/** Tables that DuckDB makes up, in every form that an interface takes. */
import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { columnFromArray, dictionary, tableFromColumns, tableToIPC, timestamp, utf8 } from '@uwdata/flechette';
import { temporaryPath } from '../command.ts';
import { duckdb } from '../duckdb.ts';

export const THREADS = 2;
export const peer = await duckdb(THREADS);

/** Each column's SQL, in terms of the row's number `i`. */
export type Shape = { readonly rows: number; readonly columns: Record<string, string>; readonly order?: string };

type Column = Float64Array | { dates: Float64Array } | { codes: Int32Array; values: string[] };

const COPY_OPTIONS = {
  csv: 'FORMAT csv',
  ndjson: 'FORMAT json',
  json: 'FORMAT json, ARRAY true',
  parquet: 'FORMAT parquet',
  'zstd.parquet': 'FORMAT parquet, CODEC zstd',
};
export type TextOrParquet = keyof typeof COPY_OPTIONS;

const ARROW_BATCH_ROWS = 2 ** 16;

function select({ rows, columns, order }: Shape): string {
  const list = Object.entries(columns).map(([name, sql]) => `${sql} AS "${name}"`);
  return `SELECT ${list.join(', ')} FROM range(${rows}) AS rows(i) ${order ? `ORDER BY ${order}` : ''}`;
}

/** `BENCH_INPUTS` names a folder that keeps the files from one run to the next. */
export async function made(recipe: string, extension: string, write: (path: string) => unknown): Promise<string> {
  const [folder, name] = [process.env.BENCH_INPUTS, `${crc32(recipe)}.${extension}`];
  if (folder) mkdirSync(folder, { recursive: true });
  const path = folder ? join(folder, name) : temporaryPath(name);
  if (existsSync(path)) return path;
  await write(`${path}.part`);
  renameSync(`${path}.part`, path);
  return path;
}

export const fileOf = (shape: Shape, format: TextOrParquet): Promise<string> =>
  made(select(shape), format, (path) => peer.run(`COPY (${select(shape)}) TO '${path}' (${COPY_OPTIONS[format]})`));

/** How DuckDB reads such a file. It is told the types, which spares it a look at the file. */
export async function readerOf(shape: Shape, format: TextOrParquet, path: string): Promise<string> {
  if (format.endsWith('parquet')) return `read_parquet('${path}')`;
  const described = (await peer.runAndReadAll(`DESCRIBE ${select(shape)}`)).getRowsJS() as string[][];
  const columns = `columns = {${described.map(([name, type]) => `'${name}': '${type}'`).join(', ')}}`;
  if (format === 'csv') return `read_csv('${path}', header = true, auto_detect = false, ${columns})`;
  return `read_json('${path}', format = '${format === 'json' ? 'array' : 'newline_delimited'}', ${columns})`;
}

/** Remembers only the latest shape, since one may take a gigabyte. */
function latest<T>(make: (shape: Shape) => Promise<T>): (shape: Shape) => Promise<T> {
  let kept: { recipe: string; value: Promise<T> } | undefined;
  return (shape) => {
    if (kept?.recipe !== select(shape)) kept = { recipe: select(shape), value: make(shape) };
    return kept.value;
  };
}

/** The name of DuckDB's own table of the rows. */
export const tableOf = latest(async (shape) => {
  await peer.run(`CREATE OR REPLACE TABLE own AS FROM '${await fileOf(shape, 'parquet')}'`);
  return 'own';
});

async function columnOf(table: string, name: string, length: number): Promise<Column> {
  const [[type]] = (await peer.runAndReadAll(`SELECT typeof("${name}") FROM ${table} LIMIT 1`)).getRowsJS();
  const numbers = async (sql: string): Promise<Float64Array> => {
    const all = new Float64Array(length);
    let at = 0;
    for await (const chunk of await peer.run(`SELECT (${sql})::DOUBLE FROM ${table}`)) {
      all.set(chunk.getColumnValues(0) as number[], at);
      at += chunk.rowCount;
    }
    return all;
  };
  if (type === 'TIMESTAMP') return { dates: await numbers(`epoch_ms("${name}")`) };
  if (type !== 'VARCHAR') return numbers(`"${name}"`);
  await peer.run(`CREATE OR REPLACE TYPE coded AS ENUM (SELECT DISTINCT "${name}" FROM ${table} ORDER BY 1)`);
  const values = (await peer.runAndReadAll('SELECT unnest(enum_range(NULL::coded))')).getColumnsJS()[0] as string[];
  return { codes: new Int32Array(await numbers(`enum_code("${name}"::coded)`)), values };
}

/** In ordinary memory. */
export const columnsOf = latest(async (shape) => {
  const columns: Record<string, Column> = {};
  for (const name in shape.columns) columns[name] = await columnOf(await tableOf(shape), name, shape.rows);
  return columns;
});

function fieldAt(column: Column, row: number): unknown {
  if (column instanceof Float64Array) return column[row];
  return 'dates' in column ? new Date(column.dates[row]) : column.values[column.codes[row]];
}

/** Objects of one layout, as a program's own literals are. */
export async function rowsOf(shape: Shape): Promise<Record<string, unknown>[]> {
  const columns = Object.entries(await columnsOf(shape));
  const model = JSON.parse(JSON.stringify(Object.fromEntries(columns.map(([name]) => [name, null]))));
  return Array.from({ length: shape.rows }, (_, row) => {
    const object = { ...model };
    for (const [name, column] of columns) object[name] = fieldAt(column, row);
    return object;
  });
}

/** Text is in dictionaries, or else plain, as most writers leave it. */
export const arrowOf = (shape: Shape, hasDictionaries: boolean): Promise<string> =>
  made(select(shape), hasDictionaries ? 'coded.arrow' : 'arrow', async (path) => {
    const columns = Object.entries(await columnsOf(shape)).map(([name, column]) => {
      const options = { maxBatchRows: ARROW_BATCH_ROWS };
      if (column instanceof Float64Array) return [name, columnFromArray(column, undefined, options)];
      if ('dates' in column) return [name, columnFromArray(Array.from(column.dates), timestamp(2), options)];
      const texts = Array.from(column.codes, (code) => column.values[code]);
      return [name, columnFromArray(texts, hasDictionaries ? dictionary(utf8()) : utf8(), options)];
    });
    writeFileSync(path, tableToIPC(tableFromColumns(Object.fromEntries(columns)), { format: 'file' }) as Uint8Array);
  });
