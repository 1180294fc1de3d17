/** Other patterns on the same events, with one worker. */
import { Cluster } from 'manyworlds';
import { figure, printTable, race, scaled } from '../measure.ts';
import { countAnswers, eventsOf } from './events.ts';

const SHAPES: readonly (readonly [pattern: string, rows: number])[] = [
  ['SEQ(A a, ~(B b), C c) WHERE a.key = b.key AND a.key = c.key WITHIN 10000', 500_000],
  ['SEQ(A a, ~(B b)) PARTITION BY key WITHIN 10000', 500_000],
  ['SEQ(A a, B+ b[], C c) WHERE [key] AND b[i].value > b[i-1].value WITHIN 10000', 500_000],
  ['SEQ(A a, B b, C c) WHERE [key] WITHIN 10000 USING SKIP_TILL_ANY_MATCH', 500_000],
  ['SEQ(A a, B b, C c) WITHIN 100 USING STRICT_CONTIGUITY', 500_000],
  ['SEQ(A a, B b) WHERE b.key = a.value WITHIN 10000', 500_000],
  ['EXISTS SEQ(A a, ~(B b), C c) WHERE [key] WITHIN 10000', 500_000],
  ['EXISTS SEQ(A a, B b, C c) WHERE [key] AND b.value > a.value WITHIN 10000', 100_000],
  ['EXISTS SEQ(A a, B b, C c) WHERE b.value > a.value WITHIN 300', 500],
  ['EXISTS SEQ(A a) PARTITION BY key EMIT EVERY 60000', 500_000],
  ['EXISTS SEQ(A a, B b) PARTITION BY key WITHIN 10000 EMIT EVERY 60000', 100_000],
];

const cluster = await Cluster.start({ workers: 1 });
const table = [];
for (const [pattern, size] of SHAPES) {
  const rows = scaled(size);
  const events = eventsOf(rows);
  let count = 0;
  const { time } = await race({
    time: async () => (count = await countAnswers(cluster, `PATTERN ${pattern} RETURN time, confidence`, events)),
  });
  table.push([`\`${pattern}\``, figure(rows), figure(count), figure((1000 * rows) / time)]);
}
await cluster.close();
printTable('Other patterns', ['PATTERN', 'Events', 'Answers', 'Events a second'], table);
