/**
 * A CSV header's first rows show its decimal marks, and may not be enough: 1.234 is 1234 if earlier rows had 1,5. So a stream
 * that gets a header again, after a restart or with another file or body, remembers what it knew.
 */
import type { Input } from '../../protocol/columns/records.ts';
import { provenDecimals, type Dialect } from '../../protocol/formats/csv/head.ts';
import { withColumns } from '../../protocol/formats/csv/later-heads.ts';
import type { Decimal } from '../../protocol/formats/values/values.ts';
import type { Delivery } from '../contract/delivery.ts';

export type Marks = Pick<Dialect, 'separator' | 'columns' | 'decimals'>;

type CsvInput = Input & { dialect: Dialect; bytes: Uint8Array };

const isCsv = (input: Input): input is CsvInput => input.format === 'csv';

/**
 * The marks for the rows under a new header. Its own proof comes first. Rows from the same writer are then read as before;
 * those that may be from another are refused where that would be a guess.
 */
export function marksFor(
  { parcel, sample }: Delivery,
  earlier: Marks | undefined,
  isSameWriter: boolean,
): Marks | undefined {
  const input = sample?.input ?? parcel.table;
  if (!isCsv(input)) return earlier;
  const { separator, columns, decimals: own } = input.dialect;
  if (earlier?.separator !== separator) return { separator, columns, decimals: own };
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

/** The marks of rows that were journalled before `--decimal` was given, which may be why it was. */
export function settled(marks: Marks, decimal: Decimal): Marks {
  return { ...marks, decimals: marks.decimals?.map((mark) => (mark === '.' || mark === ',' ? mark : decimal)) };
}

export function applyMarks({ parcel: { table } }: Pick<Delivery, 'parcel'>, marks: Marks | undefined): void {
  if (!marks || !isCsv(table)) return;
  const { columns } = table.dialect;
  const dialect = { ...table.dialect, columns: marks.columns, decimals: marks.decimals };
  // A later header may have moved the columns.
  table.dialect = columns.join() === marks.columns.join() ? dialect : withColumns(dialect, columns);
}
