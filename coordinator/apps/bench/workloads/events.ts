/** The stream that PATTERN is timed on: five types, one event a millisecond, in columns. */
import { seededRandom } from '../../../../operators/shared/probability/random.ts';

export const TYPES = ['A', 'B', 'C', 'D', 'E'];
export const WINDOW = 10_000;
export const QUERY = `PATTERN SEQ(A a, B b, C c) WHERE [key] AND b.value > a.value WITHIN ${WINDOW}`;
/** A match's times, and its confidence. */
export const FIELDS = 'RETURN a.time AS a, b.time AS b, time AS c, confidence';

export type Events = ReturnType<typeof eventsOf>;

/** Probabilities lie between 0.5 and 1. */
export function eventsOf(length: number, keys = 1000, isShared = true) {
  const Memory = isShared ? SharedArrayBuffer : ArrayBuffer;
  const random = seededRandom(1);
  const below = (size: number): number => Math.floor(random() * size);
  const fill = <A extends Float64Array | Int32Array>(column: A, at: (row: number) => number): A => {
    for (let row = 0; row < length; row++) column[row] = at(row);
    return column;
  };
  const floats = (at: (row: number) => number): Float64Array => fill(new Float64Array(new Memory(8 * length)), at);
  const codes = (size: number): Int32Array => fill(new Int32Array(new Memory(4 * length)), () => below(size));
  return {
    time: floats((row) => row),
    type: { codes: codes(TYPES.length), values: TYPES },
    key: codes(keys),
    value: floats(() => below(1000)),
    prob: floats(() => (50 + below(51)) / 100),
  };
}
