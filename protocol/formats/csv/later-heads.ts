/** A header that comes again further down, as where files were joined, perhaps with its columns in another order. */
import { MAX_COLUMNS, fold } from '../values/rows.ts';
import type { Dialect } from './head.ts';
import { QUOTE, RowScanner, SPACE, fieldTexts, wholeRows } from './scanner.ts';

const SAMPLE_BYTES = 4096;
const BYTE_ORDER_MARK_END = 0xbf;

/** Whether a row's fields are names, one of which is among these columns'. An index column may have none. */
export function isHeader(fields: readonly string[], columns: readonly string[]): boolean {
  const names = fields.map(fold).filter((name, at) => name !== '' || columns[at] !== `column${at + 1}`);
  const isName = (name: string): boolean =>
    /\p{L}/u.test(name) && !/^[+-]?[.,]?\d|^(?:na|n\/a|nan|null)$|\d{4}/.test(name);
  const known = new Set(columns.map(fold));
  return (
    names.length > 1 &&
    new Set(names).size === names.length &&
    names.every((name) => isName(name) || known.has(name)) &&
    names.some((name) => isName(name) && known.has(name))
  );
}

export const columnsFrom = (names: readonly string[]): string[] => names.map((name, at) => name || `column${at + 1}`);

/**
 * Later headers are found by the end of one name that the query uses, which costs far less than a look at each row. It
 * leaves out the `lead` first bytes, whose case may differ.
 */
export type Needle = { readonly bytes: Uint8Array; readonly lead: number };

/** The one that is rarest in `rows`. A search slows down at each of its first bytes, and far more wherever it is found whole. */
export function needleFor(columns: readonly string[], words: ReadonlySet<string>, rows: Buffer): Needle {
  const used = columns.filter((name) => words.has(fold(name)));
  const sample = rows.toString('latin1', 0, SAMPLE_BYTES);
  const countOf = (bytes: Buffer): number => sample.split(bytes.toString('latin1')).length - 1;
  const needles = (used.length > 0 ? used : columns).slice(0, 16).flatMap((name) => {
    const bytes = Buffer.from(name);
    const leads = [1, 2, 3, 4].filter((lead) => lead + 2 <= bytes.length);
    return (leads.length > 0 ? leads : [0]).map((lead) => ({
      needle: { lead, bytes: Uint8Array.from(bytes.subarray(lead)) },
      hits: countOf(bytes.subarray(lead, lead + 1)) + 50 * countOf(bytes.subarray(lead)),
    }));
  });
  return needles.reduce((a, b) => (b.hits < a.hits ? b : a)).needle;
}

/**
 * Where the first header with other columns starts in these whole rows, and the dialect from there on. A header with
 * the same columns is blanked out in place, so that it is passed over and the lines keep their numbers.
 */
export function nextHeader(
  rows: Buffer,
  dialect: Dialect,
  needle: Needle,
  onBlank?: () => void,
): { start: number; dialect: Dialect } | undefined {
  const { separator, newline, columns } = dialect;
  const isEdge = (at: number): boolean =>
    !(rows[at] > QUOTE) || rows[at] === separator || rows[at] === BYTE_ORDER_MARK_END;
  // Whatever is before `checked` is whole rows.
  for (let at = 0, checked = 0; (at = rows.indexOf(needle.bytes, at)) >= 0;) {
    const isWholeName = isEdge(at - needle.lead - 1) && isEdge(at + needle.bytes.length);
    const start = isWholeName ? rows.lastIndexOf(newline, at) + 1 : 0;
    at = isWholeName ? rows.indexOf(newline, at) + 1 || rows.length : at + 1;
    const names = isWholeName ? fieldsOf(rows.subarray(start, at), dialect) : [];
    if (!isHeader(names, columns)) continue;
    checked += wholeRows(rows.subarray(checked, start), dialect);
    if (checked < start) continue;
    const own = columnsFrom(names);
    if (own.length !== columns.length || own.some((name, field) => fold(name) !== fold(columns[field])))
      return { start, dialect: withColumns(dialect, own) };
    rows.fill(SPACE, start, at - 1);
    onBlank?.();
  }
  return undefined;
}

function fieldsOf(line: Buffer, dialect: Dialect): string[] {
  if (line.at(-1) !== dialect.newline || line[0] === '#'.charCodeAt(0)) return [];
  const starts = new Int32Array(Math.min(line.length, MAX_COLUMNS) + 2);
  const scanner = new RowScanner(line, dialect);
  const length = scanner.scan(starts, 0, starts.length - 1);
  return scanner.flaw || length >= starts.length ? [] : fieldTexts(line, starts, length);
}

/** Each column keeps the decimal mark that `known` has for its name. */
export function withColumns(known: Dialect, columns: readonly string[]): Dialect {
  const names = known.columns.map(fold);
  const decimals = known.decimals && columns.map((name) => known.decimals?.[names.indexOf(fold(name))] ?? null);
  return { ...known, columns, decimals };
}
