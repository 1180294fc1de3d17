import type { Value } from '../../columns/columns.ts';
import { allBut, type ByteText, type Encode } from './byte-text.ts';
import { ABSENT, UnknownField, columnsAcross, flatten, visitRows } from './layout.ts';
import type { FlatRow, Layout, SetField } from './layout.ts';
import { RANK, type Parts, type TemplateFormat } from './template.ts';
import { Vector } from './vector.ts';

const [LINE_FEED, COMMA] = [10, 44];
const UNQUOTED = allBut('",;');

/** Text that a spreadsheet would run as a formula gets a leading apostrophe. A number such as -5 is safe. */
function fieldFrom(value: Value): string {
  if (typeof value !== 'string') return String(value ?? '');
  const text = /^\s*[=+\-@]|^[\t\r]/.test(value) && Number.isNaN(Number(value)) ? `'${value}` : value;
  return /[",;\t\r\n]|^\s|\s$/.test(text) || text === ABSENT ? `"${text.replaceAll('"', '""')}"` : text;
}

/** Whether `fieldFrom` leaves a text as it is for what it starts and ends with. Letters and digits are above the others. */
const hasPlainEnds = (first: number, last: number): boolean =>
  first >= 48 && first !== 61 && first !== 64 && last !== 32 && (first | last) < 128;

function write(text: ByteText, value: Value | undefined): void {
  if (typeof value === 'number') text.number(value);
  else if (
    typeof value !== 'string' ||
    !hasPlainEnds(value.charCodeAt(0), value.charCodeAt(value.length - 1)) ||
    !text.plain(value, UNQUOTED)
  )
    text.text(value === undefined ? ABSENT : fieldFrom(value));
}

export const csvColumns = (answers: readonly object[], layout: Layout): string[] =>
  columnsAcross(answers.flatMap((answer) => flatten(answer, layout)));

export const csvHeader = (columns: readonly string[]): string => `${columns.map(fieldFrom).join(',')}\n`;

export function csvEncoder(text: ByteText, layout: Layout, columns: readonly string[]): Encode {
  const cells: (Value | undefined)[] = columns.map(() => null);
  /** The fields of the last row, in the order in which they came. The next row nearly always has the same. */
  const fields: { readonly prefix: string; readonly name: string; readonly place: number }[] = [];
  let count = 0;

  const placeOf = (name: string): number => {
    if (columns.includes(name)) return columns.indexOf(name);
    throw new UnknownField(
      `An answer has a field ${name} that the CSV header lacks. Name the fields with RETURN, or use --format ndjson.`,
    );
  };
  const set: SetField = (prefix, name, value) => {
    if (count === fields.length || fields[count].name !== name || fields[count].prefix !== prefix)
      fields[count] = { prefix, name, place: placeOf(prefix + name) };
    cells[fields[count++].place] = value;
  };
  const endRow = (): void => {
    for (let at = 0; at < cells.length; at++) {
      if (at > 0) text.byte(COMMA);
      write(text, cells[at]);
      cells[at] = null;
    }
    text.byte(LINE_FEED);
    count = 0;
  };
  return (answer) => visitRows(answer, layout, set, endRow);
}

export const CSV_TEMPLATES: TemplateFormat = {
  formOf(shape, layout) {
    const [row] = flatten(shape, layout);
    const [bare] = flatten({ ...shape, ...(layout.spread && { [layout.spread]: [] }) }, layout);
    const partsOf = (cells: FlatRow): Parts =>
      [...row.keys()].flatMap((name, at) => {
        const cell = cells.has(name) ? (cells.get(name) as Vector | number | undefined) : '';
        return [typeof cell === 'number' ? RANK : (cell ?? ABSENT), at < row.size - 1 ? ',' : '\n'];
      });
    return [partsOf(bare), partsOf(row), partsOf(row), []];
  },
  plain: UNQUOTED,
  hasPlainEnds,
  quote: 0,
  write,
};
