import type { Value } from '../columns.ts';
import { DataError, quoted } from '../errors.ts';
import { dateFromText, isAmbiguousDate } from '../time/dates.ts';
import { formatNamed, openInput } from './formats.ts';
import type { Input, Kind, Reading } from './rows.ts';
import { isMissing, looksLikeNumber } from './values.ts';

export type ColumnInfo = {
  readonly name: string;
  /** What most of its first values look like. Only a query that leaves the choice open goes by this. */
  readonly looksLike?: Kind | undefined;
  /** Its first value, if that is a number. */
  readonly example?: number | undefined;
};

/** What the first rows show of an input. */
export type Schema = {
  readonly columns: readonly ColumnInfo[];
  /** True if later rows may bring more columns. */
  readonly isOpen: boolean;
};

const SAMPLE_ROWS = 50;

export function schemaOf(sample: Input, isAll: boolean, reading: Reading): Schema {
  const rows = openInput(sample);
  const [fault] = rows.columns.length === 0 ? rows.faults : [];
  if (fault) throw new DataError(`The input's first row, ${quoted(fault.value)}, ${fault.problem}.`);
  const first = Array.from({ length: Math.min(rows.length, SAMPLE_ROWS) }, (_, index) => rows.row(index));
  const columns = rows.columns.map((name) => {
    const kinds = first.map((row) => kindOf(row[name] ?? null, reading));
    const votes = (kind: Kind): number => kinds.filter((other) => other === kind).length;
    const [likeliest] = (['number', 'date', 'text'] as const).toSorted((a, b) => votes(b) - votes(a));
    const example = Number(first[kinds.indexOf('number')]?.[name]);
    return {
      name,
      looksLike: votes(likeliest) > 0 ? likeliest : undefined,
      example: Number.isFinite(example) ? example : undefined,
    };
  });
  return { columns, isOpen: !isAll && !formatNamed(sample.format).hasHeader };
}

function kindOf(value: Value, reading: Reading): Kind | undefined {
  if (typeof value !== 'string') return value === null ? undefined : 'number';
  if (isMissing(value, reading)) return undefined;
  if (isAmbiguousDate(value) || !Number.isNaN(dateFromText(value, reading.zone))) return 'date';
  return looksLikeNumber(value) ? 'number' : 'text';
}
