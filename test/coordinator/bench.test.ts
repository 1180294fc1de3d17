import { expect, test } from 'vitest';
import { timings, workerCounts } from '../../coordinator/apps/bench/scaling.ts';
import { cli } from '../harness.ts';

test('the workers double, up to any number', () => {
  expect([1, 2, 6, 8].map(workerCounts)).toEqual([[1], [1, 2], [1, 2, 4, 6], [1, 2, 4, 8]]);
});

test('the chosen families are timed, and have answers to compare', () => {
  const { status, stdout } = cli([
    'bench',
    'pattern',
    'rdf',
    '--workers',
    '2',
    '--scale',
    '0.005',
    '--format',
    'ndjson',
  ]);
  const lines = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(status).toBe(0);
  expect(lines.map(({ family, workers }) => family + workers).join()).toBe('pattern1,pattern2,rdf1,rdf2');
  for (const { answers } of lines) expect(answers).toBeGreaterThan(10);
});

test.each([
  ['a number', (rows) => rows.map((row) => ({ ...row, value: row.value * 1.001 })), /number 1 is/],
  ['a missing one', (rows) => rows.slice(0, 2), /there are 1, not 2/],
])('answers that differ in %s stop the run', async (_, change, message) => {
  const rows = ['a', 'a', 'b', 'b'].map((key, time) => ({ time, key, value: time }));
  const trial = { text: 'TREND value PER 1 BY key RETURN key, slope', source: rows };
  const curve = timings(trial, [1, 2]);
  await curve.next();
  trial.source = change(rows);
  await expect(curve.next()).rejects.toThrow(message);
});

test.each([
  [['trned'], /Did you mean trend/],
  [['--workers', '0'], /from 1 to 128/],
  [['--scale', '1e9'], /at most/],
  [['--rows', '5'], /Unknown option '--rows'. Write manyworlds bench/],
])('bench %j is refused', (args, message) => {
  expect(cli(['bench', ...args])).toMatchObject({ status: 2, stderr: expect.stringMatching(message) });
});
