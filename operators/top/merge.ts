import { allocate } from '../../protocol/columns/arena.ts';
import { takeCodes, takeNumbers, rangeOf } from '../../protocol/columns/arrays.ts';
import { mapCoded, take, type Coded } from '../../protocol/columns/columns.ts';
import type { Row } from '../../protocol/columns/records.ts';
import { Vector } from '../../protocol/formats/output/vector.ts';
import type { Named } from '../../protocol/language/tree.ts';
import { Program } from '../../protocol/program.ts';
import type { Scope } from '../scan/scope.ts';
import { shownKeys, shownKeyCode, type Ordering } from '../shared/keys/answer-keys.ts';
import type { TopAnswer } from './answer.ts';
import type { TopChunk } from './listings.ts';
import type { ShownRows } from './shown-rows.ts';

type Answer = TopAnswer<object>;

/** Answers go by time and then by partition. Those that have the same row or partition share it. */
export function orderingOf(
  scope: Scope,
  partition: readonly Named[],
  shown: ShownRows,
  hasOneTime: boolean,
): Ordering<TopChunk, Answer> {
  const { timeline } = scope;
  const program = new Program();
  const shows = partition.map(({ expression }) => scope.dateKey(expression)?.show);
  const fields = partition.map(({ name }, at) => [name, shownKeyCode('keys', at, program, shows[at])] as const);
  const partitionOf = program.build<(keys: readonly Coded[], i: number) => Row>(
    'keys, i',
    `return ${program.object(fields)};`,
  );
  const vector = (of: Vector<TopChunk>['of']): never => new Vector(of) as never;
  const keyVector = (at: number): never =>
    vector(({ keys, listings }, rows) => shownKeys(keys[at], takeCodes(listings.partitions, rows), shows[at]));
  const probability = vector(({ listings }, entries) => takeNumbers(listings.probabilities, entries));
  const shape = shown.template && {
    time: vector(({ listings }, rows) =>
      mapCoded(codedFromRuns(takeNumbers(listings.times, rows)), (time) => timeline?.show(time as number) ?? null),
    ),
    partition: Object.fromEntries(partition.map(({ name }, at) => [name, keyVector(at)])),
    top: [shown.entryOf(probability, shown.template as Row)],
  };
  return {
    template: shape && { shapes: [shape], startsOf: ({ listings }) => listings.starts },
    keysOf: ({ listings, keys }) => [
      ...(hasOneTime ? [] : [listings.times]),
      ...keys.map((key) => take(key, listings.partitions)),
    ],
    answersOf({ listings: { times, partitions, starts, rows, probabilities }, keys, shown: columns }, isShared) {
      const subjectAt = madeOnce(rows, isShared, (row) => shown.subjectAt(columns, row));
      const partitionAt = madeOnce(partitions, isShared, (id) => partitionOf(keys, id));
      let last = { time: NaN, shown: null as Answer['time'] };
      return (at) => {
        const top: object[] = [];
        for (let entry = starts[at]; entry < starts[at + 1]; entry++)
          top.push(shown.entryOf(probabilities[entry], subjectAt(rows[entry])));
        if (timeline && times[at] !== last.time) last = { time: times[at], shown: timeline.show(times[at]) };
        return { time: last.shown, partition: partitionAt(partitions[at]), top };
      };
    },
  };
}

/** Every number up to the largest of `numbers` is among them. If none is there twice, nothing is worth keeping. */
function madeOnce<T>(numbers: Int32Array, isShared: boolean, make: (number: number) => T): (number: number) => T {
  const count = numbers.length && rangeOf(numbers)[1] + 1;
  if (!isShared && count === numbers.length) return make;
  const made: T[] = [];
  while (made.length < count) made.push(isShared ? Object.freeze(make(made.length)) : make(made.length));
  return (number) => made[number];
}

/** Of numbers that are in order. */
function codedFromRuns(numbers: Float64Array): Coded {
  const [codes, values] = [allocate(Int32Array, numbers.length), [numbers[0]]];
  for (let at = 0; at < numbers.length; at++)
    codes[at] = (numbers[at] === values[values.length - 1] ? values.length : values.push(numbers[at])) - 1;
  return { codes, values };
}
