/** A header that comes again further down, as where files were joined, perhaps with its columns in another order. */
import { MAX_COLUMNS, countBytes, fold } from '../values/rows.ts';
import type { Dialect } from './head.ts';
import { QUOTE, RowScanner, SPACE, fieldText, wholeRows } from './scanner.ts';

const SAMPLE_BYTES = 16_384;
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
    names.every(isName) &&
    names.some((name) => known.has(name))
  );
}

export const columnsFrom = (names: readonly string[]): string[] => names.map((name, at) => name || `column${at + 1}`);

/** Looks for later headers by one name that the query uses, which costs far less than a look at each row. */
export class HeaderFinder {
  /** The end of that name. It leaves out the first letter, whose case may differ. */
  readonly #needle: Buffer;
  /** How many bytes of the name stand before the needle. */
  readonly #lead: number;

  /** The needle is the one whose first byte is rarest in `rows`. */
  constructor(columns: readonly string[], words: ReadonlySet<string>, rows: Buffer) {
    const used = columns.filter((name) => words.has(fold(name)));
    const needles = (used.length > 0 ? used : columns).slice(0, 16).flatMap((name) => {
      const bytes = Buffer.from(name);
      const leads = [1, 2, 3, 4].filter((lead) => lead + 2 <= bytes.length);
      return (leads.length > 0 ? leads : [0]).map((lead) => ({
        lead,
        needle: bytes.subarray(lead),
        hits: countBytes(rows, bytes[lead], SAMPLE_BYTES),
      }));
    });
    ({ needle: this.#needle, lead: this.#lead } = needles.reduce((a, b) => (b.hits < a.hits ? b : a)));
  }

  /**
   * Where the first header with other columns starts in these whole rows, and the dialect from there on. A header with
   * the same columns is blanked out in place, so that it is passed over and the lines keep their numbers.
   */
  next(rows: Buffer, dialect: Dialect): { start: number; dialect: Dialect } | undefined {
    const { separator, newline, columns } = dialect;
    const isEdge = (at: number): boolean =>
      !(rows[at] > QUOTE) || rows[at] === separator || rows[at] === BYTE_ORDER_MARK_END;
    // Whatever is before `checked` is whole rows.
    for (let at = 0, checked = 0; (at = rows.indexOf(this.#needle, at)) >= 0;) {
      const isWholeName = isEdge(at - this.#lead - 1) && isEdge(at + this.#needle.length);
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
    }
    return undefined;
  }
}

function fieldsOf(line: Buffer, dialect: Dialect): string[] {
  if (line.at(-1) !== dialect.newline || line[0] === '#'.charCodeAt(0)) return [];
  const starts = new Int32Array(Math.min(line.length, MAX_COLUMNS) + 2);
  const scanner = new RowScanner(line, dialect);
  const length = scanner.scan(starts, 0, starts.length - 1);
  if (scanner.flaw || length >= starts.length) return [];
  return Array.from({ length }, (_, field) => fieldText(line, starts[field], starts[field + 1] - 1));
}

/** Each column keeps the decimal mark that `known` has for its name. */
export function withColumns(known: Dialect, columns: readonly string[]): Dialect {
  const names = known.columns.map(fold);
  const decimals = known.decimals && columns.map((name) => known.decimals?.[names.indexOf(fold(name))] ?? null);
  return { ...known, columns, decimals };
}
