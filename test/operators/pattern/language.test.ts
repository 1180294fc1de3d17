import { expect, test } from 'vitest';
import { answersOf, cli, csvFrom, expectClose, fileWith } from '../../harness.ts';

const ROWS = [
  { time: 1, type: 'Shelf', tag: '007', weight: 2, prob: 0.9 },
  { time: 2, type: 'move', tag: '007', weight: 3, prob: 1 },
  { time: 3, type: 'Move ', tag: '007', weight: null, prob: 1 },
  { time: 4, type: 'Register', tag: '007', weight: 1, prob: 0.25 },
  { time: 5, type: 'Exit', tag: '007', weight: 7, prob: 0.5 },
];
const FILE = fileWith(csvFrom(ROWS));

test('RETURN gives fields, rows, lists and totals, and text stays text', async () => {
  const [answer] = await answersOf(
    `PATTERN SEQ(Shelf a, Move{2} m[], Exit c) WHERE [tag] WITHIN 10 HAVING m.LEN = 2 AND c.weight > a.weight
     RETURN tag, a, m[].weight AS weights, m[m.LEN].type AS last, c.time - a.time AS took, AVG(m[].weight) AS mean,
            COUNT(m[].weight) AS weighed, CONF(*) * 100 AS percent, Confidence, time`,
    FILE,
  );
  expect(answer).toEqual({
    tag: '007',
    a: ROWS[0],
    weights: [3, null],
    last: 'Move',
    took: 4,
    mean: 3,
    weighed: 1,
    percent: 45,
    confidence: 0.45,
    time: 5,
  });
});

test('EXPLAIN names the rows that had to be true, and those that had to be absent', async () => {
  const text = 'PATTERN SEQ(Shelf a, ~(Register b), Exit c) WITHIN 10 RETURN EXPLAIN AS why, confidence';
  expect(await answersOf(text, ROWS)).toEqual([
    {
      confidence: 0.9 * 0.75 * 0.5,
      why: [
        { must_be: 'true', because: 'a', factor: 0.9, rows: [ROWS[0]] },
        { must_be: 'absent', because: '~b', factor: 0.75, rows: [ROWS[3]] },
        { must_be: 'true', because: 'c', factor: 0.5, rows: [ROWS[4]] },
      ],
    },
  ]);
});

test.each([
  ['SEQ(Shelf a, ANY c) WHERE skip_till_any_match(a, c) { [tag] AND c.weight > 2 }', [0.9, 0.45]],
  ['SEQ(Shelf a, Exit c) WHERE strict_contiguity(a, c) { }', []],
  ["SEQ(Shelf a, Exit c) WHERE type <> 'move' AND weight > 0 USING STRICT_CONTIGUITY", [0.3375]],
  ['SEQ(Shelf a, ANY c) WHERE c.weight = 1 OR c.weight = 7 AND a.weight = 2', [0.225, 0.3375]],
  ["SEQ('shelf' a, ~(Register|Nothing) b, ~Other d, (Exit|Door) c)", [0.3375]],
  ['SEQ(Shelf a, Exit c) HAVING CONF(*) > 0.45', []],
  ['SEQ(Shelf a, Exit c) HAVING 0.1 + 0.35 <= confidence', [0.45]],
  ['SEQ(Shelf a, ANY c) USING SKIP_TILL_ANY_MATCH HAVING CONF(*) < 0.5', [0.225, 0.45]],
])('%s', async (pattern, confidences) => {
  const answers = await answersOf(`PATTERN ${pattern} WITHIN 10`, FILE);
  expectClose(
    answers.map(({ confidence }) => confidence),
    confidences,
    1e-12,
  );
});

test('types that differ only in case are told apart when the pattern does so', async () => {
  const rows = ['a', 'A', 'a'].map((type, time) => ({ time, type }));
  expect(await answersOf('PATTERN SEQ(A x, a y) WITHIN 9 RETURN x.time AS x, time', rows)).toEqual([{ x: 1, time: 2 }]);
});

test('COUNT counts text too, and passes over empty cells', async () => {
  const file = fileWith('time,name\n1,x\n2,\n3,NA\n');
  const text = 'PATTERN SEQ(ANY{3} b[]) WITHIN 9 RETURN COUNT(b[].name) AS named, b[].name AS names';
  expect(await answersOf(text, file)).toEqual([{ named: 2, names: ['x', null, 'NA'] }]);
});

test('a column can hold numbers for one type and words for another', async () => {
  const file = fileWith('time,type,value\n1,Temp,31\n2,Temp,4\n3,Door,open\n');
  const text = `PATTERN SEQ(Temp a, Door d) WITHIN 9 RETURN a.time AS hot
    WHERE a.type = 'Temp' AND NUMBER(TEXT(a.value)) > 30 AND d.value = 'open'`;
  expect(await answersOf(text, file)).toEqual([{ hot: 1 }]);
});

