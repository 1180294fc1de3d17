import { expect, test } from 'vitest';
import { answersOf, cli, expectInEveryTrial, folder } from '../../harness.ts';

const ROWS = [
  ['A', '1.0'],
  ['B', '1'],
  ['A', '007'],
  ['B', '7'],
  ['A', '2.5'],
  ['B', '2.50'],
].map(([type, x], time) => ({ time, type, x, y: x }));

test.each([
  'a.x = b.x',
  'a.x = b.y',
  'a.x IN (b.x, b.y)',
  'NOT a.x <> b.y',
  '[x]',
  '[x] USING STRICT_CONTIGUITY',
  '[x] USING PARTITION_CONTIGUITY',
])('WHERE %s takes 1.0 for 1, and not 007 for 7', async (where) => {
  const text = `PATTERN SEQ(A a, B b) WHERE ${where} WITHIN 10 RETURN time, a.x || ' ' || b.x AS both`;
  await expectInEveryTrial(text, ROWS, [
    { time: 1, both: '1.0 1' },
    { time: 5, both: '2.5 2.50' },
  ]);
});

test.each(['0', '2'])('a type that no row has is named at the end, on %s workers', (workers) => {
  const query = 'PATTERN SEQ(Shlef a, ~(Register b), exit c) WITHIN 5';
  const input = 'time,type\n1,Shelf\n2,Exit\n';
  const { stderr } = cli(['run', '-e', query, '--workers', workers, '--batch-rows', '1'], input);
  expect(stderr.split('\n').filter((line) => line.includes('no row of type'))).toEqual([
    'The pattern met no row of type Shlef. Did you mean Shelf?',
    'The pattern met no row of type Register.',
  ]);
});

test('a type that came before a restart is not said to be absent', async () => {
  const notices = [];
  const options = { state: `${folder}/types`, onNotice: (notice) => notices.push(notice) };
  const text = 'PATTERN SEQ(A a, B b, C c) WITHIN 5';
  await answersOf(text, new Blob(['time,type\n1,A\n2,A\n']).stream(), options);
  expect(notices.join()).not.toContain('no row of type');
  await answersOf(text, new Blob(['time,type\n3,B\n']).stream(), { ...options, finish: true });
  expect(notices.filter((notice) => notice.includes('no row of type'))).toEqual(['The pattern met no row of type C.']);
});
