import type { Value } from '../../columns/columns.ts';
import { ManyworldsError } from '../../errors.ts';
import { ByteText, allBut } from './byte-text.ts';
import type { Writer } from './formats.ts';
import { ABSENT, columnsAcross, flatten, visitRows, type Layout, type SetField } from './layout.ts';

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

export function csvWriter(layout: Layout, written: readonly string[] = []): Writer {
  const text = new ByteText();
  let columns = written;
  let cells: (Value | undefined)[] = [];
  /** The column of each name, by its prefix. */
  const places = new Map<string, Map<string, number>>();

  const placeOf = (prefix: string, name: string): number => {
    const place = columns.indexOf(prefix + name);
    if (place < 0) {
      throw new ManyworldsError(
        `An answer has a field ${prefix}${name} that the CSV header lacks. Name the fields with RETURN, or use --format ndjson.`,
      );
    }
    places.set(prefix, (places.get(prefix) ?? new Map<string, number>()).set(name, place));
    return place;
  };
  const set: SetField = (prefix, name, value) => {
    cells[places.get(prefix)?.get(name) ?? placeOf(prefix, name)] = value;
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
  };
  return {
    write(answers) {
      if (columns.length === 0) {
        columns = columnsAcross(
          answers.flatMap((answer) => flatten(answer, layout)),
          [],
        );
        if (columns.length > 0) text.text(`${columns.map(fieldFrom).join(',')}\n`);
      }
      cells = columns.map(() => null);
      for (const answer of answers) visitRows(answer, layout, set, endRow);
      return text.take();
    },
    flush: () => '',
    columns: () => columns,
  };
}
