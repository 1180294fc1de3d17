/** The paper's experiment: the pattern (a b c) under strict contiguity, on 6 to 96 random events, beside its matching tree. */
import assert from 'node:assert/strict';
import { Cluster } from 'manyworlds';
import { seededRandom } from '../../dist/operators/shared/probability/random.js';
import { figure, printTable, race } from '../measure.ts';
import { plotLines, type Point } from '../plot.ts';
import { countAnswers } from './events.ts';

interface Event {
  readonly time: number;
  readonly type: string;
  readonly prob: number;
}

const PATTERN = ['a', 'b', 'c'];
const QUERY = `PATTERN SEQ(a x, b y, c z) WITHIN 100 USING STRICT_CONTIGUITY HAVING CONF(*) > 0
               RETURN x.time AS x, y.time AS y, time, confidence`;
/** Beyond this, the full tree takes too long to wait for. */
const MOST_FOR_FULL_TREE = 24;

/**
 * A tree for each a, whose nodes have two children: the next event is there, or it is not. A branch that has broken the
 * pattern can never match; the paper does not say whether it grows on, so both are timed.
 */
function matchingTree(events: readonly Event[], growsDeadBranches: boolean) {
  const matches = new Map<string, number>();
  let nodes = 0;
  const grow = (at: number, taken: readonly number[] | undefined, chance: number): void => {
    nodes++;
    if (taken?.length === PATTERN.length) matches.set(taken.join(), chance);
    else if (at < events.length && (taken || growsDeadBranches)) {
      const { type, prob } = events[at];
      grow(at + 1, taken && type === PATTERN[taken.length] ? [...taken, at] : undefined, chance * prob);
      grow(at + 1, taken, chance * (1 - prob));
    }
  };
  events.forEach(({ type, prob }, at) => type === PATTERN[0] && grow(at + 1, [at], prob));
  return { matches, nodes };
}

const random = seededRandom(3);
const stream = Array.from({ length: 96 }, (_, time) => ({
  time,
  type: PATTERN[time < 3 ? time : Math.floor(3 * random())],
  prob: 0.05 + 0.9 * random(),
}));
const cluster = await Cluster.start({ workers: 0 });
const table: string[][] = [];
const points: Point[] = [];
for (const length of [6, 12, 24, 48, 96]) {
  const events = stream.slice(0, length);
  const { matches, nodes } = matchingTree(events, false);
  const count = await countAnswers(cluster, QUERY, events, ({ x, y, time, confidence }) =>
    assert.ok(Math.abs(Number(confidence) / (matches.get([x, y, time].join()) ?? NaN) - 1) < 1e-9),
  );
  assert.equal(count, matches.size);
  const hasFull = length <= MOST_FOR_FULL_TREE;
  const { full, cut, ours, likely } = await race({
    full: () => hasFull && matchingTree(events, true),
    cut: () => matchingTree(events, false),
    ours: () => countAnswers(cluster, QUERY, events),
    likely: () => countAnswers(cluster, QUERY.replace('> 0', '> 0.01'), events),
  });
  table.push([...[length, count].map(figure), hasFull ? figure(full) : '', ...[nodes, cut, ours, likely].map(figure)]);
  const times = { ...(hasFull ? { 'Full tree': full } : {}), 'Tree, dead branches cut': cut, manyworlds: ours };
  points.push(...Object.entries(times).map(([series, y]) => ({ series, x: length, y })));
}
await cluster.close();

printTable(
  "The paper's experiment, in milliseconds",
  ['Events', 'Matches', 'Full tree', 'Live nodes', 'Tree, dead branches cut', 'manyworlds', 'With CONF(*) > 0.01'],
  table,
);
plotLines('pattern-paper', points, { label: 'Events', type: 'log' }, { label: 'Milliseconds', type: 'log' });
