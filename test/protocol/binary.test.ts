import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { DuckDBInstance } from '@duckdb/node-api';
import {
  CompressionType,
  dateDay,
  dictionary,
  int64,
  setCompressionCodec,
  tableFromArrays,
  tableToIPC,
  timestamp,
  utf8,
} from '@uwdata/flechette';
import { compressFrameSync, decompressFrameSync } from 'lz4-napi';
import { expect, test } from 'vitest';
import { wholeInput } from '../../coordinator/checkpoint/replay.ts';
import { openSource } from '../../coordinator/connectors/source.ts';
import { DataError } from '../../coordinator/index.ts';
import { answersOf, expectClose, fileWith } from '../harness.ts';
import { dice } from '../worlds.ts';

const LENGTH = 5000;
const rows = Array.from({ length: LENGTH }, (_, at) => ({
  time: new Date(Date.UTC(2024, 0, 1) + at * 60_000),
  site: at % 7 === 0 ? null : `s${at % 3}`,
  id: at % 2,
  reading: { value: at % 11 === 0 ? null : at / 4 },
}));
const QUERY = 'TREND reading.value PER 1 hour BY site, id WITHIN 1 day EMIT EVERY 1 day';
const expected = await answersOf(QUERY, rows);

function arrow(options, time = timestamp(1, 'UTC')) {
  const columns = Object.fromEntries(Object.keys(rows[0]).map((name) => [name, rows.map((row) => row[name])]));
  const table = tableFromArrays(columns, { types: { time, site: dictionary(utf8()), id: int64() }, maxBatchRows: 700 });
  setCompressionCodec(CompressionType.LZ4_FRAME, {
    encode: (bytes) => compressFrameSync(Buffer.from(bytes)),
    decode: (bytes) => decompressFrameSync(Buffer.from(bytes)),
  });
  return tableToIPC(table, options);
}

async function parquet(codec) {
  const path = fileWith('', 'parquet');
  const peer = await (await DuckDBInstance.create()).connect();
  await peer.run(`COPY (SELECT make_timestamp(1704067200000000 + range * 60000000) AS time, CASE WHEN range % 7 > 0 THEN 's' || range % 3 END AS site,
    range % 2 AS id, {value: CASE WHEN range % 11 > 0 THEN range / 4 END} AS reading, 'x' AS unused FROM range(${LENGTH})) TO '${path}' (CODEC ${codec}, ROW_GROUP_SIZE 2048)`);
  peer.closeSync();
  return path;
}

test.each(
  Object.entries({
    'an Arrow file': () => fileWith(arrow({ format: 'file' }), 'arrow'),
    'an Arrow file with LZ4': () => fileWith(arrow({ format: 'file', codec: CompressionType.LZ4_FRAME }), 'feather'),
    'Arrow bytes': () => arrow({ format: 'stream' }),
    'an Arrow stream, in pieces': () => {
      const bytes = arrow({ format: 'stream' });
      return Readable.from(
        Array.from({ length: bytes.length / 999 + 1 }, (_, at) => bytes.subarray(999 * at, 999 * at + 999)),
      );
    },
    'Parquet with Snappy': () => parquet('snappy'),
    'Parquet with Zstandard': () => parquet('zstd'),
    'Parquet with gzip': () => parquet('gzip'),
    'Parquet with Brotli': () => parquet('brotli'),
    'a JSON array': () =>
      fileWith(
        JSON.stringify(
          rows.map((row) => ({ ...row, note: '],\\"\n{' })),
          null,
          2,
        ),
        'json',
      ),
  }),
)('%s gives the answers of its rows', async (_, source) => {
  expect(expected.length).toBeGreaterThan(20);
  expectClose(await answersOf(QUERY, await source(), { workers: 2 }), expected);
});

test('times without a zone are in the time zone of the query', async () => {
  const from = async (source) => (await answersOf('TREND id PER 1 day', source, { timezone: 'Asia/Tokyo' }))[0].from;
  expect(await from(arrow({ format: 'stream' }))).toBe('2024-01-01T09:00:00+09:00');
  for (const source of [
    arrow({ format: 'stream' }, timestamp()),
    arrow({ format: 'stream' }, dateDay()),
    await parquet('snappy'),
  ]) {
    expect(await from(source)).toBe('2024-01-01T00:00:00+09:00');
  }
});

test('rows and Arrow have the checksums that state folders hold', async () => {
  const objects = [0, 1, 2].map((at) => ({
    time: new Date(1000 * at),
    site: ['a', null, 'b'][at],
    n: [1n, 2n, 1n][at],
    x: [0.5, null, 2][at],
  }));
  for (const [source, expected] of [
    [objects, 3328382321],
    [new URL('writers/polars.arrow', import.meta.url), 1605890027],
  ]) {
    const context = {
      options: { state: 'folder' },
      statement: {},
      wants: () => true,
      stopReading: new AbortController().signal,
    };
    const checksums = [];
    for await (const { checksum } of wholeInput([(await openSource(source, context)).deliver], true).play(0))
      checksums.push(checksum);
    expect(checksums).toEqual([expected]);
  }
});

test('a file that is cut short is refused', async () => {
  const die = dice(1);
  for (const bytes of [
    arrow({ format: 'stream' }),
    readFileSync(await parquet('snappy')),
    Buffer.from(JSON.stringify(rows)),
  ]) {
    const cut = fileWith(bytes.subarray(0, 101 + 8 * die.below(bytes.length / 16)), 'cut');
    await expect(answersOf(QUERY, cut)).rejects.toBeInstanceOf(DataError);
  }
});
