/** DuckDB, as the reference for SQL's functions and as a writer of files. */
import { DuckDBInstance } from '@duckdb/node-api';
import { afterAll } from 'vitest';

const connection = await (await DuckDBInstance.create()).connect();
afterAll(() => connection.closeSync());

const rowsIn = (result) => result.getRowsJS();

/** The rows of the last statement, as arrays of JavaScript's values. */
export async function duckdb(sql, timezone = 'UTC') {
  await connection.run(`SET TimeZone = '${timezone}'`);
  return rowsIn(await connection.runAndReadAll(sql));
}
