import { expect, test } from 'vitest';
import { parseQuery } from '../../../operators/plan/plan.ts';
import { spanOf } from '../../../operators/shared/windows/span.ts';
import { columnOf, columnsOf } from '../../../protocol/formats/memory/objects.ts';
import { schemaOf } from '../../../protocol/formats/schema.ts';
import { readingFrom } from '../../../protocol/formats/values/values.ts';
import { answersOf } from '../../harness.ts';

/** One owner that has been given the rows. `advance` gives its chunks, their answers, and how many rows it then holds. */
async function ownerOf(text, rows) {
  const names = columnsOf(rows);
  const input = { format: 'columns', length: rows.length, names, columns: names.map((name) => columnOf(rows, name)) };
  const { projection, operator } = (await parseQuery(text)).plan(schemaOf(input, true, readingFrom({})), {});
  const batch = projection.sift(projection.evaluate(input));
  const state = operator.createState([]);
  state.apply(operator.split(batch, 1)[0]);
  return (clock) => {
    const chunks = [...state.advance({ clock, span: spanOf(batch.times), hasEnded: false })];
    return {
      chunks,
      get answers() {
        return chunks.flatMap((chunk) => operator.merge([chunk]));
      },
      held: state.snapshot().reduce((count, saved) => count + (saved?.times.length ?? 0), 0),
    };
  };
}

const rowsOf = (length, row) => Array.from({ length }, (_, time) => ({ time, ...row(time) }));

test.each([
  ['endless As', () => ({ type: 'A', key: 1 })],
  ['one event on each key', (time) => ({ type: 'A', key: time })],
])('after %s, the state is the last window, and then nothing', async (_, row) => {
  const advance = await ownerOf('PATTERN SEQ(A a, B b) WHERE [key] WITHIN 100', rowsOf(50_000, row));
  expect(advance(49_999).held).toBe(100);
  expect(advance(50_049).held).toBe(50);
  expect(advance(50_099).held).toBe(0);
});

test('a match leaves with its last row, unless a partition that sorts first could still answer at that time', async () => {
  const rows = rowsOf(2, (time) => ({ type: 'AB'[time], key: 'k' }));
  expect((await ownerOf('PATTERN SEQ(A a, B b) WHERE [key] WITHIN 9', rows))(1).answers).toHaveLength(1);
  const advance = await ownerOf('PATTERN SEQ(A a, B b) PARTITION BY key WITHIN 9', rows);
  expect([1, 1.5].map((clock) => advance(clock).answers.length)).toEqual([0, 1]);
});

test('a match that ends in a negation, and a period, leave when the clock reaches their time', async () => {
  for (const text of ['PATTERN SEQ(A a, ~(B b)) WITHIN 9', 'PATTERN EXISTS SEQ(A a) EMIT EVERY 9']) {
    const advance = await ownerOf(`${text} RETURN time`, [{ time: 0, type: 'A' }]);
    expect([8.9, 9, 20].map((clock) => advance(clock).answers)).toEqual([[], [{ time: 9 }], []]);
  }
});

test('a long run of As in one window gives each its one match', async () => {
  const rows = rowsOf(100_001, (time) => ({ type: time < 100_000 ? 'A' : 'B' }));
  const answers = await answersOf('PATTERN SEQ(A a, A{3} b[], B c) WITHIN 1e6 RETURN a.time AS a', rows);
  expect(answers).toHaveLength(100_000 - 3);
});

test.each([
  ['in time', (at) => ({ time: at < 2100 ? at / 1000 : at * 100, key: 0 })],
  ['on one key', (at) => ({ time: at / 1e4, key: at < 2100 ? 0 : at })],
])('a burst %s leaves in pieces, though its batch is quiet on average', async (_, row) => {
  const text = 'PATTERN SEQ(ANY a, ANY b) WHERE [key] WITHIN 10 USING SKIP_TILL_ANY_MATCH RETURN time';
  const { chunks } = (await ownerOf(text, rowsOf(10_000, row)))(1e6);
  expect(chunks.reduce((count, { times }) => count + times.length, 0)).toBe((2100 * 2099) / 2);
});

test.each([
  ['lists of any rows', 'SEQ(A+ a[], B b) USING SKIP_TILL_ANY_MATCH', 60, /1,000,000 partial matches/],
  ['long lists that share nothing', 'SEQ(A+ a[], B b) USING STRICT_CONTIGUITY', 5000, /1,000,000 partial matches/],
  ['whole matches', 'SEQ(A+ a[]) USING SKIP_TILL_ANY_MATCH', 60, /which is the limit/],
])('an explosion of %s stops with advice', async (_, pattern, length, problem) => {
  const run = answersOf(
    `PATTERN ${pattern} WITHIN 1e6 RETURN time`,
    rowsOf(length, () => ({ type: 'A' })),
  );
  await expect(run).rejects.toThrow(problem);
  await expect(run).rejects.toThrow(/HAVING.*WITHIN.*EXISTS/);
});
