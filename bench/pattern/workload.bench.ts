/** One keyed three-event pattern, beside a loop written for it alone; and EXISTS beside that. */
import assert from 'node:assert/strict';
import { Cluster } from 'manyworlds';
import { figure, printTable, race, rate, scaled, verdict } from '../measure.ts';
import { FIELDS, QUERY, countAnswers, eventsOf } from './events.ts';
import { matchByHand } from './loop.ts';

const ROWS = scaled(2_000_000);
const KEYS = 1000;
const events = eventsOf(ROWS, KEYS);
const copied = eventsOf(ROWS, KEYS, false);
const people = { ...events, type: { ...events.type, values: events.type.values.map(() => 'Person') } };
const [one, two] = await Promise.all([1, 2].map((workers) => Cluster.start({ workers })));

const certain = `FROM input (PROBABILITY 1) ${QUERY} ${FIELDS}`;
const ours: string[] = [];
await countAnswers(two, certain, events, ({ a, b, c }) => ours.push([a, b, c].join()));
const theirs = matchByHand(events, KEYS).map(({ a, b, c }) => [a, b, c].join());
assert.deepEqual(ours.toSorted(), theirs.toSorted());

const exists = 'PATTERN EXISTS SEQ(Person{5} p[]) WITHIN 300 RETURN time, confidence, low, high';
await countAnswers(one, exists, people, ({ low, high }) => assert.equal(low, high));

const contenders = {
  'The loop, no probabilities': () => matchByHand(events, KEYS).length,
  'No probabilities, 1 worker': () => countAnswers(one, certain, events),
  '1 worker': () => countAnswers(one, `${QUERY} ${FIELDS}`, events),
  '2 workers': () => countAnswers(two, `${QUERY} ${FIELDS}`, events),
  '1 worker, columns not shared': () => countAnswers(one, `${QUERY} ${FIELDS}`, copied),
  '1 worker, whole rows in answers': () => countAnswers(one, QUERY, events),
  '2 workers, whole rows in answers': () => countAnswers(two, QUERY, events),
  'EXISTS Person{5}, 1 worker': () => countAnswers(one, exists, people),
};
const counts = new Map<string, number>();
const times = await race(
  Object.fromEntries(
    Object.entries(contenders).map(([name, run]) => [name, async () => counts.set(name, await run())]),
  ),
);
await Promise.all([one.close(), two.close()]);

printTable(
  `${QUERY}, on ${figure(ROWS)} events`,
  ['', 'Answers', 'ms', 'Speed'],
  Object.entries(times).map(([name, time]) => [name, figure(counts.get(name) ?? 0), figure(time), rate(ROWS, time)]),
);
const loop = times['The loop, no probabilities'];
printTable(
  'Targets',
  ['Speed of', 'Measured', 'Target', ''],
  [
    ['1 worker, to the loop', ...verdict(loop / times['1 worker'], '≥', 0.25)],
    ['2 workers, to 1', ...verdict(times['1 worker'] / times['2 workers'], '≥', 1.7)],
    ['EXISTS, to 1 worker', ...verdict(times['1 worker'] / times['EXISTS Person{5}, 1 worker'], '≥', 0.1)],
  ],
);
