import { concat, take, type Coded } from '../../protocol/columns/columns.ts';
import type { Row } from '../../protocol/columns/records.ts';
import type { Named } from '../../protocol/language/tree.ts';
import { Program } from '../../protocol/program.ts';
import type { Scope } from '../scan/scope.ts';
import { orderByTimeAndKey, shownKeyCode } from '../shared/keys/answer-keys.ts';
import type { Timeline } from '../shared/windows/timeline.ts';
import type { TopAnswer } from './answer.ts';
import type { TopChunk } from './listings.ts';
import type { ShownRows } from './shown-rows.ts';

type Answer = TopAnswer<object>;

/** Makes answers of the owners' chunks. Those that have the same row or partition share it, frozen. */
export class Merger {
  readonly #timeline: Timeline | undefined;
  readonly #shown: ShownRows;
  readonly #partitionAt: (keys: readonly Coded[], i: number) => Row;

  constructor(scope: Scope, partition: readonly Named[], shown: ShownRows) {
    this.#timeline = scope.timeline;
    this.#shown = shown;
    const program = new Program();
    const fields = partition.map(
      ({ name, expression }, at) => [name, shownKeyCode('keys', at, program, scope.dateKey(expression)?.show)] as const,
    );
    this.#partitionAt = program.build('keys, i', `return Object.freeze(${program.object(fields)});`);
  }

  /** In order of time and then of partition. A partition's answers are all in one chunk, and keep their order. */
  merge(chunks: readonly TopChunk[]): Answer[] {
    const answers: Answer[] = [];
    for (const chunk of chunks) this.#addAnswers(chunk, answers);
    if (chunks[0].keys.length === 0) return answers;
    const times = concat(chunks.map(({ listings }) => listings.times));
    if (times.every((time, at) => at === 0 || time > times[at - 1])) return answers;
    const keys = chunks[0].keys.map((_, at) =>
      concat(chunks.map((chunk) => take(chunk.keys[at], chunk.listings.partitions))),
    );
    const order = orderByTimeAndKey(times, keys);
    return answers.map((_, at) => answers[order[at]]);
  }

  #addAnswers({ listings, keys, shown }: TopChunk, answers: Answer[]): void {
    const { times, starts, probabilities } = listings;
    const rows = madeOnce(listings.rows, (row) => this.#shown.subjectAt(shown, row));
    const partitions = madeOnce(listings.partitions, (partition) => this.#partitionAt(keys, partition));
    for (let at = 0, time: Answer['time'] = null; at < times.length; at++) {
      const top: object[] = [];
      for (let entry = starts[at]; entry < starts[at + 1]; entry++)
        top.push(this.#shown.entryOf(probabilities[entry], rows[listings.rows[entry]]));
      if (this.#timeline && (at === 0 || times[at] !== times[at - 1])) time = this.#timeline.show(times[at]);
      answers.push({ time, partition: partitions[listings.partitions[at]], top });
    }
  }
}

/** Every number up to the largest of `numbers` is among them. */
function madeOnce<T>(numbers: Int32Array, make: (number: number) => T): T[] {
  const made: T[] = [];
  for (let at = 0; at < numbers.length; at++) while (made.length <= numbers[at]) made.push(make(made.length));
  return made;
}
