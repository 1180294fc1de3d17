import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { WRITERS } from '../../protocol/formats/output/formats.ts';
import { dice } from '../worlds.ts';

const written = (writer, answers) => Buffer.from(writer.write(answers)).toString();
const decimal = fc
  .tuple(fc.maxSafeInteger(), fc.nat(16), fc.nat(9))
  .map(([n, cut, places]) => Math.trunc(n / 10 ** cut) / 10 ** places);

test('NDJSON is what JSON.stringify gives', () => {
  const field = fc.oneof(decimal, fc.double(), fc.string({ unit: 'binary' }), fc.jsonValue(), fc.constant(undefined));
  const writer = WRITERS.ndjson({});
  fc.assert(
    fc.property(fc.array(fc.dictionary(fc.string(), field)), (answers) => {
      expect(written(writer, answers)).toBe(answers.map((answer) => `${JSON.stringify(answer)}\n`).join(''));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('numbers of any size are spelled as String spells them', () => {
  const die = dice(1);
  const digits = (count) =>
    Array.from({ length: count }, () => die.pick([die.below(10), die.below(10), 0, 9])).join('');
  const numbers = Array.from({ length: 200_000 }, () =>
    Number(`${die.pick(['', '-'])}0.${digits(1 + die.below(19))}e${die.below(54) - 32}`),
  );
  for (let power = -100; power < 70; power++)
    numbers.push(2 ** power, 10 ** (power >> 2) * (1 - 2 ** -53), 1.5 * 2 ** power);
  const lines = written(WRITERS.ndjson({}), numbers).split('\n');
  expect(numbers.filter((number, at) => lines[at] !== String(number))).toEqual([]);
});

test('CSV reads back as its fields', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'é', ' ', '"', ',', ';', '\n', '*', '1') });
  fc.assert(
    fc.property(fc.array(fc.record({ n: decimal, row: fc.record({ text }) }), { minLength: 1 }), (answers) => {
      expect(parse(written(WRITERS.csv({}), answers))).toEqual([
        ['n', 'row.text'],
        ...answers.map(({ n, row }) => [String(n), row.text]),
      ]);
    }),
    { seed: 1 },
  );
});

test('CSV spreads lists, marks what is rolled up, disarms formulas, and keeps to its header', () => {
  const writer = WRITERS.csv({ groups: { cell: ['a', 'b'] }, spread: 'top' });
  const answers = [
    { cell: { a: '*' }, top: [{ x: '=1' }, { y: '-5' }] },
    { cell: { a: ' p', b: null }, top: [] },
  ];
  expect(written(writer, answers)).toBe(`a,b,rank,x,y\n"*",*,1,'=1,\n"*",*,2,,-5\n" p",,,,\n`);
  expect(() => writer.write([{ z: 1 }])).toThrow('a field z that the CSV header lacks');
});
