/**
 * A CSV header's first rows show its decimal marks, and may not be enough: 1.234 is 1234 if earlier rows had 1,5. So a stream
 * that gets a header again, after a restart or with another file or body, remembers what it knew.
 */
import type { Input } from '../columns/records.ts';
import { provenDecimals, type Dialect } from './csv/head.ts';
import { withColumns } from './csv/later-heads.ts';
import type { Hints } from './values/rows.ts';

export type Marks = Pick<Dialect, 'separator' | 'columns' | 'decimals'>;

type CsvInput = Input & { dialect: Dialect; bytes: Uint8Array };

const isCsv = (input: Input): input is CsvInput => input.format === 'csv';

/**
 * The marks for the rows under a new header. Its own proof comes first. Rows from the same writer are then read as before;
 * those that may be from another are refused where that would be a guess.
 */
export function marksFor(
  batch: Input,
  sample: Input | undefined,
  earlier: Marks | undefined,
  isSameWriter: boolean,
  { decimal }: Pick<Hints, 'decimal'> = {},
): Marks | undefined {
  const input = sample ?? batch;
  if (!isCsv(input)) return decimal ? undefined : earlier;
  const { separator, columns, decimals: own } = input.dialect;
  if (decimal || earlier?.separator !== separator) return { separator, columns, decimals: own };
  // Without a sample it is the rest of a body, whose marks are known.
  if (!sample) return earlier;
  const proven = provenDecimals(input.bytes, input.dialect);
  const known = new Map(earlier.columns.map((name, at) => [name, earlier.decimals?.[at]]));
  const decimals = own?.map((mark, at) => {
    const before = known.get(columns[at]);
    if (proven[at] || !before) return mark;
    return isSameWriter ? before : before === '.' ? mark : 'likely ,';
  });
  return { separator, columns, decimals };
}

/** A `decimal` settles the marks of rows that were journalled before that option was given, which may be why it was. */
export function applyMarks(table: Input, marks: Marks | undefined, { decimal }: Pick<Hints, 'decimal'> = {}): void {
  if (!marks || !isCsv(table)) return;
  const { columns } = table.dialect;
  const decimals = marks.decimals?.map((mark) => (mark === '.' || mark === ',' ? mark : (decimal ?? mark)));
  const dialect = { ...table.dialect, columns: marks.columns, decimals };
  // A later header may have moved the columns.
  table.dialect = columns.join() === marks.columns.join() ? dialect : withColumns(dialect, columns);
}
