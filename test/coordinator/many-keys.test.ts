/** With nearly a key for each row, rows are sorted into bins by key group. Answers are checked against plain loops. */
import { describe, expect, test } from 'vitest';
import { answersOf, cli, csvFrom, expectClose, fileWith } from '../harness.ts';
import { dice } from '../worlds.ts';

const TICKS = 10;
const die = dice(1);

/** The keys are few at first, so some of the state is there before the bins. Scores often tie. */
const rowsWith = (length, keys) =>
  Array.from({ length }, (_, row) => ({
    time: Math.floor((TICKS * row) / length),
    device: `d${die.below(row < 3000 ? 40 : keys)}`,
    kind: die.pick(['a', 'b']),
    value: die.below(20),
    prob: die.pick([0.25, 0.5, 1]),
    row,
  }));

function byDevice(rows) {
  const groups = new Map();
  for (const row of rows) (groups.get(row.device) ?? groups.set(row.device, []).get(row.device)).push(row);
  return [...groups].toSorted(([a], [b]) => (a < b ? -1 : 1));
}

const sum = (rows, of) => rows.reduce((total, row) => total + of(row), 0);
const weight = ({ time }) => (12 * (time - (TICKS - 1) / 2)) / (TICKS ** 3 - TICKS);

const QUERIES = {
  'TREND SUM(value) PER 1 BY device RETURN device, slope, slope_sd': ([device, rows]) => ({
    device,
    slope: sum(rows, (row) => weight(row) * row.value * row.prob),
    slope_sd: Math.sqrt(sum(rows, (row) => (weight(row) * row.value) ** 2 * row.prob * (1 - row.prob))),
  }),
  'FROM input (PROBABILITY 1) TOP 2 BY value PARTITION BY device RETURN row + 0 AS row, UPPER(kind) AS kind, prob': ([
    device,
    rows,
  ]) => ({
    time: TICKS - 1,
    partition: { device },
    top: rows
      .toSorted((a, b) => b.value - a.value || b.row - a.row)
      .slice(0, 2)
      .map(({ row, kind, prob }) => ({ probability: 1, row: { row, kind: kind.toUpperCase(), prob } })),
  }),
};

describe.each([
  ['few rows for each key', rowsWith(150_000, 40_000)],
  ['so many rows for each key that the bins are drained on the way', rowsWith(150_000, 2000)],
])('%s', (_, rows) => {
  const groups = byDevice(rows);
  const file = fileWith(csvFrom(rows));
  const backwards = fileWith(csvFrom(rows.toSorted((a, b) => b.time - a.time)));

  test.each(Object.keys(QUERIES))('%s', async (text) => {
    const expected = groups.map(QUERIES[text]);
    expectClose(await answersOf(text, file, { workers: 2, batchRows: 2000 }), expected);
    for (const [input, workers] of [
      [file, '2'],
      [backwards, '1'],
    ]) {
      const { stdout } = cli(['run', '-e', text, input, '--format', 'ndjson', '--workers', workers]);
      expectClose(
        stdout
          .trimEnd()
          .split('\n')
          .map((line) => JSON.parse(line)),
        expected,
      );
    }
  });
});

test('the first answer chooses the order of the CSV columns, whichever key group it is in', () => {
  const others = Array.from({ length: 70_000 }, (_, at) => ({ time: 1, key: `k${100_001 + at}`, tag: 'x', value: 1 }));
  const lines = [{ time: 1, key: 'k100000', value: 1, tag: 'x' }, ...others].map((row) => `${JSON.stringify(row)}\n`);
  const file = fileWith(lines.join(''), 'ndjson');
  const { stdout } = cli(['run', '-e', 'TOP 1 BY value PARTITION BY key', file, '--format', 'csv', '--workers', '1']);
  expect(stdout.split('\n', 1)[0]).toMatch(/row\.value,row\.tag$/);
});
