import { concat, take } from '../../protocol/columns.ts';
import type { Row } from '../../protocol/records.ts';
import { orderByKeys } from '../keys/key-order.ts';
import { sortedOrder } from '../front/sorting.ts';
import type { Timeline } from '../time/timeline.ts';
import type { TopAnswer, TopEntry } from './answer.ts';
import type { TopChunk } from './listings.ts';
import type { ShownRows } from './shown-rows.ts';

export interface Presentation {
  readonly timeline: Timeline | undefined;
  /** Those of PARTITION BY. */
  readonly names: readonly string[];
  readonly shown: ShownRows;
}

/** In order of time and then of partition. A partition's answers are all in one chunk, and keep their order. */
export function merge(chunks: readonly TopChunk[], presentation: Presentation): TopAnswer[] {
  const answers = ([] as TopAnswer[]).concat(...chunks.map((chunk) => answersIn(chunk, presentation)));
  if (presentation.names.length === 0) return answers;
  const keys = presentation.names.map((_, at) =>
    concat(chunks.map((chunk) => take(chunk.keys[at], chunk.listings.partitions))),
  );
  const byKey = orderByKeys(keys, answers.length);
  const times = take(concat(chunks.map(({ listings }) => listings.times)), byKey);
  return Array.from(sortedOrder(times), (at) => answers[byKey[at]]);
}

function answersIn(
  { listings, keys, shown: columns }: TopChunk,
  { timeline, names, shown }: Presentation,
): TopAnswer[] {
  const { times, starts, probabilities } = listings;
  const rows: Row[] = [];
  const size = listings.rows.reduce((most, row) => Math.max(most, row + 1), 0);
  for (let row = 0; row < size; row++) rows.push(Object.freeze(shown.rowAt(columns, row)));
  const partitions = Array.from({ length: keys[0]?.codes.length ?? 1 }, (_, at) =>
    Object.freeze(Object.fromEntries(keys.map(({ codes, values }, key) => [names[key], values[codes[at]]]))),
  );
  const answers: TopAnswer[] = [];
  for (let at = 0; at < times.length; at++) {
    const top: TopEntry[] = [];
    for (let entry = starts[at]; entry < starts[at + 1]; entry++)
      top.push({ probability: probabilities[entry], row: rows[listings.rows[entry]] });
    const time = at > 0 && times[at] === times[at - 1] ? answers[at - 1].time : (timeline?.show(times[at]) ?? null);
    answers.push({ time, partition: partitions[listings.partitions[at]], top });
  }
  return answers;
}
