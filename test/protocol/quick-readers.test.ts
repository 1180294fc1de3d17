/** The readers that go straight from bytes to columns, against the libraries that make every value. */
import { DuckDBInstance } from '@duckdb/node-api';
import * as arrow from '@uwdata/flechette';
import { parquetSchema } from 'hyparquet';
import { expect, test } from 'vitest';
import { deliverParquet } from '../../coordinator/connectors/parquet.ts';
import { SharedFile } from '../../coordinator/connectors/shared-file.ts';
import { valuesOf } from '../../protocol/formats/arrow/values.ts';
import { openInput } from '../../protocol/formats/input.ts';
import { Stencil } from '../../protocol/formats/json/stencil.ts';
import { parsedJson } from '../../protocol/formats/json/values.ts';
import { ColumnRows } from '../../protocol/formats/memory/columnar.ts';
import { columnOf, columnsOf, isRowObject } from '../../protocol/formats/memory/objects.ts';
import { columnsFromFields, inputFromColumns } from '../../protocol/formats/memory/packed.ts';
import { columnsByValue, metadataFrom } from '../../protocol/formats/parquet/unpack.ts';
import { unpacked } from '../../protocol/formats/unpacking.ts';
import { readingFrom } from '../../protocol/formats/values/values.ts';
import { fileWith } from '../harness.ts';
import { dice } from '../worlds.ts';

const { zone } = readingFrom({ timezone: 'Asia/Tokyo' });

/** A column read in each way, with the faults. */
function readingsOf(rows, name) {
  const faults = [];
  const reading = readingFrom({ timezone: zone.name }, ({ row, problem }) => faults.push([row, problem]));
  const [numbers, dates] = [rows.numbers(name, reading), rows.dates(name, reading)];
  const { codes, values } = rows.values(name, reading);
  return JSON.stringify([[...numbers], [...dates], Array.from(codes, (code) => values[code]), faults]);
}

const VALUES = [
  ['0', '-0', '12', '-1.5', '1e3', '2.5E-7', '0.1234567890123456789', '123456789012345678', 'null', 'NaN'],
  ['"2024-03-01"', '"2024-03-01T10:00:00.25Z"', '"2024-03-01 10:00+02:00"', 'null'],
  [
    '""',
    '"a"',
    '"\\u0061"',
    '"été"',
    '"say \\"}\\" \\\\"',
    '"NaN"',
    '"1,5"',
    '"a longer text than a word"',
    '"3 Mar 2024"',
  ],
  ['true', 'false', '[]', '{}', '{ }', '[1, [2,"]"], {"a" : {"b":NaN}}]'],
];
const NAMES = ['a', 'b', 'A', 'é', 'a.b', 'x\\"y', '__proto__'];

function objectText(die, kinds, depth = 0) {
  const space = die.pick(['', '', '', ' ']);
  const fields = Object.entries(kinds)
    .filter(() => die.below(6) > 0)
    .map(([name, kind]) => {
      const isNested = kind >= 5 && depth < 2 && die.below(8) > 0;
      const text = isNested
        ? objectText(die, { b: 0, c: kind - 3 }, depth + 1)
        : die.pick(VALUES[kind] ?? VALUES.flat());
      return `"${name}":${space}${text}`;
    });
  return `{${fields.join(`,${space}`)}}`;
}

