/** Partitions as answers show them, and in the order that answers have. */
import { take, type Coded } from '../../protocol/columns.ts';
import { sortedOrder } from '../front/sorting.ts';
import { orderByKeys } from './key-order.ts';

/** Code for row `i` of one of the columns that `keys` is code for. */
export const keyCode = (keys: string, column: number): string =>
  `${keys}[${column}].values[${keys}[${column}].codes[i]]`;

/** Rows that are equal in both stay as they were. */
export function orderByTimeAndKey(times: Float64Array, keys: readonly Coded[]): Int32Array {
  const byKey = orderByKeys(keys, times.length);
  return sortedOrder(take(times, byKey)).map((at) => byKey[at]);
}
