/** Streams that are too long to list the worlds of, checked against sums worked out another way. */
import { expect, test } from 'vitest';
import { answersOf, expectClose, expectInEveryTrial } from '../../harness.ts';
import { dice } from '../../worlds.ts';

function streamOf(seed, length, types, most = 1) {
  const die = dice(seed);
  let time = 0;
  return Array.from({ length }, (_, id) => ({
    id,
    time: (time += die.below(3)),
    type: die.pick(types),
    one: 'k',
    value: die.below(1000),
    prob: (most * (1 + die.below(64))) / 64,
  }));
}

const before = (rows, last, within) => rows.slice(0, last.id).filter(({ time }) => last.time - time < within);
const noneOf = (rows) => rows.reduce((product, { prob }) => product * (1 - prob), 1);

/** The chance that `least` or more of the rows are true. */
function atLeast(least, rows) {
  let counts = Array.from({ length: least }, (_, count) => +(count === 0));
  for (const { prob } of rows) counts = counts.map((chance, n) => chance * (1 - prob) + (counts[n - 1] ?? 0) * prob);
  return 1 - counts.reduce((sum, chance) => sum + chance, 0);
}

const exactly = (chances) =>
  chances.filter(([, chance]) => chance > 0.01).map(([{ id }, chance]) => ({ id, low: chance, high: chance }));

test.each(['p[i].value >= 0', 'p[i].value >= p[i-1].value - 1000'])(
  'five of 300 uncertain rows are exact, where %s',
  async (condition) => {
    const rows = streamOf(1, condition.includes('i-1') ? 60 : 1200, ['Person'], condition.includes('i-1') ? 0.2 : 0.05);
    const expected = exactly(rows.map((row) => [row, row.prob * atLeast(4, before(rows, row, 300))]));
    const text = `PATTERN EXISTS SEQ(Person{5} p[]) WHERE ${condition} WITHIN 300 RETURN id, low, high`;
    expect(expected.length).toBeGreaterThan(0);
    for (const options of [{}, { workers: 2, batchRows: 97 }])
      expectClose(await answersOf(text, rows, options), expected, 1e-10);
  },
);

test('a sliding window of states agrees with the lineage of the same pattern', async () => {
  const rows = streamOf(2, 500, 'AABBBCD', 0.3).map((row) => ({ ...row, obj: row.id >> 1 }));
  for (const strategy of ['SKIP_TILL_NEXT_MATCH', 'SKIP_TILL_ANY_MATCH', 'STRICT_CONTIGUITY']) {
    const text = (where) =>
      `FROM s (ALTERNATIVES BY obj) PATTERN EXISTS SEQ(A a, B{2} b[], ~(D n), C c) ${where} WITHIN 45 USING ${strategy}
       HAVING CONF(*) > 0 RETURN id, low, high`;
    const expected = await answersOf(text('WHERE c.time >= a.time'), rows);
    expect(expected.length).toBeGreaterThan(30);
    expectClose(await answersOf(text(''), rows, { batchRows: 50 }), expected, 1e-12);
  }
});

test('a condition across events is exact over a hundred starts', async () => {
  const rows = streamOf(3, 250, 'AAAAB', 0.1);
  const chanceAt = (b) =>
    b.prob * (1 - noneOf(before(rows, b, 130).filter((a) => a.type === 'A' && a.value < b.value)));
  const expected = exactly(rows.filter(({ type }) => type === 'B').map((b) => [b, chanceAt(b)]));
  const text = `PATTERN EXISTS SEQ(A a, B b) WHERE b.value > a.value WITHIN 130 USING SKIP_TILL_ANY_MATCH RETURN id, low, high`;
  expectClose(await answersOf(text, rows), expected, 1e-10);
});

test('past its budget, EXISTS gives bounds that hold, and says when they leave HAVING open', async () => {
  // Each A pairs with one B, and all the As come first: the diagram of that doubles with every pair.
  const pairs = Array.from({ length: 40 }, (_, value) => value);
  const rows = ['A', 'B']
    .flatMap((type) => pairs.map((value) => ({ type, value, prob: 0.2 })))
    .concat({ type: 'C', value: 0, prob: 1 })
    .map((row, time) => ({ ...row, time }));
  const truth = 1 - (1 - 0.2 * 0.2) ** pairs.length;
  const text = `PATTERN EXISTS SEQ(A a, B b, C c) WHERE a.value = b.value WITHIN 100 USING SKIP_TILL_ANY_MATCH`;
  const [{ low, high, undecided }] = await answersOf(`${text} HAVING CONF(*) > ${truth}`, rows);
  expect(low).toBeGreaterThan(0.3);
  expect(low).toBeLessThan(truth);
  expect(high).toBeGreaterThan(truth);
  expect(undecided).toBe(true);
  // This is false at both bounds, and true of the real value.
  const near = `HAVING CONF(*) > ${(low + truth) / 2} AND CONF(*) < ${(truth + high) / 2}`;
  expect(await answersOf(`${text} ${near}`, rows)).toMatchObject([{ undecided: true }]);
});

test('with a precision, EXISTS stops at bounds that are that close, and that hold the exact value', async () => {
  const rows = streamOf(5, 90, 'AABC', 0.5);
  const text = 'PATTERN EXISTS SEQ(A a, B b, C c) WHERE b.value > a.value WITHIN 55 HAVING CONF(*) > 0';
  const [exact, rough] = [await answersOf(text, rows), await answersOf(text, rows, { precision: 0.2 })];
  expect(rough).toHaveLength(exact.length);
  expect(rough.some(({ low, high }) => high > low + 1e-6)).toBe(true);
  rough.forEach(({ low, high }, at) => {
    expect(exact[at].high).toBe(exact[at].low);
    expect(low).toBeLessThanOrEqual(exact[at].low + 1e-12);
    expect(high).toBeGreaterThanOrEqual(exact[at].low - 1e-12);
    expect(high - low).toBeLessThanOrEqual(0.2);
  });
});

test.each(['SEQ(A a, B+ b[], ~(D n), C c)', 'EXISTS SEQ(A a, B{2} b[], C c)'])(
  'shards of time give what one key gives, for %s',
  async (pattern) => {
    const rows = streamOf(4, 900, 'ABBCD').map((row) => ({ ...row, time: row.time - 300 }));
    const text = (where) => `PATTERN ${pattern} ${where} WITHIN 8 RETURN c.id, confidence`;
    const expected = await answersOf(text('WHERE [one]'), rows);
    expect(expected.length).toBeGreaterThan(30);
    await expectInEveryTrial(text(''), rows, JSON.parse(JSON.stringify(expected)), { seed: 4, tolerance: 1e-12 });
  },
);

test('keys that come and go are forgotten without losing a match', async () => {
  const rows = Array.from({ length: 30_000 }, (_, time) => ({ time, type: 'AB'[time % 2], key: `k${time >> 1}` }));
  const answers = await answersOf('PATTERN SEQ(A a, B b) WHERE [key] WITHIN 50', rows, { batchRows: 333 });
  expect(answers.map(({ events }) => `${events.a.key} ${events.b.time}`)).toEqual(
    rows.filter(({ type }) => type === 'B').map(({ key, time }) => `${key} ${time}`),
  );
});
