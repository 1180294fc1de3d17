/**
 * The paper's experiment: space and time a row for each synopsis, against k and against W.
 *
 * CSQ, CCSQ and SCSQ would take most of an hour over all the rows, which `BENCH_FULL=1` gives them. Otherwise they get
 * the rows that the last window's suffixes need, which leaves them with the same compact sets, and are timed on its end.
 */
import assert from 'node:assert/strict';
import { methodFor } from '../../dist/operators/top/methods/by-name.js';
import { thin } from '../../dist/operators/top/thinning.js';
import { take } from '../../dist/protocol/columns/columns.js';
import { figure, printTable, scaled } from '../measure.ts';
import { plotLines } from '../plot.ts';
import { RANDOM_ORDER, SYNOPSES, countChanges, sliceOf, streamOf } from './streams.ts';

const ROWS = scaled(1e6);
const TIMED_ROWS = scaled(2000);
const stream = streamOf(ROWS, RANDOM_ORDER);
const names = Object.keys(SYNOPSES) as (keyof typeof SYNOPSES)[];

function run(name: keyof typeof SYNOPSES, k: number, window: number) {
  const synopsis = new SYNOPSES[name]({ k, window });
  const isWhole = process.env.BENCH_FULL || name === 'BS' || name === 'SCSQ-buffer';
  const timed = sliceOf(stream, isWhole ? 0 : -TIMED_ROWS);
  if (!isWhole) {
    const { score: scores, prob: probabilities } = sliceOf(stream, -window, -TIMED_ROWS);
    const rows = { scores, probabilities, objects: undefined, times: undefined };
    const needed = thin(rows, methodFor({ k }), { prefixes: false, suffixes: true });
    countChanges(synopsis, { score: take(scores, needed), prob: take(probabilities, needed) });
  }
  const start = performance.now();
  countChanges(synopsis, timed);
  const time = (1000 * (performance.now() - start)) / timed.score.length;
  return { time, space: synopsis.size, answer: synopsis.top().map(({ probability }) => probability) };
}

const SWEEPS = {
  k: [5, 10, 20, 40].map((k) => ({ x: k, k, window: scaled(1e5) })),
  W: [1e4, 3e4, 1e5, 3e5, 1e6].map(scaled).map((window) => ({ x: window, k: 20, window })),
};
const UNITS = { space: 'Tuples stored', time: 'Microseconds a row' };

for (const name of names) run(name, 5, scaled(1e4));
for (const [axis, settings] of Object.entries(SWEEPS)) {
  const results = settings.map(({ x, k, window }) => ({ x, runs: names.map((name) => run(name, k, window)) }));
  for (const { runs } of results) for (const { answer } of runs) assert.deepEqual(answer, runs[0].answer);
  for (const measure of ['space', 'time'] as const) {
    const table = results.map(({ x, runs }) => [figure(x), ...runs.map((each) => figure(each[measure]))]);
    printTable(`${UNITS[measure]}, against ${axis}`, [axis, ...names], table);
    const points = results.flatMap(({ x, runs }) =>
      runs.map((each, at) => ({ series: names[at], x, y: each[measure] })),
    );
    plotLines(
      `top-${measure}-${axis.toLowerCase()}`,
      points,
      { label: axis, type: 'log' },
      { label: UNITS[measure], type: 'log' },
    );
  }
}
