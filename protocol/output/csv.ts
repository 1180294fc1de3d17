import type { Value } from '../columns.ts';
import { ManyworldsError } from '../errors.ts';
import type { Writer } from './formats.ts';
import { ABSENT, columnsAcross, flatten, type Layout } from './layout.ts';

/** Text that a spreadsheet would run as a formula gets a leading apostrophe. A number such as -5 is safe. */
function fieldFrom(value: Value): string {
  if (typeof value !== 'string') return String(value ?? '');
  const text = /^\s*[=+\-@]|^[\t\r]/.test(value) && Number.isNaN(Number(value)) ? `'${value}` : value;
  return /[",;\t\r\n]|^\s|\s$/.test(text) || text === ABSENT ? `"${text.replaceAll('"', '""')}"` : text;
}

export function csvWriter(layout: Layout, written: readonly string[] = []): Writer {
  let columns = written;
  return {
    write(answers) {
      const rows = answers.flatMap((answer) => flatten(answer, layout));
      const all = columnsAcross(rows, columns);
      const header = columns.length === 0 && all.length > 0 ? `${all.map(fieldFrom).join(',')}\n` : '';
      if (!header && all.length > columns.length) {
        throw new ManyworldsError(
          `An answer has a field ${all[columns.length]} that the CSV header lacks. Name the fields with RETURN, or use --format ndjson.`,
        );
      }
      columns = all;
      const lines = rows.map((row) =>
        all
          .map((name) => (row.has(name) && row.get(name) === undefined ? ABSENT : fieldFrom(row.get(name) ?? null)))
          .join(','),
      );
      return `${header}${lines.join('\n')}${lines.length > 0 ? '\n' : ''}`;
    },
    flush: () => '',
    columns: () => columns,
  };
}
