/**
 * Radix partitioning, for batches with too many keys for a partial aggregate to shrink them. Their rows travel as they
 * are, sorted by key group. The owner lets them pile up, and then works through one key group at a time, in the cache.
 */
import type { Stage } from '../operators/operator.ts';
import { sliceRows, concatRows, sortByTime, mapRows, type Batch } from '../operators/scan/batch.ts';
import { compacted } from '../operators/shared/column-log.ts';
import { bucket } from '../operators/shared/keys/grouping.ts';
import { ownersOf, ownerOf, KEY_GROUPS } from '../operators/shared/keys/key-groups.ts';
import { Arena } from '../protocol/columns/arena.ts';
import { takeCodes, sequence } from '../protocol/columns/arrays.ts';
import { sizeOf } from '../protocol/columns/codec.ts';
import {
  slice,
  withCodes,
  PackedCoded,
  packedOf,
  take,
  valueCount,
  type Column,
  type Table,
} from '../protocol/columns/columns.ts';
import { PackedValues } from '../protocol/columns/packed-values.ts';

/** The rows of key group g are from `starts[g]` up to `starts[g + 1]`. Coded columns may list a value more than once. */
export type BinnedRows = { readonly binned: Batch; readonly starts: Int32Array };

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
  const bins = takeCodes(binOf, ownersOf(keys, length, KEY_GROUPS).codes);
  const { rows, starts } = bucket({ codes: bins, size: owners * KEY_GROUPS });
  return Array.from({ length: owners }, (_, owner) => {
    const own = starts.subarray(owner * KEY_GROUPS, (owner + 1) * KEY_GROUPS + 1);
    const taken = rows.subarray(own[0], own[KEY_GROUPS]);
    if (taken.length === 0) return undefined;
    const binned = { ...mapRows(batch, (column) => takeOwn(column, taken)), isSegment: batch.isSegment };
    return { binned, starts: own.map((start) => start - own[0]) };
  });
}

/** Unlike `take`, it does not look for values that repeat, unless they must be many. */
function takeOwn(column: Column, rows: Int32Array): Column {
  if (!('codes' in column)) return compacted(take(column, rows));
  const [codes, values] = [takeCodes(column.codes, rows), packedOf(column)];
  return values.length < rows.length
    ? new PackedCoded(codes, PackedValues.concat([values]))
    : new PackedCoded(sequence(rows.length), values.take(codes));
}

/** The rows that have piled up at an owner. */
export class Bins {
  readonly #stage: Stage;
  readonly #mostBytes: number;
  #parts: BinnedRows[] = [];
  #rows = 0;
  #bytes = 0;
  #sampleAt = 0;

  constructor(stage: Stage, mostBytes: number) {
    [this.#stage, this.#mostBytes] = [stage, mostBytes];
  }

  get areMany(): boolean {
    return this.#rows > FEW_ROWS;
  }

  /** False if they should now be drained. */
  add(part: BinnedRows): boolean {
    this.#parts.push(part);
    this.#rows += part.binned.times.length;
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
  *drain(): Generator<Table | undefined> {
    const [parts, step] = [this.#parts, this.areMany ? 1 : KEY_GROUPS];
    [this.#parts, this.#rows, this.#bytes, this.#sampleAt] = [[], 0, 0, 0];
    for (let keyGroup = 0; parts.length > 0 && keyGroup < KEY_GROUPS; keyGroup += step) {
      const arena = new Arena();
      yield arena.fill(() => {
        const rows = rowsOf(parts, keyGroup, keyGroup + step);
        return rows && this.#stage.split(rows, 1, 0)[0];
      });
      arena.free();
    }
  }
}

function rowsOf(parts: readonly BinnedRows[], from: number, to: number): Batch | undefined {
  const pieces = parts
    .filter(({ starts }) => starts[from] < starts[to])
    .map(({ binned, starts }) =>
      mapRows(binned, (column) =>
        'codes' in column
          ? withCodes(column, column.codes.subarray(starts[from], starts[to]))
          : slice(column, starts[from], starts[to]),
      ),
    );
  if (pieces.length === 0) return undefined;
  // With an empty piece, even a single one has its values made distinct.
  const rows = sortByTime(concatRows([...pieces, sliceRows(pieces[0], 0, 0)]));
  return parts.every(({ binned }) => binned.isSegment) ? { ...rows, isSegment: true } : rows;
}
