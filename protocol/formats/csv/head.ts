/** Finds a delimited file's header, separator and decimal mark, under whatever titles and comments stand above. */
import { DataError } from '../../errors.ts';
import { MAX_COLUMNS, bufferFrom, fold, type Hints } from '../values/rows.ts';
import { decimalOf, type Decimal } from '../values/values.ts';
import { columnsFrom, isHeader } from './later-heads.ts';
import { LINE_FEED, RETURN, RowScanner, SPACE, fieldTexts, wholeRows, type Delimiters } from './scanner.ts';

const COMMA = 44;
const SAMPLE_LINES = 200;
const SEPARATORS = Buffer.from(',;\t| ');

export type Dialect = Delimiters & {
  readonly columns: readonly string[];
  /** Each column's decimal mark, where that is known. */
  readonly decimals?: readonly (Decimal | null)[] | undefined;
};

interface Line {
  readonly fields: readonly string[];
  /** In bytes and in lines, from the start of the file. */
  readonly end: number;
  readonly lines: number;
}

interface Candidate {
  readonly separator: number;
  readonly header: Line;
  readonly rows: readonly Line[];
  /** How many of the query's words the header has. */
  readonly known: number;
  /** Whether the row below has as many fields, and more than one. */
  readonly fits: boolean;
}

function firstLines(bytes: Buffer, delimiters: Delimiters): Line[] {
  const whole = bytes.subarray(0, bytes.lastIndexOf(delimiters.newline) + 1);
  const scanner = new RowScanner(whole, delimiters);
  const starts = new Int32Array(MAX_COLUMNS + 2);
  const lines: Line[] = [];
  while (scanner.at < whole.length && lines.length < SAMPLE_LINES) {
    const length = Math.min(scanner.scan(starts, 0, MAX_COLUMNS + 1), MAX_COLUMNS + 1);
    const fields = fieldTexts(whole, starts, length);
    if (fields.some(Boolean)) lines.push({ fields, end: scanner.at, lines: scanner.lines });
  }
  return lines;
}

const isComment = (line: Line): boolean => line.fields[0].startsWith('#');

/** Whether the first row has words such as °C and km/h, with no number among them, where the second has several. */
function isUnits([first, second]: readonly Line[]): boolean {
  const isNumeric = (field: string): boolean => /^[+-]?\.?\d/.test(field);
  if (!second || isComment(first) || first.fields.some(isNumeric) || second.fields.filter(isNumeric).length < 2)
    return false;
  return second.fields.some((field, at) => isNumeric(field) && !/^(|na|nan|null)$/i.test(first.fields[at] ?? ''));
}

