/** What every input format provides. */
import type { Coded } from '../../columns/columns.ts';
import type { Input, Row, RowSet } from '../../columns/records.ts';
import type { Document } from '../../documents.ts';
import type { Zone } from '../../time/zone.ts';

/** A worker adds this to an `Input`: the columns that will be asked for, which a format may then read in one pass. */
export type Wanted = { readonly wanted?: readonly (readonly [column: string, kind: Kind])[] | undefined };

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

/** The given stretches of `bytes`, end to end. */
export function excerpt(
  bytes: Buffer,
  rows: Int32Array,
  start: (row: number) => number,
  end: (row: number) => number,
): Uint8Array {
  const copy = new Uint8Array(rows.reduce((size, row) => size + end(row) - start(row), 0));
  let at = 0;
  for (const row of rows) {
    for (let from = start(row), to = end(row); from < to;) copy[at++] = bytes[from++];
  }
  return copy;
}

export function countBytes(bytes: Buffer, byte: number, end = bytes.length): number {
  let count = 0;
  for (let at = bytes.indexOf(byte); at >= 0 && at < end; at = bytes.indexOf(byte, at + 1)) count++;
  return count;
}
