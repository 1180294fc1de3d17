/**
 * Radix partitioning, for batches with too many keys for a partial aggregate to shrink them. Their rows travel as they
 * are, sorted by key group. The owner lets them pile up, and then works through one key group at a time, in the cache.
 */
import type { Stage } from '../operators/operator.ts';
import { ones, sortByTime, type Batch } from '../operators/scan/batch.ts';
import { compacted } from '../operators/shared/column-log.ts';
import { bucket } from '../operators/shared/keys/grouping.ts';
import { ownersOf, ownerOf, KEY_GROUPS } from '../operators/shared/keys/key-groups.ts';
import { allocate, Arena } from '../protocol/columns/arena.ts';
import { fillWith, totalLength, takeCodes, sequence } from '../protocol/columns/arrays.ts';
import { sizeOf } from '../protocol/columns/codec.ts';
import {
  concat,
  slice,
  PackedCoded,
  packedOf,
  take,
  valueCount,
  type Column,
  type Table,
} from '../protocol/columns/columns.ts';
import { PackedValues } from '../protocol/columns/packed-values.ts';
import type { Records } from '../protocol/columns/records.ts';
import { ValueTable } from '../protocol/columns/value-table.ts';

/** A coded column travels with its dictionary undone: as a value for each row. */
type Uncoded = Pick<PackedValues, 'words' | 'starts'>;

/** The rows of key group g are from `starts[g]` up to `starts[g + 1]`. */
type BinnedRows = {
  readonly starts: Int32Array;
  /** The batch's columns. One that it has twice is here once. */
  readonly binned: readonly (Float64Array | Records | Uncoded)[];
  /** Where its times, its probabilities (-1 if it has none) and each of its `columns` are in `binned`. */
  readonly places: readonly number[];
  readonly isSegment: boolean;
};

export const isBinned = (part: Table): part is BinnedRows => 'binned' in part;

/** Fewer rows than this fit in the cache without being taken apart. */
const FEW_ROWS = 1 << 16;
/** With so many rows for each key, little more is gained by waiting. */
const ROWS_A_KEY = 12;
const MOST_PARTS = 1 << 10;

/** Each owner's rows, or undefined if the stage is better off splitting this batch itself. */
export function binnedParts(stage: Stage, batch: Batch, owners: number): (BinnedRows | undefined)[] | undefined {
  const { length } = batch.times;
  const keys = stage.keysOf?.(batch);
  if (!keys?.some((key) => 2 * valueCount(key) > length)) return undefined;
  const binOf = sequence(KEY_GROUPS).map((keyGroup) => ownerOf(keyGroup, owners) * KEY_GROUPS + keyGroup);
  const bins = takeCodes(binOf, ownersOf(keys, length, KEY_GROUPS));
  const { rows, starts } = bucket({ codes: bins, size: owners * KEY_GROUPS });
  const all = [batch.times, batch.probabilities, ...batch.columns];
  const distinct = [...new Set(all)].filter((column) => column !== undefined);
  const places = all.map((column) => distinct.indexOf(column as Column));
  return Array.from({ length: owners }, (_, owner) => {
    const own = starts.subarray(owner * KEY_GROUPS, (owner + 1) * KEY_GROUPS + 1);
    const taken = rows.subarray(own[0], own[KEY_GROUPS]);
    if (taken.length === 0) return undefined;
    const binned = distinct.map((column) => {
      if (!('codes' in column)) return compacted(take(column, taken));
      const values = packedOf(column).take(takeCodes(column.codes, taken));
      return { words: values.words, starts: values.starts };
    });
    return { starts: own.map((start) => start - own[0]), binned, places, isSegment: batch.isSegment ?? false };
  });
}

/** The rows that have piled up at an owner. */
export class Bins {
  readonly #stage: Stage;
  readonly #mostBytes: number;
  #parts: BinnedRows[] = [];
  #rows = 0;
  #bytes = 0;
  /** With so many rows, the keys are next counted. */
  #sampleAt = 0;

  constructor(stage: Stage, mostBytes: number) {
    this.#stage = stage;
    this.#mostBytes = mostBytes;
  }

  get areMany(): boolean {
    return this.#rows > FEW_ROWS;
  }

  /** False if they should now be drained. */
  add(part: BinnedRows): boolean {
    this.#parts.push(part);
    this.#rows += part.starts[KEY_GROUPS];
    this.#bytes += sizeOf(part);
    if (this.#bytes > this.#mostBytes || this.#parts.length > MOST_PARTS) return false;
    if (!this.areMany || this.#rows < this.#sampleAt) return true;
    this.#sampleAt = 1.5 * this.#rows;
    // Any key group is a fair sample of the keys.
    const keyGroup = part.starts.findIndex((start) => start > 0) - 1;
    const sample = rowsOf(this.#parts, keyGroup, keyGroup + 1) as Batch;
    return this.#stage.keysOf?.(sample).some((key) => ROWS_A_KEY * valueCount(key) > sample.times.length) === true;
  }

  /** Gives the stage's part for each key group, or if the rows are few, one for them all. Each lasts until the next. */
  *drain(): Generator<{ keyGroup: number; part: Table | undefined }> {
    const [parts, step] = [this.#parts, this.areMany ? 1 : KEY_GROUPS];
    [this.#parts, this.#rows, this.#bytes, this.#sampleAt] = [[], 0, 0, 0];
    for (let keyGroup = 0; parts.length > 0 && keyGroup < KEY_GROUPS; keyGroup += step) {
      const arena = new Arena();
      const rows = arena.fill(() => rowsOf(parts, keyGroup, keyGroup + step));
      yield { keyGroup, part: rows && arena.fill(() => this.#stage.split(rows, 1, 0)[0]) };
      arena.free();
    }
  }
}

/** The rows of the key groups from `from` up to `to`, in time order. */
function rowsOf(all: readonly BinnedRows[], from: number, to: number): Batch | undefined {
  const parts = all.filter(({ starts }) => starts[from] < starts[to]);
  if (parts.length === 0) return undefined;
  const joined: (Column | undefined)[] = [];
  for (const at of parts[0].places.keys()) {
    // A column that every part has twice is joined once.
    const twin = joined.find((_, earlier) => parts.every(({ places }) => places[earlier] === places[at]));
    joined.push(twin ?? columnOf(parts, at, from, to));
  }
  const [times, probabilities, ...columns] = joined;
  const rows = sortByTime({ times, probabilities, columns } as Batch);
  return all.every(({ isSegment }) => isSegment) ? { ...rows, isSegment: true } : rows;
}

/** One column of those rows: that which each part has at `places[at]`. */
function columnOf(parts: readonly BinnedRows[], at: number, from: number, to: number): Column | undefined {
  if (parts.every(({ places }) => places[at] < 0)) return undefined;
  const pieces = parts.map(({ binned, places, starts }) => {
    // The rows of a part without probabilities are certain.
    const column = places[at] < 0 ? ones(starts[to]) : binned[places[at]];
    if (!('words' in column)) return slice(column, starts[from], starts[to]);
    return new PackedValues(column.words, column.starts.subarray(starts[from], starts[to] + 1));
  });
  if (!(pieces[0] instanceof PackedValues)) return concat(pieces as Column[]);
  const length = totalLength(pieces);
  const table = new ValueTable(length >> 2, length);
  const codes = pieces.map((values) => table.codesOf(values as PackedValues));
  return new PackedCoded(fillWith(allocate(Int32Array, length), codes), table.values);
}
