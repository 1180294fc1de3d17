/** The paper's largest window, from parsed quads to answers, on one thread. Oxigraph loads text, which is its fastest way. */
import assert from 'node:assert/strict';
import { Cluster } from 'manyworlds';
import { Store, type Term } from 'oxigraph';
import { drive } from '../../coordinator/apps/bench/workloads/copd.ts';
import { queryFor } from '../../coordinator/apps/bench/workloads/copd-queries.ts';
import { figure, printTable, race, scaled, verdict } from '../measure.ts';
import { answersOf, quadsOf } from './copd.ts';

const streams = drive({ rate: scaled(3000), seconds: 1, noise: 0.05 });
const quads = quadsOf(streams);
const cluster = await Cluster.start({ workers: 0 });

function oxigraph(): string[] {
  const store = new Store();
  for (const text of Object.values(streams.trig))
    store.load(text, { format: 'application/trig', no_transaction: true, lenient: true });
  const rows = store.query(queryFor('baseline', false)) as Map<string, Term>[];
  const answers = rows.map((row) => `${row.get('person')?.value} ${row.get('confidence')?.value}`);
  (store as Store & { free(): void }).free();
  return answers;
}

const ours = await answersOf(cluster, queryFor('baseline'), quads);
assert.deepEqual(
  ours.map(({ bindings }) => `${bindings.person} ${bindings.confidence}`).toSorted(),
  oxigraph().toSorted(),
);

const contenders = {
  baseline: () => answersOf(cluster, queryFor('baseline'), quads),
  option5: () => answersOf(cluster, queryFor('option5'), quads),
};
await race(contenders);
const times = await race({ ...contenders, oxigraph }, 9);
await cluster.close();

printTable(
  `One window of ${figure(21 * scaled(3000))} quads`,
  ['Query', 'ms', 'Against', 'ms', 'Ratio', 'Target', ''],
  [
    [
      'baseline',
      figure(times.baseline),
      'Oxigraph',
      figure(times.oxigraph),
      ...verdict(times.baseline / times.oxigraph, '≤', 1 / 3),
    ],
    [
      'option 5',
      figure(times.option5),
      'baseline',
      figure(times.baseline),
      ...verdict(times.option5 / times.baseline, '≤', 1.5),
    ],
  ],
);
