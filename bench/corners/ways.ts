/** Each way in, and what it is set beside. A library call faces a DuckDB that is running, and a command one that has to start. */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { Cluster, type Source } from 'manyworlds';
import { CLI, temporaryPath } from '../command.ts';
import { serve } from '../server/serving.ts';
import type { Answer, Contest, Outcome } from './corner.ts';
import {
  THREADS,
  arrowOf,
  columnsOf,
  fileOf,
  peer,
  readerOf,
  rowsOf,
  tableOf,
  type Shape,
  type TextOrParquet,
} from './inputs.ts';
import type { Question } from './questions.ts';

export type Way = (shape: Shape, question: Question) => Promise<Contest>;

const BODY_BYTES = 8 << 20;

let cluster: Promise<Cluster> | undefined;
let server: ReturnType<typeof serve> | undefined;

export async function closeWays(): Promise<void> {
  await (await cluster)?.close();
  await (await server)?.stop();
  cluster = server = undefined;
}

export async function byLibrary(text: string, source: Source): Promise<Outcome> {
  const query = await (await (cluster ??= Cluster.start({ workers: THREADS }))).query(text);
  void query.consume(source);
  const batches: Answer[][] = [];
  for await (const answers of query.batches()) batches.push(answers);
  return () => batches.flat();
}

export async function byPeer(sql: string): Promise<Outcome> {
  const result = await peer.run(sql);
  return () => result.getRowObjectsJS();
}

export function spawned(args: string[], piped?: string): undefined {
  const command = [process.execPath, ...args];
  const [file, ...rest] = piped ? ['sh', '-c', 'cat "$0" | "$@"', piped, ...command] : command;
  execFileSync(file, rest, { stdio: ['ignore', 'ignore', 'pipe'] });
}

const linesOf = (path: string) => (): Answer[] =>
  readFileSync(path, 'utf8')
    .split('\n')
    .flatMap((line) => (line ? [JSON.parse(line)] : []));

export function byCommand(text: string, path: string, isPiped: boolean, output = temporaryPath('ours.ndjson')) {
  spawned(
    [CLI, 'run', '-e', text, isPiped ? '-' : path, '--output', output, '--overwrite'],
    isPiped ? path : undefined,
  );
  return linesOf(output);
}

export function byPeerProcess(sql: string, piped?: string, output = temporaryPath('theirs.ndjson')) {
  const copy = `COPY (${sql}) TO '${output}' (FORMAT ${output.endsWith('.csv') ? 'csv' : 'json'})`;
  const program = `import { DuckDBInstance } from '${import.meta.resolve('@duckdb/node-api')}';
    await (await (await DuckDBInstance.create(':memory:', { threads: '${THREADS}' })).connect()).run(${JSON.stringify(copy)});`;
  spawned(['--input-type=module', '-e', program], piped);
  return linesOf(output);
}

/** From making the query to having its current answer. The stream never ends, so only a `TREND` has all of its answers then. */
export async function byServer(text: string, stream: string, bodies: readonly Uint8Array[]): Promise<Outcome> {
  const client = await (server ??= serve());
  await client.ask('PUT', '/queries/corner', text);
  for (const body of bodies) {
    const { unreadable, late, error } = (await client.ask('POST', `/streams/${stream}`, body)).queries.corner;
    assert.ok(!unreadable && !late && !error);
  }
  const answers = await client.ask('GET', '/queries/corner/current');
  await client.ask('DELETE', '/queries/corner');
  return text.startsWith('TREND') ? () => answers : undefined;
}

/** The text's lines in bodies, each with the first line. */
export function bodiesOf(text: Buffer): Buffer[] {
  const header = text.subarray(0, text.indexOf('\n') + 1);
  const bodies = [];
  for (let start = header.length, end; start < text.length; start = end) {
    end = text.indexOf('\n', start + BODY_BYTES) + 1 || text.length;
    bodies.push(Buffer.concat([header, text.subarray(start, end)]));
  }
  return bodies;
}

const file =
  (format: TextOrParquet): Way =>
  async (shape, { text, sql }) => {
    const path = await fileOf(shape, format);
    const source = await readerOf(shape, format, path);
    return { ours: () => byLibrary(text, path), theirs: () => byPeer(sql(source)) };
  };

/** DuckDB cannot take these, so it works on its own table, after `read` has only looked at the input. */
const foreign =
  <Input extends Source>(make: (shape: Shape) => Promise<Input>, read: (input: Input) => unknown): Way =>
  async (shape, { text, sql }) => {
    const [input, table] = [await make(shape), await tableOf(shape)];
    return { ours: () => byLibrary(text, input), theirs: () => (read(input), byPeer(sql(table))) };
  };

/** The least that puts rows into columns. */
function transpose(rows: Record<string, unknown>[]): unknown {
  const [time, value, prob, site] = [0, 1, 2, 3].map(() => new Float64Array(rows.length));
  const codes = new Map<unknown, number>();
  for (let at = 0; at < rows.length; at++) {
    const row = rows[at];
    time[at] = Number(row.time);
    value[at] = row.value as number;
    prob[at] = row.prob as number;
    site[at] = codes.get(row.site) ?? codes.set(row.site, codes.size).size - 1;
  }
  return [time, value, prob, site];
}

const command =
  (isPiped: boolean): Way =>
  async (shape, { text, sql }) => {
    const path = await fileOf(shape, 'csv');
    const source = await readerOf(shape, 'csv', isPiped ? '/dev/stdin' : path);
    return {
      ours: () => byCommand(text, path, isPiped),
      theirs: () => byPeerProcess(sql(source), isPiped ? path : undefined),
    };
  };

export const WAYS = {
  rows: foreign(rowsOf, transpose),
  columns: foreign(columnsOf, () => {}),
  CSV: file('csv'),
  NDJSON: file('ndjson'),
  Arrow: foreign((shape) => arrowOf(shape, true), readFileSync),
  Parquet: file('parquet'),
  command: command(false),
  pipe: command(true),
  async HTTP(shape, question) {
    const bodies = bodiesOf(readFileSync(await fileOf(shape, 'csv')));
    return { ...(await file('csv')(shape, question)), ours: () => byServer(question.text, 'input', bodies) };
  },
} satisfies Record<string, Way>;

export const RARER_WAYS = {
  'JSON array': file('json'),
  'Arrow without dictionaries': foreign((shape) => arrowOf(shape, false), readFileSync),
  'Parquet with Zstandard': file('zstd.parquet'),
} satisfies Record<string, Way>;
