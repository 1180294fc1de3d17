import { withRoom } from '../../protocol/columns/arrays.ts';
import type { Coded, Column } from '../../protocol/columns/columns.ts';
import type { Listing } from './compact-set.ts';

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

/** Listings that can be added to. */
export class ListingLog {
  length = 0;
  #times: Float64Array = new Float64Array(0);
  #partitions: Int32Array = new Int32Array(0);
  #starts: Int32Array = new Int32Array(1);
  #rows: Int32Array = new Int32Array(0);
  #probabilities: Float64Array = new Float64Array(0);

  get entries(): number {
    return this.#starts[this.length];
  }

  /** A view, until the log next changes. */
  get all(): Listings {
    const { length, entries } = this;
    return {
      times: this.#times.subarray(0, length),
      partitions: this.#partitions.subarray(0, length),
      starts: this.#starts.subarray(0, length + 1),
      rows: this.#rows.subarray(0, entries),
      probabilities: this.#probabilities.subarray(0, entries),
    };
  }

  add(time: number, partition: number, { rows, probabilities }: Listing): void {
    const start = this.#open(time, partition, rows.length);
    const [ownRows, ownProbabilities] = [this.#rows, this.#probabilities];
    for (let entry = 0; entry < rows.length; entry++) {
      ownRows[start + entry] = rows[entry];
      ownProbabilities[start + entry] = probabilities[entry];
    }
  }

  /** Adds the chosen ones of some other listings, in that order. */
  copy({ times, partitions, starts, rows, probabilities }: Listings, chosen: Iterable<number> = times.keys()): this {
    for (const at of chosen) {
      const start = this.#open(times[at], partitions[at], starts[at + 1] - starts[at]);
      this.#rows.set(rows.subarray(starts[at], starts[at + 1]), start);
      this.#probabilities.set(probabilities.subarray(starts[at], starts[at + 1]), start);
    }
    return this;
  }

  clear(): void {
    this.length = 0;
  }

  /** Takes out the first so many. */
  shift(count: number): Listings {
    const { times, partitions, starts, rows, probabilities } = this.all;
    const entries = starts[count];
    const taken = {
      times: times.slice(0, count),
      partitions: partitions.slice(0, count),
      starts: starts.slice(0, count + 1),
      rows: rows.slice(0, entries),
      probabilities: probabilities.slice(0, entries),
    };
    for (const column of [times, partitions]) column.copyWithin(0, count);
    for (const column of [rows, probabilities]) column.copyWithin(0, entries);
    this.length -= count;
    for (let at = 0; at <= this.length; at++) starts[at] = starts[at + count] - entries;
    return taken;
  }

  #open(time: number, partition: number, size: number): number {
    const at = this.length++;
    const start = this.#starts[at];
    if (at === this.#times.length) {
      this.#times = withRoom(this.#times, at + 1);
      this.#partitions = withRoom(this.#partitions, at + 1);
      this.#starts = withRoom(this.#starts, this.#times.length + 1);
    }
    this.#rows = withRoom(this.#rows, start + size);
    this.#probabilities = withRoom(this.#probabilities, start + size);
    this.#times[at] = time;
    this.#partitions[at] = partition;
    this.#starts[at + 1] = start + size;
    return start;
  }
}