function namesOf(header: Line): string[] {
  return header.fields.map((name, at) => (at === 0 ? name.replace(/^#\s*(?=.)/, '') : name).trim());
}

function candidates(bytes: Buffer, delimiters: Delimiters, { words }: Hints): Candidate[] {
  const lines = firstLines(bytes, delimiters);
  return lines.map((header, at) => {
    const rows = lines.slice(at + 1);
    const width = rows.find((row) => !isComment(row))?.fields.length ?? 0;
    const fits = width > 1 && width === header.fields.length;
    const isProse = !fits && width > 0 && (delimiters.separator === SPACE || isComment(header));
    const names = new Set(isProse ? [] : namesOf(header).map(fold));
    const known = [...names].filter((name) => words.has(name)).length;
    return { separator: delimiters.separator, header, rows, known, fits };
  });
}

/** Of two equal candidates the earlier wins: the more usual separator, then the higher line. */
function merit({ known, fits, separator, header }: Candidate): number {
  const isTable = fits && !isComment(header) && (known > 0 || (separator !== SPACE && header.fields.every(Boolean)));
  return 2 * known + +isTable;
}

/** The dialect, and the last line before the rows; or undefined while a header and a row have yet to come. */
export function findHeader(
  bytes: Buffer,
  isAll: boolean,
  hints: Hints,
): { dialect: Dialect; last: Line; passedOver: number } | undefined {
  const firstReturn = bytes.indexOf(RETURN);
  const endsByReturn = firstReturn >= 0 && firstReturn < bytes.length - 2 && !bytes.subarray(0, -1).includes(LINE_FEED);
  const newline = endsByReturn ? RETURN : LINE_FEED;
  const separators = hints.separator === undefined ? SEPARATORS : Buffer.from(hints.separator);
  // Those that do not occur all give the same candidates.
  const absent = separators.find((separator) => !bytes.includes(separator));
  const all = [...separators]
    .filter((separator) => separator === absent || bytes.includes(separator))
    .flatMap((separator) => candidates(bytes, { separator, newline }, hints));
  const likeliest = all.reduce((a, b) => (merit(b) > merit(a) ? b : a), all[0]) as Candidate | undefined;
  if (!likeliest) return undefined;
  // A header that comes again further down, perhaps with more columns, must not hide the rows under the first.
  const known = new Set(namesOf(likeliest.header).map(fold));
  const isEarlierForm = ({ header }: Candidate): boolean =>
    header.fields.length > 1 && !isComment(header) && header.fields.every((name) => known.has(fold(name)));
  const peers = all.filter((candidate) => candidate.separator === likeliest.separator);
  const best = peers.find((candidate) => candidate === likeliest || isEarlierForm(candidate)) ?? likeliest;

  const { separator, header, rows } = best;
  // A header that is written as a comment may have more of them, such as a line of units, below it.
  const firstRow = isComment(header) ? rows.findIndex((row) => !isComment(row)) : +isUnits(rows);
  const isSure = rows.length > 0 && firstRow >= 0 && (merit(best) > 0 || rows.length >= 20);
  if (!isAll && !(isSure && wholeRows(bytes, { separator, newline }) > header.end)) return undefined;
  if (header.fields.length > MAX_COLUMNS) throw new DataError(`The header has more than ${MAX_COLUMNS} columns.`);

  const names = namesOf(header);
  if (names.at(-1) === '' && rows[firstRow]?.fields.length === names.length - 1) names.pop();
  const columns = columnsFrom(names);
  const decimals = hints.decimal ? columns.map(() => hints.decimal ?? null) : decimalsOf(best, columns, hints);
  const passedOver =
    peers.slice(0, peers.indexOf(best)).filter((candidate) => !isComment(candidate.header)).length + +isUnits(rows);
  const last = firstRow > 0 ? rows[firstRow - 1] : header;
  return { dialect: { separator, newline, columns, decimals }, last, passedOver };
}

function provenIn(rows: readonly Line[], columns: readonly string[]): (Decimal | undefined)[] {
  return columns.map((_, at) =>
    rows.reduce<Decimal | undefined>((mark, row) => mark ?? decimalOf(row.fields[at] ?? ''), undefined),
  );
}

/** The decimal marks that the first of these rows leave no doubt about. */
export function provenDecimals(rows: Uint8Array, dialect: Dialect): (Decimal | undefined)[] {
  return provenIn(firstLines(bufferFrom(rows), dialect), dialect.columns);
}

/** A column's own first values decide. Where they do not, the query's other columns are a hint, but no proof. */
function decimalsOf({ separator, rows: all }: Candidate, columns: string[], { words }: Hints): (Decimal | null)[] {
  const namesOthers = ({ fields }: Line): boolean =>
    isHeader(fields, columns) && columnsFrom(fields).join() !== columns.join();
  const nextHeader = all.findIndex(namesOthers);
  const rows = nextHeader < 0 ? all : all.slice(0, nextHeader);
  const proven = provenIn(rows, columns);
  const others = new Set(proven.filter((_, at) => words.has(fold(columns[at]))));
  return proven.map((mark, at) => {
    if (mark) return mark;
    if (others.has(',') && separator !== COMMA) return 'likely ,';
    return rows.some((row) => row.fields[at]?.includes('.')) ? '.' : null;
  });
}
