import { expect, test } from 'vitest';
import { NUMBER_ARRAYS } from '../../protocol/columns/arrays.ts';
import { bytesFromTable, tableFromBytes } from '../../protocol/columns/codec.ts';
import { codedFrom } from '../../protocol/columns/columns.ts';
import { Records } from '../../protocol/columns/records.ts';
import { openInput } from '../../protocol/formats/input.ts';

test('a table comes back as it was, with its columns where they lie', () => {
  const table = {
    columns: NUMBER_ARRAYS.map((type, at) => type.from({ length: at }, (_, row) => row + 1)),
    coded: { codes: Uint8Array.of(1, 0, 2), values: ['a\ud800', 7, null, true] },
    numbers: [NaN, -Infinity, 0, 0.1],
    nested: [{ text: '', flag: false, nothing: null }, []],
  };
  const bytes = bytesFromTable(table);
  const decoded = tableFromBytes(bytes);
  expect(decoded).toEqual(table);
  expect(decoded.columns[7].buffer).toBe(bytes.buffer);
  expect(tableFromBytes(Buffer.concat([Buffer.alloc(3), bytes]).subarray(3))).toEqual(table);
});

test('records of any formats travel without the rows that were not taken', () => {
  const csv = {
    format: 'csv',
    dialect: { separator: 44, newline: 10, columns: ['a', 'b'] },
    bytes: new Uint8Array(Buffer.from('1,"x\ny"\nsecret,2\n3,z\n')),
  };
  const ndjson = { format: 'ndjson', bytes: new Uint8Array(Buffer.from('{"a":"secret"}\n{"a":4,"b":{"c":5}}\n')) };
  const columns = {
    format: 'columns',
    length: 2,
    names: ['a'],
    columns: [{ codes: Uint8Array.of(1, 0), values: ['secret', 'six'] }],
  };
  const all = Records.concat([csv, ndjson, columns].map((input) => Records.of(input, openInput(input))));
  const bytes = bytesFromTable({ records: all.take(Int32Array.of(5, 2, 4, 0)) });
  const { records } = tableFromBytes(bytes);
  expect([0, 1, 2, 3].map((row) => records.row(row))).toEqual([
    { a: 'six' },
    { a: '3', b: 'z' },
    { a: 4, 'b.c': 5 },
    { a: '1', b: 'x\ny' },
  ]);
  expect(Buffer.from(bytes).includes('secret')).toBe(false);
});

test('a dictionary of many values gives each one code, in the order of arrival', () => {
  const values = Array.from(
    { length: 90_000 },
    (_, at) => [`k${at % 20_011}`, at % 7001, String(at % 7001), null, ''][at % 5],
  );
  const coded = codedFrom(values.length, (row) => values[row]);
  expect(coded.values).toEqual([...new Set(values)]);
  expect(values.every((value, row) => coded.values[coded.codes[row]] === value)).toBe(true);
});

test.each([[''], [','], ['"'], ['é]'], ['longer than a short one'], [null], [1]])(
  'a long list of texts with %j comes back',
  (odd) => {
    const texts = Array.from({ length: 2000 }, (_, at) => `t${at}`);
    for (const values of [
      [odd, ...texts],
      [...texts, odd, 'z'],
      [...texts, odd],
    ])
      expect(tableFromBytes(bytesFromTable({ values }))).toEqual({ values });
  },
);
