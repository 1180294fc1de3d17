/** One pass over a batch of delimited text, which finds its rows and fills in some of its columns. */
import { allocate } from '../../columns/arena.ts';
import { withRoom } from '../../columns/arrays.ts';
import { plural } from '../../errors.ts';
import type { FieldColumn } from '../text/columns.ts';
import type { Spelling } from '../text/dictionary.ts';
import { columnsFor, REHEARSED, loopFor, type RowLoop } from '../text/loop.ts';
import { showLines } from '../text/window.ts';
import { countBytes, likelyLines, type Fault, type Kind, type Wanted } from '../values/rows.ts';
import { rowCode, type Layout } from './loop.ts';
import { quotedBreaks } from './plain.ts';
import { unquoted, QUOTE, RowScanner, SPACE, isBlank } from './scanner.ts';

const HASH = 35;
const SAMPLE_ROWS = 100;
/** No row is plain with these: a run of spaces is one separator, and the others could pass for part of a field. */
const AWKWARD_SEPARATORS = Buffer.from(' "\r\n-+.:TZ0123456789');

const CSV_TEXT: Spelling = { escape: QUOTE, isBareText: true, valueOf: (text) => unquoted(text) || null };

export interface Scanned {
  /** Where each row starts, and then where the text ends. */
  readonly starts: Int32Array;
  readonly lines: number;
  readonly faults: readonly Fault[];
  readonly hasOpenQuote: boolean;
  /** One for each wanted field. */
  readonly columns: readonly FieldColumn[];
}

/** Empty rows and comments are passed over. A row that is broken stays as a row of empty fields, with a fault. */
export function scanRows(bytes: Buffer, layout: Layout, context: Wanted = {}): Scanned {
  const kinds = layout.wanted.map(({ kind }) => kind);
  if (AWKWARD_SEPARATORS.includes(layout.separator)) return scanWith(undefined, bytes, layout, kinds);
  const code = (loop: RowLoop): string => rowCode(layout, lengthsIn(bytes, layout), loop);
  const loop = loopFor(layout, kinds, code, () => scanRows(rehearsal(layout), layout));
  return loop.during(context, () => scanWith(loop, bytes, layout, kinds));
}

function scanWith(loop: RowLoop | undefined, bytes: Buffer, layout: Layout, kinds: readonly Kind[]): Scanned {
  const { newline, width, wanted } = layout;
  const room = Math.min(likelyLines(bytes, newline), Math.ceil(bytes.length / width)) + 2;
  const columns = columnsFor(kinds, room, bytes, CSV_TEXT, loop);
  const scanner = new RowScanner(bytes, layout);
  const fields = new Int32Array(width + 1);
  const faults: Fault[] = [];
  let starts: Int32Array = allocate(Int32Array, room).fill(0, 0, 1);
  let [rows, piece] = [0, { base: 0, end: 0 }];
  const breaksBefore = quotedBreaks;
  for (let start = 0; start < bytes.length; start = starts[rows]) {
    if (rows + 1 === starts.length) {
      starts = withRoom(starts, rows + 2);
      for (const column of columns) column.makeRoom(starts.length);
    }
    if (loop && start >= piece.end) piece = showLines(bytes, start, newline);
    const plain = loop?.read(columns, starts, rows, piece) ?? 0;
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
  for (const column of columns) column.finish(rows);
  const lines = quotedBreaks === breaksBefore ? scanner.lines : countBytes(bytes, newline);
  return { starts: starts.subarray(0, rows + 1), lines, faults, columns, hasOpenQuote: scanner.hasOpenQuote };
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

/** For each field, its lengths in the first rows. */
function lengthsIn(bytes: Buffer, layout: Layout): number[][] {
  const scanner = new RowScanner(bytes, layout);
  const starts = new Int32Array(layout.width + 1);
  const lengths = Array.from({ length: layout.width }, (): number[] => []);
  for (let row = 0; row < SAMPLE_ROWS && scanner.at < bytes.length; row++) {
    if (scanner.scan(starts, 0, layout.width) !== layout.width) continue;
    lengths.forEach((own, field) => own.push(starts[field + 1] - starts[field] - 1));
  }
  return lengths;
}

function rehearsal({ separator, newline, width }: Layout): Buffer {
  const [between, after] = String.fromCharCode(separator, newline);
  const rows = [...REHEARSED, `"1""${after}"`, '"2024-01-01 00:00:00"']
    .filter((field) => !field.includes(between))
    .map((field) => `${field}${between}`.repeat(width).slice(0, -1));
  return Buffer.from([after, `\r${after}`].flatMap((ending) => rows.map((row) => row + ending)).join(''));
}