test('a stencil reads what JSON.parse does, and passes no line that it refuses', () => {
  let stencilled = 0;
  for (let seed = 1; seed <= 600; seed++) {
    const die = dice(seed);
    const kinds = Object.fromEntries([0, 1, 2].map(() => [die.pick(NAMES), die.pick([0, 0, 1, 2, 3, 4, 5, 8])]));
    const lines = Array.from(
      { length: 40 },
      () => (die.below(20) ? objectText(die, kinds) : '') + die.pick(['', '', '\r']),
    );
    if (seed % 2 === 0) {
      const at = die.below(lines[39].length + 1);
      lines[39] =
        lines[39].slice(0, at) + die.pick(['', ...'",:{}[]\\0.e-\t'.split('')]) + lines[39].slice(at + die.below(2));
    }
    const bytes = Buffer.from(`${lines.join('\n')}\n`);
    const objects = lines.filter((line) => line.trim()).map(parsedJson);
    if (!Stencil.of(bytes)) continue;
    stencilled++;
    expect(objects.every(isRowObject), `seed ${seed}`).toBe(true);
    const names = columnsOf(objects);
    const [ours, theirs] = [
      openInput({
        format: 'ndjson',
        bytes,
        wanted:
          seed % 3 === 0
            ? names.filter((name) => name !== 'é' || names.includes('é.b')).map((name) => [name, 'text'])
            : undefined,
      }),
      new ColumnRows(objects.length, names, (name) => columnOf(objects, name, names)),
    ];
    expect([ours.length, ours.lines, ours.columns], `seed ${seed}`).toEqual([objects.length, 40, names]);
    for (const name of [...names, 'a', 'absent'])
      expect(readingsOf(ours, name), `seed ${seed}, ${name}`).toBe(readingsOf(theirs, name));
  }
  expect(stencilled).toBeGreaterThan(300);
});

test('the loop for lines that are alike reads what JSON.parse does, and finds a line that is broken', () => {
  const odd = ['01', '1.', '.5', '-', '1e', '+1', '"a', '"a\tb"', '"\\x"', 'nul', '{"b":1}', '1,"z":2'];
  for (let seed = 1; seed <= 300; seed++) {
    const die = dice(seed);
    const [space, ending] = [die.pick(['', ' ']), die.pick(['', '\r'])];
    const kinds = [0, 1, 2, 3].map(() => die.below(5));
    const lines = Array.from({ length: 400 }, (_, row) => {
      const values = kinds.map((kind) => die.pick(VALUES[kind] ?? VALUES.flat()));
      if (row === 399 && seed % 2 === 0) values[die.below(4)] = die.pick(odd);
      return `{"a":${space}${values[0]},${space}"é":${values[1]},"p":{"q":${values[2]},"r":${values[3]}}}${ending}`;
    });
    const objects = lines.map(parsedJson);
    const names = columnsOf(objects.filter(Boolean));
    const wanted = names.slice(die.below(2)).map((name) => [name, die.pick(['text', 'number', 'date'])]);
    const bytes = Buffer.from(`${lines.join('\n')}\n`);
    const ours = openInput({ format: 'ndjson', bytes, wanted, zone: { timezone: zone.name } });
    expect(
      ours.faults.map(({ row }) => row),
      `seed ${seed}`,
    ).toEqual(objects[399] ? [] : [399]);
    const theirs = new ColumnRows(400, names, (name) =>
      columnOf(
        objects.map((object) => object ?? {}),
        name,
        names,
      ),
    );
    expect(ours.columns).toEqual(names);
    for (const [name] of wanted) expect(readingsOf(ours, name), `seed ${seed}, ${name}`).toBe(readingsOf(theirs, name));
  }
});

/** `byValue` are the same columns from the readers of any type, to which a date is text. */
async function expectSameColumns(input, byValue) {
  const [quick, sample] = await Promise.all(
    ['whole', 'sample'].map(async (manner) => openInput(await unpacked(input, zone, manner))),
  );
  const slow = openInput(inputFromColumns(quick.length, byValue.flat()));
  const reading = readingFrom({ timezone: zone.name });
  expect([quick.columns, sample.columns]).toEqual([slow.columns, slow.columns]);
  for (const name of slow.columns) {
    if (quick.dateTypeOf(name)) expect(quick.dates(name, reading), name).toEqual(slow.dates(name, reading));
    else expect(readingsOf(quick, name), name).toBe(readingsOf(slow, name));
  }
  const rowAt = (rows, row) =>
    rows.row(row, {
      reading,
      kinds: new Map(slow.columns.flatMap((name) => (quick.dateTypeOf(name) ? [[name, 'date']] : []))),
    });
  for (let row = 0; row < sample.length; row++) expect(rowAt(sample, row)).toEqual(rowAt(slow, row));
}

