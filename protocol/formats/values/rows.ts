/** What every input format provides. */
import type { Coded } from '../../columns/columns.ts';
import type { Input, Row, RowSet } from '../../columns/records.ts';
import type { Document } from '../../documents.ts';
import { ManyworldsError } from '../../errors.ts';
import type { Zone, ZoneOptions } from '../../time/zone.ts';
import { viewOf } from './lanes.ts';

/** A worker adds this to an `Input`: the columns that will be asked for, which a format may then read in one pass. */
export type Wanted = {
  readonly wanted?: readonly (readonly [column: string, kind: Kind])[] | undefined;
  /** Stands for the query, whose dictionaries may then last from batch to batch. */
  readonly query?: object | undefined;
  /** Whether a text column may list a value for each row, which saves looking for repeats where there are few. */
  readonly mayRepeat?: boolean | undefined;
  /** Of the query's `Reading`. */
  readonly zone?: ZoneOptions | undefined;
};

/** Text that was cut blindly has turned out to end inside a row, or to have another header. */
export class Miscut extends ManyworldsError {
  override name = 'Miscut';
}

export const MAX_COLUMNS = 16_384;

/** How a query reads a column. */
export type Kind = 'number' | 'date' | 'text';

/** What a column's values look like. `digits` are numbers that a double would round. */
export type Look = Kind | 'duration' | 'digits';

/** Why a row cannot be used. The problem reads on from the column and the value: "is not a number". */
export interface Fault {
  readonly row: number;
  readonly column?: string | undefined;
  readonly value?: unknown;
  readonly problem: string;
}

/** How text becomes numbers and dates, and who hears of what cannot. */
export interface Reading {
  readonly zone: Zone;
  /** In lower case. */
  readonly missing: ReadonlySet<string>;
  /** The Bayesian networks that expressions may name. */
  readonly networks?: Readonly<Record<string, Document>> | undefined;
  report(fault: Fault): void;
}

/** Which columns a query reads as numbers or dates. In its answers, the others stay as the input has them. */
export interface Typing {
  readonly reading: Reading;
  readonly kinds: ReadonlyMap<string, Kind>;
}

/** An opened batch. A column is parsed only when it is asked for; one that is not there is all null. */
export interface Rows extends RowSet {
  /** How far this batch moves the line number on. */
  readonly lines: number;
  readonly columns: readonly string[];
  /** Rows that are broken whichever columns are read. */
  readonly faults: readonly Fault[];
  numbers(column: string, reading: Reading): Float64Array;
  dates(column: string, reading: Reading): Float64Array;
  values(column: string, reading: Reading): Coded;
  /** For a column that the format itself types as dates: whether they are days, or have a time of day. */
  dateTypeOf?(column: string): 'day' | 'timestamp' | undefined;
  row(index: number, typing?: Typing): Row;
  /** The row's line within the batch, from 0. */
  lineOf(index: number): number;
}

/** What is known about a text source before any of it is read. */
export interface Hints {
  /** The words of the query, in lower case: the header is the line that has most of them. */
  readonly words: ReadonlySet<string>;
  readonly separator?: string | undefined;
  readonly decimal?: '.' | ',' | undefined;
}

/** The top of a text source: what stands before its rows, and what that says about them. */
export interface Head {
  /** In bytes. */
  readonly length: number;
  readonly lines: number;
  /** How many lines with something in them, comments aside, stand before the rows, besides the header. */
  readonly passedOver?: number;
  /** The byte that ends a line. */
  readonly newline: number;
  /** The length of the whole rows at the start of `bytes`. */
  cut(bytes: Buffer): number;
  input(bytes: Uint8Array): Input;
  /** The same but for its `bytes`, which will be cut at line breaks with no look at them. Opening it may throw a `Miscut`. */
  readonly blindInput: Input;
  /** Where a header with other columns starts in some whole rows, and the head from there on. It may blank out others. */
  next?(rows: Buffer): { readonly start: number; readonly head: Head } | undefined;
}

export interface Format {
  /** True if the first rows list all the columns that there will be. */
  readonly hasHeader: boolean;
  open(input: Input): Rows;
  /** For formats that come as text. Undefined means that more bytes are needed, which `isAll` rules out. */
  head?(bytes: Buffer, isAll: boolean, hints: Hints): Head | undefined;
}

/** Names are the same if they differ only in letter case, or in the spaces around them. */
export function fold(name: string): string {
  return name.trim().normalize().toLowerCase();
}

export function bufferFrom(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** To the start of `into`. From shared memory `copy` and `set` are several times slower, as they must be atomic. */
export function copyBytes(bytes: Uint8Array, into: Buffer): Buffer {
  return bytes.length > 0 ? into.fill(bytes, 0, bytes.length) : into;
}

/** The given rows of a text, end to end, and where each of them then starts. `endOf` gives a row's end. */
export function excerpt(
  bytes: Uint8Array,
  starts: ArrayLike<number>,
  rows: Int32Array,
  endOf?: (row: number) => number,
): { bytes: Uint8Array; starts: Int32Array } {
  const places = new Int32Array(rows.length + 1);
  for (let at = 0; at < rows.length; at++)
    places[at + 1] = places[at] + (endOf ? endOf(rows[at]) : starts[rows[at] + 1]) - starts[rows[at]];
  const copy = new Uint8Array(places[rows.length]);
  const [from, to] = [viewOf(bytes), viewOf(copy)];
  for (let at = 0; at < rows.length; at++)
    copyWords(from, starts[rows[at]] - places[at], to, places[at], places[at + 1]);
  return { bytes: copy, starts: places };
}

/** Fills `to` from `start` up to `end`, with what lies `shift` further on in `from`. */
export function copyWords(from: DataView, shift: number, to: DataView, start: number, end: number): void {
  for (let at = start; at < end - 4; at += 4) to.setInt32(at, from.getInt32(at + shift, true), true);
  if (end - start >= 4) to.setInt32(end - 4, from.getInt32(end - 4 + shift, true), true);
  else for (let at = start; at < end; at++) to.setUint8(at, from.getUint8(at + shift));
}

export function countBytes(bytes: Buffer, byte: number, end = bytes.length): number {
  let count = 0;
  for (let at = bytes.indexOf(byte); at >= 0 && at < end; at = bytes.indexOf(byte, at + 1)) count++;
  return count;
}

const SAMPLE_BYTES = 4096;

/** A little more than the start of a text suggests that it has. */
export function likelyLines(bytes: Buffer, newline: number): number {
  return Math.ceil(countBytes(bytes, newline, SAMPLE_BYTES) * Math.max(1, (1.1 * bytes.length) / SAMPLE_BYTES));
}
