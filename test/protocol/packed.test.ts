import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ownersOf } from '../../operators/shared/keys/key-groups.ts';
import { compareValues, orderByKeys } from '../../operators/shared/keys/key-order.ts';
import { KeyTable } from '../../operators/shared/keys/key-table.ts';
import { scramble } from '../../operators/shared/probability/random.ts';
import { bytesFromTable, tableFromBytes } from '../../protocol/columns/codec.ts';
import { PackedCoded, codedFrom, concat, packedOf } from '../../protocol/columns/columns.ts';
import { dice } from '../worlds.ts';

const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 14 });
const wellFormed = fc.oneof(
  textOf('a', 'b', 'é', '😀', '\uffff', '\0', '\x01', '"'),
  textOf('0', '1', '9', '-', '.', 'e', 'x'),
  fc.constantFrom(null, true, false, 'null', '-9007199254740993', '-9007199254740992', '1e999'),
  fc.integer({ min: -3, max: 11 }),
  fc.double({ noNaN: true }).map((number) => number + 0),
);
const anyValue = fc.oneof(wellFormed, textOf('a', '\ud800'));
const codedOf = (values) => codedFrom(values.length, (row) => values[row]);
const rowsOf = ({ codes, values }) => Array.from(codes, (code) => values[code]);
const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 1, numRuns: 300 });

test('values come back as they were, from a message and from a concatenation', () =>
  holds(fc.array(anyValue), fc.array(anyValue), (first, second) => {
    const column = new PackedCoded(codedOf(first).codes, packedOf(codedOf(first)));
    const { sent } = tableFromBytes(bytesFromTable({ sent: column }));
    expect(rowsOf(sent)).toEqual(first);
    const both = concat([sent, codedOf(second)]);
    expect(both.values).toEqual([...new Set([...first, ...second])]);
    expect(rowsOf(both)).toEqual([...first, ...second]);
  }));

test('a key group is that of the FNV-1a hash of the text, as stored state has it', () =>
  holds(fc.array(anyValue), (values) => {
    const hashOf = (value) =>
      String(value ?? '')
        .split('')
        .reduce((hash, unit) => Math.imul(hash ^ unit.charCodeAt(0), 0x01000193), 0x811c9dc5);
    expect([...ownersOf([codedOf(values)], values.length, 128)]).toEqual(
      values.map((value) => scramble(hashOf(value)) & 127),
    );
  }));

test('a table gives equal keys one id, and gives the keys back', () =>
  holds(fc.array(fc.array(fc.tuple(fc.constantFrom('a', 'b', null), anyValue))), (batches) => {
    const [table, known] = [new KeyTable(2), new Map()];
    for (const rows of batches) {
      const ids = table.idsOf(
        [0, 1].map((at) => codedOf(rows.map((row) => row[at]))),
        rows.length,
      );
      const texts = rows.map((row) => row.map((value) => typeof value + JSON.stringify(String(value))).join());
      expect([...ids]).toEqual(texts.map((text) => known.get(text) ?? known.set(text, known.size).size - 1));
      expect(table.keysOf(ids).map(rowsOf)).toEqual([0, 1].map((at) => rows.map((row) => row[at])));
    }
  }));

function expectOrder(rows, cut) {
  const columnsOf = (part) => [codedOf(part.map(([value]) => value)), Float64Array.from(part, ([, number]) => number)];
  const expected = [...rows.keys()].toSorted(
    (a, b) => compareValues(rows[a][0], rows[b][0]) || rows[a][1] - rows[b][1],
  );
  expect([...orderByKeys([rows.slice(0, cut), rows.slice(cut)].map(columnsOf))]).toEqual(expected);
}

test('normalized keys sort as their values compare', () =>
  holds(fc.array(fc.tuple(wellFormed, fc.constantFrom(-1.5, 0, 2)), { maxLength: 40 }), fc.nat(40), expectOrder));

test('so they do when there are enough for a radix sort', () => {
  const die = dice(1);
  const rows = Array.from({ length: 60_000 }, () => [die.pick(['', 'sensor-', 'é']) + die.below(9000), die.below(3)]);
  expectOrder(rows, 20_000);
});