test.each(['v1', 'v2'])('pages of Parquet %s give the columns that its values do', async (version) => {
  const kinds = [
    ...['TINYINT', 'UTINYINT', 'INTEGER', 'UINTEGER', 'BIGINT', 'UBIGINT', 'BOOLEAN'].map(
      (type) => `(n % 99)::${type}`,
    ),
    ...['FLOAT', 'DOUBLE', 'DECIMAL(8, 3)', 'DECIMAL(16, 3)', 'DECIMAL(30, 3)'].map((type) => `(n / 7 - 9)::${type}`),
    ...['TIMESTAMP', 'TIMESTAMP_MS', 'TIMESTAMP_NS', 'DATE'].map(
      (type) => `make_timestamp((n - 9) * 987654321987)::${type}`,
    ),
    '(n - 9) * 98765432198',
    'n + 9007199254740000',
    `'é' || n`,
    `repeat('a', n % 3)`,
    '7',
    '[n]',
    '{a: n}',
  ];
  const forms = [
    'range',
    'hash(range) % 11',
    'if(hash(range) % 3 = 0 OR range < 150, NULL, range)',
    'nullif(range % 3, 1)',
    'NULL',
  ];
  const peer = await (await DuckDBInstance.create()).connect();
  for (const form of forms) {
    const path = fileWith('', 'parquet');
    await peer.run(`COPY (SELECT ${kinds.map((sql, at) => `${sql} AS c${at}`).join()} FROM (SELECT (${form})::BIGINT AS n FROM range(1200)))
      TO '${path}' (PARQUET_VERSION ${version})`);
    const deliveries = [];
    const file = await SharedFile.open(path, new AbortController().signal);
    for await (const { parcel } of deliverParquet(file, { options: {}, wants: () => true }))
      deliveries.push(parcel.table);
    file.close();
    const input = deliveries.at(-1);
    const metadata = metadataFrom(input.metadata);
    const byValue = parquetSchema(metadata).children.map((column) =>
      columnsByValue(column, metadata, input.stretches, zone),
    );
    await expectSameColumns(input, byValue);
  }
  peer.closeSync();
});

test('buffers of Arrow give the columns that its values do', async () => {
  const kinds = [
    ...[arrow.int8(), arrow.uint32(), arrow.float16(), arrow.float32(), arrow.float64()].map((type) => [
      type,
      (n) => n / 8,
    ]),
    ...[arrow.int64(), arrow.uint64()].map((type) => [type, (n) => BigInt(n) * 98765432198n]),
    [arrow.int64(), (n) => BigInt(n) + 9007199254740900n],
    ...[0, 1, 2, 3].map((unit) => [
      arrow.timestamp(unit, unit % 2 ? 'UTC' : undefined),
      (n) => 1.7e12 + n * 1000.25 * +(unit > 1),
    ]),
    ...[arrow.utf8(), arrow.largeUtf8(), arrow.dictionary(arrow.utf8())].map((type) => [
      type,
      (n) => 'é'.repeat(n % 5),
    ]),
  ];
  for (const isNull of [() => false, (row) => row % 3 === 1, () => true]) {
    const columns = kinds.map(([type, valueOf], at) => [
      `c${at}`,
      arrow.columnFromArray(
        Array.from({ length: 300 }, (_, row) => (isNull(row) ? null : valueOf(row))),
        type,
      ),
    ]);
    const bytes = arrow.tableToIPC(arrow.tableFromColumns(Object.fromEntries(columns)), { format: 'stream' });
    const table = arrow.tableFromIPC(bytes, { useBigInt: true, useBigIntTimestamp: true });
    const byValue = table.schema.fields.map((field, at) =>
      columnsFromFields(field.name, valuesOf(field, table.getChildAt(at).data[0], zone)),
    );
    await expectSameColumns({ format: 'arrow', source: 'test', preamble: [], bytes }, byValue);
  }
});
