import { concatArrays, takeCodes } from '../../protocol/columns/arrays.ts';
import { concat, take, type Coded, type Column } from '../../protocol/columns/columns.ts';
import type { Records } from '../../protocol/columns/records.ts';
import { sortedOrder } from '../../protocol/columns/sorting.ts';

/** Rows as an owner takes them, and as it saves them. */
export type PatternRows = {
  readonly marks: Int32Array;
  /** Each row's place in its batch, which orders answers across owners. */
  readonly positions: Int32Array;
  /** A match lies within one key. */
  readonly keys: readonly Coded[];
  readonly times: Float64Array;
  readonly probabilities: Float64Array;
  readonly numbers: readonly Float64Array[];
  readonly values: readonly Coded[];
  readonly records?: Records | undefined;
};

/** Every owner gets a part of every batch, so that all count positions alike, and cut their chunks at the same times. */
export type PatternPart = {
  readonly batchLength: number;
  readonly cuts: Float64Array;
  /** The first owner hears which types the batch had. */
  readonly types?: readonly string[] | undefined;
  readonly rows?: PatternRows | undefined;
};

/** Lays saved rows end to end, and takes some: by default all, in time order. There must be some. Positions are lost. */
export function joinRows(
  saved: readonly PatternRows[],
  rows = sortedOrder(concat(saved.map(({ times }) => times))),
): PatternRows {
  const join = <C extends Column>(of: (some: PatternRows) => C): C => take(concat(saved.map(of)), rows);
  const allMarks = saved.map(({ marks }) => marks);
  const [first] = saved;
  return {
    times: join(({ times }) => times),
    probabilities: join(({ probabilities }) => probabilities),
    marks: takeCodes(concatArrays(Int32Array, allMarks), rows),
    positions: new Int32Array(rows.length),
    keys: first.keys.map((_, at) => join(({ keys }) => keys[at])),
    numbers: first.numbers.map((_, at) => join(({ numbers }) => numbers[at])),
    values: first.values.map((_, at) => join(({ values }) => values[at])),
    records: first.records && join(({ records }) => records as Records),
  };
}
