/** The paper's query on data in memory: against its two quick synopses, a bare scan, and on two workers. */
import assert from 'node:assert/strict';
import { Cluster } from 'manyworlds';
import { printTable, race, rate, scaled, verdict } from '../measure.ts';
import {
  RANDOM_ORDER,
  SYNOPSES,
  TIMED,
  countAnswers,
  countChanges,
  sliceOf,
  slidingQuery,
  streamOf,
  type Stream,
} from './streams.ts';

const ROWS = scaled(20e6);
/** For what takes rows one by one. */
const FEWER = ROWS / 10;

function bareScan({ score, prob }: Stream): number {
  let sum = 0;
  for (let row = 0; row < score.length; row++) sum += score[row] * prob[row];
  return sum;
}

const [shared, copied, timed] = [
  streamOf(ROWS, RANDOM_ORDER),
  streamOf(ROWS, RANDOM_ORDER, false),
  streamOf(ROWS, TIMED),
];
const few = sliceOf(shared, 0, FEWER);
const objects = Array.from(few.score.subarray(0, FEWER / 2), (score, row) => ({ score, prob: few.prob[row] }));
const [one, two] = [await Cluster.start({ workers: 1 }), await Cluster.start({ workers: 2 })];
const text = slidingQuery();
const expected = await countAnswers(one, text, few);
const synopsis = (name: keyof typeof SYNOPSES) => () =>
  assert.equal(countChanges(new SYNOPSES[name]({ k: 20, window: 100_000 }), few), expected);
assert.equal(await countAnswers(two, text, shared), await countAnswers(one, text, copied));

const contenders = {
  'Bare scan': [ROWS, () => bareScan(shared)],
  'BS, row by row': [FEWER, synopsis('BS')],
  'SCSQ-buffer, row by row': [FEWER, synopsis('SCSQ-buffer')],
  'Shared columns, 1 worker': [ROWS, () => countAnswers(one, text, shared)],
  'Shared columns, 2 workers': [ROWS, () => countAnswers(two, text, shared)],
  'Shared columns with times, 1 worker': [ROWS, () => countAnswers(one, text, timed)],
  'Shared columns with times, 2 workers': [ROWS, () => countAnswers(two, text, timed)],
  'Copied columns, 1 worker': [ROWS, () => countAnswers(one, text, copied)],
  'Copied columns, 2 workers': [ROWS, () => countAnswers(two, text, copied)],
  'Row objects, 1 worker': [objects.length, () => countAnswers(one, text, objects)],
} as const;
type Name = keyof typeof contenders;
const names = Object.keys(contenders) as Name[];
const times = await race(Object.fromEntries(names.map((name) => [name, contenders[name][1]])));
await Promise.all([one.close(), two.close()]);

const speed = (name: Name): number => contenders[name][0] / times[name];
const own = speed('Shared columns, 1 worker');
printTable(
  text,
  ['Input', 'Speed'],
  names.map((name) => [name, rate(contenders[name][0], times[name])]),
);
printTable(
  'Targets',
  ['Ratio', 'Measured', 'Target', ''],
  [
    [
      '1 worker to the fastest synopsis',
      ...verdict(own / Math.max(speed('BS, row by row'), speed('SCSQ-buffer, row by row')), '≥', 5),
    ],
    ['1 worker to the bare scan', ...verdict(own / speed('Bare scan'), '≥', 1 / 6)],
    ['2 workers to 1', ...verdict(speed('Shared columns, 2 workers') / own, '≥', 1.6)],
  ],
);
