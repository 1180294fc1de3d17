/** Partitions as answers show them, and in the order that answers have. */
import { takeCodes } from '../../../protocol/columns/arrays.ts';
import { trimmed, mapCoded, withCodes, rowCount, type Coded, type Value } from '../../../protocol/columns/columns.ts';
import type { Template } from '../../../protocol/formats/output/template.ts';
import type { Program } from '../../../protocol/program.ts';
import { addToDate } from '../../../protocol/time/dates.ts';
import { orderByKeys, type SortColumn } from './key-order.ts';
import { numbered } from './numbering.ts';

/** Code for row `i` of one of the columns that `keys` is code for. */
export const keyCode = (keys: string, column: number): string =>
  `${keys}[${column}].values[${keys}[${column}].codes[i]]`;

/** Like `keyCode`, for the value that an answer shows. `show` is that of `Scope.dateKey`. */
export const shownKeyCode = (keys: string, column: number, program: Program, show?: (key: Value) => Value): string =>
  show ? program.call(show, keyCode(keys, column)) : keyCode(keys, column);

/** Like `shownKeyCode`, for some rows at once. */
export function shownKeys(column: Coded, rows: Int32Array, show?: (key: Value) => Value): Coded {
  const taken = withCodes(column, takeCodes(column.codes, rows));
  return show ? mapCoded(trimmed(taken), show) : taken;
}

/** The date of a key, which is spelled in UTC. */
export function dateFromKey(key: Value): number {
  const microseconds = /\.\d{3}(\d{3})Z$/.exec(String(key))?.[1] ?? 0;
  return addToDate(Date.parse(String(key)), +microseconds / 1000);
}

/** Answers that go in the order of some columns. An owner can then write its own, and leave only text to be merged. */
export interface Ordering<Chunk, Answer = object> {
  /** At least one column, with a row for each answer. Answers that are equal in all of them keep the order of the rows. */
  keysOf(chunk: Chunk): readonly SortColumn[];
  /** Makes the answer of any row. With `isShared`, its reader may keep it, so what it shares with others is frozen. */
  answersOf(chunk: Chunk, isShared: boolean): (row: number) => Answer;
  /** The same answers, if all their fields are plain values. They are then written much more quickly. */
  readonly template?: Template<Chunk> | undefined;
}

export function mergeInOrder<Chunk, Answer>(ordering: Ordering<Chunk, Answer>, chunks: readonly Chunk[]): Answer[] {
  const keys = chunks.map((chunk) => ordering.keysOf(chunk));
  const order = orderByKeys(keys);
  const [places, answers] = [new Int32Array(order.length), Array<Answer>(order.length)];
  numbered(order, places);
  let first = 0;
  chunks.forEach((chunk, at) => {
    const [answerAt, length] = [ordering.answersOf(chunk, true), rowCount(keys[at][0])];
    for (let row = 0; row < length; row++) answers[places[first + row]] = answerAt(row);
    first += length;
  });
  return answers;
}
