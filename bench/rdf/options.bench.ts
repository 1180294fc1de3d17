/** The paper's table 1: the time to answer one window that has been read, for each option and stream rate. */
import assert from 'node:assert/strict';
import { BASE, NETWORK, drive } from '../../coordinator/apps/bench/workloads/copd.ts';
import { OPTIONS, queryFor, type OptionName } from '../../coordinator/apps/bench/workloads/copd-queries.ts';
import { parseQuery } from '../../dist/operators/plan/plan.js';
import { Assembly } from '../../dist/protocol/formats/rdf/assembly.js';
import { ROUNDS, figure, median, printTable, scaled } from '../measure.ts';
import { plotLines } from '../plot.ts';
import { quadsOf } from './copd.ts';

const RATES = [100, 500, 1000, 1500, 2000, 2500, 3000].map(scaled);
const names = Object.keys(OPTIONS) as OptionName[];
const networks = { [`${BASE}copd`]: { name: 'copd', text: NETWORK } };

/** For each option, a function that answers the window afresh, and gives the milliseconds. */
async function timersFor(rate: number): Promise<(() => number)[]> {
  const quads = quadsOf(drive({ rate, seconds: 1, noise: 0.05 }));
  const assembly = new Assembly(Object.keys(quads));
  Object.values(quads).forEach((stream, at) => stream.forEach((quad) => assembly.add(quad, at, 0)));
  const input = assembly.finish();
  const statements = await Promise.all(names.map((name) => parseQuery(queryFor(name), { networks })));
  return statements.map((statement) => {
    const { projection, operator } = statement.plan({ columns: [], isOpen: false }, {});
    const { batch } = projection.evaluate(input);
    const [part = {}] = operator.split(batch, 1);
    const [first, last] = [Math.min(...batch.times), Math.max(...batch.times)];
    return () => {
      const state = operator.createState([]);
      const start = performance.now();
      state.apply(part);
      const answers = operator.merge([
        ...state.advance({ clock: last, span: { first, second: last, secondLast: first, last }, hasEnded: true }),
      ]);
      assert.equal(answers.length, rate);
      return performance.now() - start;
    };
  });
}

const times = new Map<number, number[]>();
for (const rate of RATES.toReversed()) {
  const timers = await timersFor(rate);
  const rounds = Array.from({ length: 3 * ROUNDS }, () => timers.map((time) => time())).slice(ROUNDS);
  times.set(
    rate,
    names.map((_, at) => median(rounds.map((round) => round[at]))),
  );
}

printTable(
  'Milliseconds a window, and in brackets the multiple of the baseline',
  ['Rate', ...names],
  RATES.map((rate) => [
    figure(rate),
    ...(times.get(rate) ?? []).map(
      (time, at, [base]) => figure(time) + (at > 0 ? ` (${(time / base).toFixed(2)})` : ''),
    ),
  ]),
);
const points = RATES.flatMap((x) =>
  (['baseline', 'option2', 'option5'] as const).map((series) => ({
    series,
    x,
    y: times.get(x)?.[names.indexOf(series)] ?? NaN,
  })),
);
plotLines('rdf-options', points, { label: 'events a second in each stream' }, { label: 'ms a window' });
