import type { Value } from '../../columns/columns.ts';
import { allBut, type ByteText, type Encode } from './byte-text.ts';
import { UnknownField, ABSENT, columnsAcross, flatten, visitRows, type Layout, type SetField } from './layout.ts';

const [LINE_FEED, COMMA] = [10, 44];
const UNQUOTED = allBut('",;');

/** Text that a spreadsheet would run as a formula gets a leading apostrophe. A number such as -5 is safe. */
function fieldFrom(value: Value): string {
  if (typeof value !== 'string') return String(value ?? '');
  const text = /^\s*[=+\-@]|^[\t\r]/.test(value) && Number.isNaN(Number(value)) ? `'${value}` : value;
  return /[",;\t\r\n]|^\s|\s$/.test(text) || text === ABSENT ? `"${text.replaceAll('"', '""')}"` : text;
}

/** Whether `fieldFrom` could change the text for what it starts or ends with. Letters and digits are above those. */
function hasOddEnd(text: string): boolean {
  const first = text.charCodeAt(0);
  return !(first >= 48 && first !== 61 && first !== 64 && text.charCodeAt(text.length - 1) !== 32);
}

export const csvColumns = (answers: readonly object[], layout: Layout): string[] =>
  columnsAcross(
    answers.flatMap((answer) => flatten(answer, layout)),
    [],
  );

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
      const cell = cells[at];
      if (at > 0) text.byte(COMMA);
      if (typeof cell === 'number') text.number(cell);
      else if (typeof cell !== 'string' || hasOddEnd(cell) || !text.plain(cell, UNQUOTED))
        text.text(cell === undefined ? ABSENT : fieldFrom(cell));
      cells[at] = null;
    }
    text.byte(LINE_FEED);
    count = 0;
  };
  return (answer) => visitRows(answer, layout, set, endRow);
}
