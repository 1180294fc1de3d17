import type { Value } from '../../columns/columns.ts';
import type { Writer } from './formats.ts';
import { ABSENT, columnsAcross, flatten, type FlatRow, type Layout } from './layout.ts';

/** Columns are sized to this many rows at a time. */
const PAGE_ROWS = 1000;
const DIGITS = 4;

/** Control characters are escaped, so that data cannot drive the terminal. */
export function printable(text: string): string {
  return text.replaceAll(/\p{Cc}/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

function numberText(number: number): string {
  if (Number.isInteger(number)) return String(number);
  if (Math.abs(number) < 1e-4) return number.toExponential(DIGITS - 2);
  if (Math.abs(number) >= 10 ** (DIGITS - 1)) return number.toFixed(1);
  // A near certainty must not pass for one.
  return number > 0.9999 && number < 1 ? '>0.9999' : number.toPrecision(DIGITS);
}

export function cellText(value: Value | undefined, isExact: boolean): string {
  if (value === undefined) return ABSENT;
  if (typeof value === 'number' && !isExact) return numberText(value);
  return printable(String(value ?? '')).replace(/^(\d{4}-\d\d-\d\d)T00:00:00(?:Z|[+-]\d\d:\d\d)$/, '$1');
}

/** Aligned columns for people, with computed numbers rounded. The header comes again whenever the columns have to change. */
export function tableWriter(layout: Layout): Writer {
  const keys = layout.groupsAreResults ? [] : Object.values(layout.groups ?? {}).flat();
  const exact = new Set(['from', 'to', 'time', ...keys]);
  let held: FlatRow[] = [];
  let columns: string[] = [];
  let widths: number[] = [];
  let areNumbers: boolean[] = [];

  const flush = (): string => {
    const rows = held;
    held = [];
    if (rows.length === 0) return '';
    columns = columnsAcross(rows, columns);
    const cells = rows.map((row) =>
      columns.map((name) => cellText(row.has(name) ? row.get(name) : null, exact.has(name) || name.includes('.'))),
    );
    const needed = columns.map((name, at) =>
      cells.reduce((width, row) => Math.max(width, row[at].length), Math.max(name.length, widths[at] ?? 0)),
    );
    const header = needed.some((width, at) => width !== widths[at])
      ? [columns.map(printable), needed.map((width) => '─'.repeat(width))]
      : [];
    const gap = header.length > 0 && widths.length > 0 ? '\n' : '';
    widths = needed;
    areNumbers = columns.map((name, at) => areNumbers[at] || rows.some((row) => typeof row.get(name) === 'number'));
    const line = (row: string[]): string =>
      row.map((text, at) => (areNumbers[at] ? text.padStart(widths[at]) : text.padEnd(widths[at]))).join('  ');
    return gap + [...header, ...cells].map((row) => `${line(row).trimEnd()}\n`).join('');
  };
  return {
    write(answers) {
      for (const answer of answers) held.push(...flatten(answer, layout));
      return held.length >= PAGE_ROWS ? flush() : '';
    },
    flush,
  };
}
