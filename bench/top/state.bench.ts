/** How a query's saved state grows with its window, in random order. */
import { parseQuery } from '../../dist/operators/plan/plan.js';
import { bytesFromTable } from '../../dist/protocol/columns/codec.js';
import { schemaOf } from '../../dist/protocol/formats/schema.js';
import { readingFrom } from '../../dist/protocol/formats/values/values.js';
import { figure, median, printTable, scaled, verdict } from '../measure.ts';
import { RANDOM_ORDER, sliceOf, slidingQuery, streamOf } from './streams.ts';

const ROWS = scaled(15e6);
const BATCH = ROWS / 100;
const stream = streamOf(ROWS, RANDOM_ORDER);
const inputAt = (start: number) => {
  const batch = sliceOf(stream, start, start + BATCH);
  return { format: 'columns', length: BATCH, names: Object.keys(batch), columns: Object.values(batch) };
};

/** The median over the batches after which the window is full. */
async function savedBytes(window: number): Promise<number> {
  const statement = await parseQuery(slidingQuery(20, window));
  const { operator, projection } = statement.plan(schemaOf(inputAt(0), true, readingFrom({})), {});
  const state = operator.createState([]);
  const sizes = [];
  for (let start = 0; start < ROWS; start += BATCH) {
    const [part] = operator.split(projection.sift(projection.evaluate(inputAt(start))), 1);
    if (part) state.apply(part);
    Array.from(state.advance({ clock: 0, span: { first: 0, second: 0, secondLast: 0, last: 0 }, hasEnded: false }));
    if (start >= window)
      sizes.push(state.snapshot().reduce((size, table) => size + (table ? bytesFromTable(table).length : 0), 0));
  }
  return median(sizes);
}

const windows = [1e4, 1e5, 1e6, 1e7].map(scaled);
const sizes: number[] = [];
for (const window of windows) sizes.push(await savedBytes(window));
printTable(
  'Saved state, k = 20',
  ['W', 'State'],
  windows.map((window, at) => [figure(window), `${figure(sizes[at] / 1000)} kB`]),
);
printTable(
  'Target',
  ['Ratio', 'Measured', 'Target', ''],
  [['A window 100 times as long', ...verdict(sizes[3] / sizes[1], '≤', 3)]],
);
