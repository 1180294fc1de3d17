import type { Coded, Column } from '../../protocol/columns.ts';
import type { Listing } from './compact-set.ts';

/** An answer that has not left its owner. */
export interface Due extends Listing {
  readonly time: number;
  readonly partition: number;
}

/** Answers in columns. The entries of answer i are from `starts[i]` up to `starts[i + 1]`. */
export type Listings = {
  readonly times: Float64Array;
  readonly partitions: Int32Array;
  readonly starts: Int32Array;
  readonly rows: Int32Array;
  readonly probabilities: Float64Array;
};

/** Answers of many times, with each row and each partition that they name given once. */
export type TopChunk = {
  readonly time: number;
  readonly listings: Listings;
  readonly keys: readonly Coded[];
  readonly shown: readonly Column[];
};

/** The two arrays give each row's and each partition's new number. */
export function pack(answers: readonly Due[], newRows: Int32Array, newPartitions: Int32Array): Listings {
  const size = answers.reduce((sum, { rows }) => sum + rows.length, 0);
  const listings = {
    times: new Float64Array(answers.length),
    partitions: new Int32Array(answers.length),
    starts: new Int32Array(answers.length + 1),
    rows: new Int32Array(size),
    probabilities: new Float64Array(size),
  };
  answers.forEach(({ time, partition, rows, probabilities }, at) => {
    const start = listings.starts[at];
    listings.times[at] = time;
    listings.partitions[at] = newPartitions[partition];
    listings.starts[at + 1] = start + rows.length;
    for (let entry = 0; entry < rows.length; entry++) {
      listings.rows[start + entry] = newRows[rows[entry]];
      listings.probabilities[start + entry] = probabilities[entry];
    }
  });
  return listings;
}

export function unpack(listings: Listings, newRows: Int32Array, newPartitions: Int32Array): Due[] {
  const { times, partitions, starts, rows, probabilities } = listings;
  return Array.from(times, (time, at) => ({
    time,
    partition: newPartitions[partitions[at]],
    rows: Array.from(rows.subarray(starts[at], starts[at + 1]), (row) => newRows[row]),
    probabilities: Array.from(probabilities.subarray(starts[at], starts[at + 1])),
  }));
}
