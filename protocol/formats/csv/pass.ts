/** One pass over a batch of delimited text, which finds its rows and fills in some of its columns. */
import { withRoom } from '../../columns/arrays.ts';
import { plural } from '../../errors.ts';
import { countBytes, type Fault } from '../values/rows.ts';
import { NumberColumn, TextColumn, type FieldColumn } from './columns.ts';
import { rowLoopFor, type Layout, type RowLoop } from './loop.ts';
import { fillWindow, quotedBreaks } from './plain.ts';
import { RowScanner, SPACE, isBlank } from './scanner.ts';

const HASH = 35;
const SAMPLE_BYTES = 16_384;
/** No row is plain with these: a run of spaces is one separator, and the others could pass for part of a field. */
const AWKWARD_SEPARATORS = Buffer.from(' "\r\n-0123456789');

export interface Scanned {
  /** Where each row starts, and then where the text ends. */
  readonly starts: Int32Array;
  readonly lines: number;
  readonly faults: readonly Fault[];
  /** One for each wanted field. */
  readonly columns: readonly FieldColumn[];
}

/** Empty rows and comments are passed over. A row that is broken stays as a row of empty fields, with a fault. */
export function scanRows(bytes: Buffer, layout: Layout): Scanned {
  const { newline, width, wanted } = layout;
  const loop = AWKWARD_SEPARATORS.includes(layout.separator) ? undefined : loopFor(layout);
  const columns = wanted.map(({ kind }) => (kind === 'text' ? new TextColumn(bytes) : new NumberColumn()));
  const scanner = new RowScanner(bytes, layout);
  const fields = new Int32Array(width + 1);
  const faults: Fault[] = [];
  let starts: Int32Array = new Int32Array(1);
  let [rows, base, end] = [0, 0, 0];
  const breaksBefore = quotedBreaks;
  loop?.reset();
  for (let start = 0; start < bytes.length; start = starts[rows]) {
    if (rows + 1 === starts.length) {
      starts = withRoom(starts, Math.max(rows, likelyRows(bytes, layout)) + 2);
      for (const column of columns) column.makeRoom(starts.length);
    }
    if (loop && start >= end) [base, end] = [start, fillWindow(bytes, start, newline)];
    const plain = loop ? loop.read(columns, starts, rows, base, end) - rows : 0;
    rows += plain;
    scanner.lines += plain;
    if (plain > 0) continue;

    scanner.at = start;
    const problem = scanOddRow(bytes, layout, scanner, fields);
    if (problem !== NOT_A_ROW) {
      if (problem) {
        const value = bytes.toString('utf8', start, Math.min(scanner.at, start + 400)).trimEnd();
        faults.push({ row: rows, value, problem });
        fields.fill(start);
      }
      for (let slot = 0; slot < wanted.length; slot++) {
        const { field } = wanted[slot];
        columns[slot].put(rows, fields[field], Math.max(fields[field], fields[field + 1] - 1));
      }
      rows++;
    }
    starts[rows] = scanner.at;
  }
  const lines = quotedBreaks === breaksBefore ? scanner.lines : countBytes(bytes, newline);
  return { starts: starts.subarray(0, rows + 1), lines, faults, columns };
}

function likelyRows(bytes: Buffer, { newline, width }: Layout): number {
  const lines = countBytes(bytes, newline, SAMPLE_BYTES) * Math.max(1, (1.1 * bytes.length) / SAMPLE_BYTES);
  return Math.ceil(Math.min(lines, bytes.length / width));
}

const NOT_A_ROW = Symbol('an empty row or a comment');

/** Finds where the fields of the scanner's next row start, and says what is wrong with it, if anything. */
function scanOddRow(
  bytes: Buffer,
  { separator, width }: Layout,
  scanner: RowScanner,
  fields: Int32Array,
): string | typeof NOT_A_ROW | undefined {
  const start = scanner.at;
  const count = scanner.scan(fields, 0, width);
  const { flaw } = scanner;
  if (isBlank(bytes, start, scanner.at, separator)) return NOT_A_ROW;
  if (count === width && !flaw) return undefined;
  if (bytes[start] === HASH && (count === 1 || bytes[start + 1] <= SPACE || bytes[start + 1] === HASH))
    return NOT_A_ROW;
  const hasEmptyTail = count > width && isBlank(bytes, fields[width], scanner.at, separator);
  if (hasEmptyTail || flaw) return flaw;
  return `has ${plural(count, 'field')}, but the header names ${plural(width, 'column')}`;
}

/** The rehearsal's columns are kept: once a class has no instance, V8 drops the code that it compiled for it. */
const loops = new Map<string, { loop: RowLoop; rehearsed?: Scanned }>();
const MOST_LOOPS = 256;

function loopFor(layout: Layout): RowLoop {
  const key = JSON.stringify(layout);
  let known = loops.get(key);
  if (!known) {
    if (loops.size === MOST_LOOPS) loops.clear();
    loops.set(key, (known = { loop: rowLoopFor(layout) }));
    known.rehearsed = scanRows(rehearsal(layout), layout);
  }
  return known.loop;
}

/** Rows that take every branch of a loop. V8 leaves out those that it has not seen taken, and compiles anew at each. */
function rehearsal({ separator, newline, width }: Layout): Buffer {
  const [between, after] = String.fromCharCode(separator, newline);
  const spellings = ['-1234567.1234567', `"1""${after}"`, '-1234567,1234567', '1', '1', '12', '123', '-0', ''];
  const rows = spellings
    .filter((field) => !field.includes(between))
    .map((field) => `${field}${between}`.repeat(width).slice(0, -1));
  return Buffer.from(
    [after, `\r${after}`]
      .flatMap((ending) => rows.map((row) => row + ending))
      .join('')
      .repeat(3),
  );
}
