/** Partitions as answers show them, and in the order that answers have. */
import { take, type Coded, type Value } from '../../../protocol/columns/columns.ts';
import { sortedOrder } from '../../../protocol/columns/sorting.ts';
import type { Program } from '../../../protocol/program.ts';
import { addToDate } from '../../../protocol/time/dates.ts';
import { orderByKeys } from './key-order.ts';

/** Code for row `i` of one of the columns that `keys` is code for. */
export const keyCode = (keys: string, column: number): string =>
  `${keys}[${column}].values[${keys}[${column}].codes[i]]`;

/** Like `keyCode`, for the value that an answer shows. `show` is that of `Scope.dateKey`. */
export const shownKeyCode = (keys: string, column: number, program: Program, show?: (key: Value) => Value): string =>
  show ? program.call(show, keyCode(keys, column)) : keyCode(keys, column);

/** The date of a key, which is spelled in UTC. */
export function dateFromKey(key: Value): number {
  const microseconds = /\.\d{3}(\d{3})Z$/.exec(String(key))?.[1] ?? 0;
  return addToDate(Date.parse(String(key)), +microseconds / 1000);
}

/** Rows that are equal in both stay as they were. */
export function orderByTimeAndKey(times: Float64Array, keys: readonly Coded[]): Int32Array {
  const byKey = orderByKeys(keys, times.length);
  return sortedOrder(take(times, byKey)).map((at) => byKey[at]);
}
