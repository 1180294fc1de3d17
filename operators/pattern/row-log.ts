import { takeCodes, takeNumbers, withRoom } from '../../protocol/columns/arrays.ts';
import { codedFrom, type Value } from '../../protocol/columns/columns.ts';
import type { Records } from '../../protocol/columns/records.ts';
import { ColumnLog } from '../shared/column-log.ts';
import { KeyTable } from '../shared/keys/key-table.ts';
import { TIE } from '../shared/probability/ties.ts';
import { ALTERNATIVE } from './marks.ts';
import type { PatternRows } from './part.ts';
import type { Window } from './window.ts';

/** Stands for a row that has not come yet. */
const NO_ROW = Infinity;

/** The chance that none of an object's rows is true, where `count` of them have probabilities that add up to `sum`. */
export function chanceOfNone(sum: number, count: number): number {
  return count > 1 && sum > 1 - TIE ? 0 : 1 - sum;
}

/**
 * An owner's rows, numbered in order of arrival. Row r lies at index r − `base` of each column.
 * Everything else that an owner holds can be worked out again from the rows since `oldest`.
 */
export class RowLog {
  base = 0;
  /** Rows before this one are out of every window. */
  oldest = 0;
  end = 0;
  times: Float64Array = new Float64Array(0);
  probabilities: Float64Array = new Float64Array(0);
  marks: Int32Array = new Int32Array(0);
  positions: Float64Array = new Float64Array(0);
  keys: Int32Array = new Int32Array(0);
  numbers: Float64Array[] = [];
  readonly values: Value[][] = [];
  /** Absent unless answers show whole rows. */
  records: ColumnLog<Records> | undefined;
  readonly keyTable: KeyTable;
  /** If asked for, the rows of each key are chained: how far on the next one lies, or 0. */
  #gaps: Int32Array | undefined;
  /** For each key, its first row since `oldest` and its latest, both plus 1; or 0. */
  #firsts = new Float64Array(0);
  #latests = new Float64Array(0);

  constructor(keyWidth: number, chainsKeys: boolean) {
    this.keyTable = new KeyTable(keyWidth);
    this.#gaps = chainsKeys ? new Int32Array(0) : undefined;
  }

  /** Appends the part's rows from `from` up to `to`. */
  append(rows: PatternRows, keyIds: Int32Array, from: number, to: number, firstPosition: number): void {
    const [at, length] = [this.end - this.base, to - from];
    const positions = rows.positions.subarray(from, to);
    const put = <A extends Float64Array | Int32Array>(column: A, added: A): A => {
      const roomy = withRoom(column, at + length);
      roomy.set(added.subarray(from, to), at);
      return roomy;
    };
    this.marks = put(this.marks, rows.marks);
    this.keys = put(this.keys, keyIds);
    this.times = put(this.times, rows.times);
    this.probabilities = put(this.probabilities, rows.probabilities);
    this.numbers = rows.numbers.map((added, column) => put(this.numbers[column] ?? new Float64Array(0), added));
    shift(positions, firstPosition, (this.positions = withRoom(this.positions, at + length)), at);
    rows.values.forEach(({ codes, values }, index) => {
      const column = (this.values[index] ??= []);
      for (let i = 0; i < length; i++) column[at + i] = values[codes[from + i]];
    });
    if (rows.records) (this.records ??= new ColumnLog()).append(rows.records.slice(from, to));
    if (this.#gaps) this.#chain((this.#gaps = withRoom(this.#gaps, at + length)), at, at + length);
    this.end += length;
  }

  timeOf(row: number): number {
    return this.times[row - this.base];
  }

  keyOf(row: number): number {
    return this.keys[row - this.base];
  }

  marksOf(row: number): number {
    return this.marks[row - this.base];
  }

  probabilityOf(row: number): number {
    return this.probabilities[row - this.base];
  }

  /** The row after the last of this row's object. */
  objectEnd(row: number): number {
    let end = row + 1;
    while (end < this.end && (this.marks[end - this.base] & ALTERNATIVE) !== 0) end++;
    return end;
  }

  /** The chance that none of the rows of an object is true. */
  chanceOfAbsence(from: number, to: number): number {
    let sum = 0;
    for (let row = from; row < to; row++) sum += this.probabilityOf(row);
    return chanceOfNone(sum, to - from);
  }

  /** The first row of the next object with the same key. */
  nextObject(row: number): number {
    const last = this.objectEnd(row) - 1;
    const gap = (this.#gaps as Int32Array)[last - this.base];
    return gap === 0 ? NO_ROW : last + gap;
  }

  /** The first rows of the key's objects in the window, up to but not including `row`. */
  objectsBefore(row: number, key: number): number[] {
    const objects = [];
    for (let object = this.#firsts[key] - 1; object >= 0 && object < row; object = this.nextObject(object))
      objects.push(object);
    return objects;
  }

  /** The first row whose window is open at `now`, given that none before `from` is. */
  firstInTime(from: number, now: number, window: Window): number {
    const { base, end, times } = this;
    let row = Math.max(from, this.oldest);
    while (row < end && window.hasEnded(times[row - base], now)) row++;
    return row;
  }

  /** Drops the rows whose windows have ended by `now`. They can be read until the next `trim`. */
  expire(now: number, window: Window, from = 0): void {
    const { base, keys } = this;
    const gaps = this.#gaps;
    const oldest = this.firstInTime(from, now, window);
    for (let at = this.oldest - base; gaps && at < oldest - base; at++)
      this.#firsts[keys[at]] = gaps[at] === 0 ? 0 : base + at + gaps[at] + 1;
    this.oldest = oldest;
  }

  /** Frees what the dropped rows held, once they are the greater part. */
  trim(): void {
    const [dead, length] = [this.oldest - this.base, this.end - this.base];
    if (dead === 0 || 2 * dead < length) return;
    const { times, probabilities, marks, positions, keys, numbers } = this;
    for (const column of [times, probabilities, marks, positions, keys, this.#gaps, ...numbers])
      column?.copyWithin(0, dead, length);
    for (const column of this.values) column.splice(0, dead);
    this.base = this.oldest;
  }

  /** A copy of the rows at these indices, which rise. */
  copy(indices: Int32Array): PatternRows {
    return {
      times: takeNumbers(this.times, indices),
      probabilities: takeNumbers(this.probabilities, indices),
      marks: takeCodes(this.marks, indices),
      positions: new Int32Array(indices.length),
      keys: this.keyTable.keysOf(takeCodes(this.keys, indices)),
      numbers: this.numbers.map((column) => takeNumbers(column, indices)),
      values: this.values.map((column) => codedFrom(indices.length, (i) => column[indices[i]])),
      records: this.recordsAt(indices),
    };
  }

  recordsAt(indices: Int32Array): Records | undefined {
    return indices.length > 0 ? this.records?.take(indices, this.base).compact() : undefined;
  }

  #chain(gaps: Int32Array, from: number, to: number): void {
    const firsts = (this.#firsts = withRoom(this.#firsts, this.keyTable.size));
    const latests = (this.#latests = withRoom(this.#latests, this.keyTable.size));
    for (let at = from; at < to; at++) {
      const key = this.keys[at];
      const latest = latests[key] - 1 - this.base;
      if (firsts[key] === 0) firsts[key] = this.base + at + 1;
      else gaps[latest] = at - latest;
      gaps[at] = 0;
      latests[key] = this.base + at + 1;
    }
  }
}

function shift(numbers: Int32Array, by: number, into: Float64Array, at: number): void {
  for (let i = 0; i < numbers.length; i++) into[at + i] = numbers[i] + by;
}
