import type { Coded } from '../../protocol/columns/columns.ts';
import type { Records } from '../../protocol/columns/records.ts';
import { concatRows, sortByTime, type Batch } from '../scan/batch.ts';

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

/** Saved rows as one, in time order. There must be some. */
export function joinRows(saved: readonly PatternRows[]): PatternRows {
  return rowsFromBatch(sortByTime(concatRows(saved.map(batchFromRows))), saved[0]);
}

/** The same rows in the shape that can be joined, sorted and taken from. */
export function batchFromRows({ times, probabilities, marks, keys, numbers, values, records }: PatternRows): Batch {
  const columns = [new Float64Array(marks), ...keys, ...numbers, ...values, ...(records ? [records] : [])];
  return { times, probabilities, columns };
}

/** `like` has the same columns. Positions are lost. */
export function rowsFromBatch({ times, probabilities, columns }: Batch, like: PatternRows): PatternRows {
  const rest = columns.slice(1);
  return {
    times,
    probabilities: probabilities as Float64Array,
    marks: new Int32Array(columns[0] as Float64Array),
    positions: new Int32Array(times.length),
    keys: rest.splice(0, like.keys.length) as Coded[],
    numbers: rest.splice(0, like.numbers.length) as Float64Array[],
    values: rest.splice(0, like.values.length) as Coded[],
    records: rest[0] as Records | undefined,
  };
}