test('a window ends where its decimals say', async () => {
  const rows = [0.1, 0.2, 0.3].map((time) => ({ time }));
  const pairs = await answersOf('PATTERN SEQ(ANY a, ANY b) WITHIN 0.2 USING SKIP_TILL_ANY_MATCH RETURN time', rows);
  expect(pairs).toEqual([{ time: 0.2 }, { time: 0.3 }]);
  const quiet = await answersOf('PATTERN SEQ(ANY a, ~(ANY b)) WHERE b.time > 0.25 WITHIN 0.2 RETURN time', rows);
  expect(quiet).toEqual([{ time: 0.3 }]);
});

test('an uncertain attribute becomes an uncertain event', async () => {
  const rows = [100, 105].map((hr, time) => ({ time, hr }));
  const text = 'FROM s (PROBABILITY CONF(hr ± 5 > 100)) PATTERN SEQ(ANY{2} high[]) WITHIN 5 RETURN confidence';
  expectClose(await answersOf(text, rows), [{ confidence: 0.5 * 0.841344746 }]);
});

test('stderr tells of the default threshold, and of matches that still wait', () => {
  const { stderr, status } = cli(['run', '-e', 'PATTERN SEQ(Shelf a, ~(Register b)) WITHIN 10', FILE]);
  expect(stderr).toMatch(/confidence of 0.01 or less are left out[^]*Left out 1 possible answer whose window/);
  expect(status).toBe(0);
});

test.each([
  ['SEQ(A a, ~B b)', 'needs WITHIN'],
  ['SEQ(A a, B+ b[] LONGEST)', 'needs WITHIN'],
  ['SEQ(A a, B b) WITHIN 5 HAVING CONF(*) > 50', 'between 0 and 1'],
  ['SEQ(A a, B b) WITHIN 5 WHERE CONF(*) > 0.5', 'Move this to HAVING'],
  ['SEQ(A a, B+ b[]) WITHIN 5 RETURN COUNT(b[])', 'length is b.LEN'],
  ['SEQ(A a, B b) WITHIN 5 EVENTS', 'counts time, not events'],
  ['SEQ(~(A a), B b) WITHIN 5', 'cannot start with a negation'],
  ['EXISTS SEQ(A a, ~(B b)) WITHIN 5', 'EXISTS cannot end with a negation'],
  ['SEQ(A a, B+ b) WITHIN 5', 'write b[]'],
  ['SEQ(A a, B* b[]) WITHIN 5', 'cannot be empty'],
  ['SEQ(A a, B{3,2} b[]) WITHIN 5', 'Write {2,3}'],
  ['SEQ(A a, B a) WITHIN 5', 'a is named twice'],
  ['SEQ(A a, B b LONGEST) WITHIN 5', 'LONGEST applies to a list'],
  ['SEQ(A a, B b) WITHIN 5 EMIT EVERY 5', 'applies to PATTERN EXISTS'],
  ['SEQ(A a, B+ b[]) WHERE b.weight > 1 WITHIN 5', 'b[i].x'],
  ['SEQ(A a, B+ b[]) WHERE b[].weight > 1 WITHIN 5', 'AVG(b[].weight)'],
  ['SEQ(A a, B b) WHERE b.weight > weight WITHIN 5', 'a.weight'],
  ['SEQ(A a, B b) WHERE b.weight > x.weight WITHIN 5', 'no event called x'],
  ['SEQ(A a, B b) WHERE x.weight > 1 WITHIN 5', 'no event called x'],
  ['SEQ(A a, B b) WHERE b.wieght > 1 WITHIN 5', 'Did you mean weight'],
  ['SEQ(A a, B b) WHERE [tag] OR a.weight > 1 WITHIN 5', 'Use parentheses'],
  ['SEQ(A a, ~(B b), ~(C c), D d) WHERE b.tag = c.tag WITHIN 5', 'only one negated'],
  ['SEQ(A a, ~(B b), C c) WITHIN 5 RETURN b.tag', 'b is negated'],
  ['SEQ(A a, B+ b[]) WITHIN 5 RETURN b[i].tag', 'There is no i here'],
  ['EXISTS SEQ(A a, B b) WITHIN 5 RETURN a.tag', 'share only their last row'],
  ['EXISTS SEQ(A a, B b) WITHIN 5 RETURN EXPLAIN', 'for single matches'],
  ['EXISTS SEQ(A a) EMIT EVERY 5 RETURN tag', 'answer for a period has no tag'],
])('%s is refused', (pattern, message) => expect(answersOf(`PATTERN ${pattern}`, FILE)).rejects.toThrow(message));

test('a pattern with types needs a column for them', () =>
  expect(answersOf('PATTERN SEQ(A a) WITHIN 1', [{ time: 1, kind: 'A' }])).rejects.toThrow('FROM input (TYPE kind)'));
