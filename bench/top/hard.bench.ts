/** Streams that defeat thinning and queries that cost more, at two lengths. `BENCH_CASE=k` runs those whose name holds a "k". */
import { Cluster } from 'manyworlds';
import { figure, printTable, race, scaled, verdict } from '../measure.ts';
import { RANDOM_ORDER, countAnswers, sliceOf, slidingQuery, streamOf, type Shape } from './streams.ts';

const UNLIKELY: Shape = { prob: (_, random) => 0.0005 + random() / 1000 };
const LONG_TAIL: Shape = { score: (_, random) => -Math.log(1 - random()) };
const groups = (count: number): Shape => ({ key: (_, random) => Math.floor(random() * count) });

/** Descending scores give no answers until the window is full, so theirs is one that the shorter stream fills too. */
const CASES: Record<string, [rows: number, shape: Shape, text: string]> = {
  'Ascending scores': [3e4, { score: (row) => row }, slidingQuery()],
  'Descending scores, W = 5,000': [3e4, { score: (row) => -row }, slidingQuery(20, 5000)],
  'Equal scores': [3e4, { score: () => 1 }, slidingQuery()],
  'Probabilities near 0.001': [1e5, UNLIKELY, slidingQuery()],
  'The same, U_TOPK': [1e5, UNLIKELY, `${slidingQuery()} USING U_TOPK`],
  'The same, U_KRANKS, W = 1,000': [5e3, UNLIKELY, `${slidingQuery(20, 1000)} USING U_KRANKS`],
  'k = 1,000': [1e4, {}, slidingQuery(1000)],
  '100,000 partitions, k = 3, W = 10': [2e5, groups(100_000), `${slidingQuery(3, 10)} PARTITION BY key`],
  '100,000 partitions, k = 3, one answer each': [5e5, groups(100_000), 'TOP 3 BY score PARTITION BY key'],
  'DISTINCT, 500 groups': [1e5, groups(500), `${slidingQuery()} DISTINCT key`],
  'DISTINCT, 5 groups': [1e4, groups(5), `${slidingQuery()} DISTINCT key`],
  'Uncertain scores, one answer': [1e5, LONG_TAIL, 'TOP 20 BY score ± 0.2'],
  'Uncertain scores, k = 5, W = 10,000': [2e3, LONG_TAIL, slidingQuery(5, 10_000).replace('score', 'score ± 0.1')],
};

const cluster = await Cluster.start({ workers: 1 });
const table = [];
for (const [name, [size, shape, text]] of Object.entries(CASES)) {
  if (!name.includes(process.env.BENCH_CASE ?? '')) continue;
  const rows = scaled(size);
  const stream = streamOf(10 * rows, { ...RANDOM_ORDER, ...shape });
  let answers = 0;
  const { short, long } = await race({
    short: () => countAnswers(cluster, text, sliceOf(stream, 0, rows)),
    long: async () => (answers = await countAnswers(cluster, text, stream)),
  });
  table.push([
    name,
    figure(10 * rows),
    figure(answers),
    `${figure((100 * long) / rows)} µs`,
    ...verdict(long / short, '≤', 13),
  ]);
}
await cluster.close();
printTable('One worker', ['Stream', 'Rows', 'Answers', 'Time a row', 'To a tenth of the rows', 'Target', ''], table);
