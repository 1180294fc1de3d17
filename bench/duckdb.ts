import { DuckDBInstance, type DuckDBConnection } from '@duckdb/node-api';

export async function duckdb(threads: number): Promise<DuckDBConnection> {
  const instance = await DuckDBInstance.create(':memory:', {
    threads: String(threads),
    autoinstall_known_extensions: 'false',
  });
  return instance.connect();
}
