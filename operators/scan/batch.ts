import { concat, slice, take, type Column } from '../../protocol/columns/columns.ts';
import { isSorted, sortedOrder } from '../../protocol/columns/sorting.ts';

/** Rows as an operator sees them: evaluated, with nothing missing that it needs, and each in some world (but see `Scope.keepsGaps`). */
export type Batch = {
  /** In order, unless the operator takes any. All 0 if the input has no time. */
  readonly times: Float64Array;
  /** Set where the times may be out of order. */
  readonly isUnsorted?: true | undefined;
  /** Set if no other batch has a row that is later than its first and earlier than its last. */
  readonly isSegment?: true | undefined;
  /** Absent if the query has none: every row is then certain. */
  readonly probabilities?: Float64Array | undefined;
  /** With alternatives, where each object's rows start, and then the batch's length. No object spans two batches. */
  readonly objects?: Int32Array | undefined;
  /** What the operator asked its scope for. */
  readonly columns: readonly Column[];
};

/** A column that an operator has asked for. */
export class Slot<C extends Column> {
  readonly index: number;

  constructor(index: number) {
    this.index = index;
  }

  of(batch: Batch): C {
    return batch.columns[this.index] as C;
  }
}

/** Columns of one number, which all batches share, and so must not be written to. */
function constant(value: number): (length: number) => Float64Array {
  let column = new Float64Array(0);
  return (length) => {
    if (column.length < length) column = new Float64Array(Math.ceil(1.25 * length)).fill(value);
    return column.subarray(0, length);
  };
}

export const zeros = constant(0);
export const ones = constant(1);

export function probabilitiesOf({ probabilities, times }: Batch): Float64Array {
  return probabilities ?? ones(times.length);
}

/** Numbers the rows by their object, from the `objects` of a batch. */
export function objectOfEachRow<A extends Int32Array | Float64Array>(starts: Int32Array, into: A): A {
  for (let row = 0, object = 0; row < into.length; row++) {
    object += +(row === starts[object + 1]);
    into[row] = object;
  }
  return into;
}

// These are for batches without `objects`.

/** `change` has to give a column of the same kind. */
function mapRows({ times, probabilities, columns }: Batch, change: (column: Column) => Column): Batch {
  return {
    times: change(times) as Float64Array,
    probabilities: probabilities && (change(probabilities) as Float64Array),
    columns: columns.map(change),
  };
}

export const takeRows = (batch: Batch, rows: Int32Array): Batch => mapRows(batch, (column) => take(column, rows));

export const sliceRows = (batch: Batch, start: number, end: number): Batch =>
  start === 0 && end === batch.times.length ? batch : mapRows(batch, (column) => slice(column, start, end));

export function concatRows(batches: readonly Batch[]): Batch {
  return {
    times: concat(batches.map(({ times }) => times)),
    probabilities: batches.some(({ probabilities }) => probabilities)
      ? concat(batches.map(probabilitiesOf))
      : undefined,
    columns: batches[0].columns.map((_, index) => concat(batches.map(({ columns }) => columns[index]))),
  };
}

export function sortByTime(batch: Batch): Batch {
  return isSorted(batch.times) ? batch : takeRows(batch, sortedOrder(batch.times));
}
