import type { Value } from '../columns/columns.ts';
import { longDigits } from '../columns/digits.ts';
import type { Input } from '../columns/records.ts';
import { DataError, quoted } from '../errors.ts';
import { isAmbiguousDate, readDate } from '../time/dates.ts';
import { partsOfDuration } from '../time/durations.ts';
import { formatNamed, openInput } from './input.ts';
import type { Look, Reading } from './values/rows.ts';
import { isMissing, looksLikeNumber, numberFromText } from './values/values.ts';

export type ColumnInfo = {
  readonly name: string;
  /** What most of its first values look like. Only a query that leaves the choice open goes by this. */
  readonly looksLike?: Look | undefined;
  /** Its first value, if that is a number. */
  readonly example?: number | undefined;
  /** Whether its first values are all numbers from 0 to 1. */
  readonly isFraction?: boolean | undefined;
  /** Set if the format itself types it as dates. */
  readonly dateType?: 'day' | 'timestamp' | undefined;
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
    const values = first.map((row) => row[name] ?? null);
    const looks = values.map((value) => lookOf(value, reading));
    const votes = (look: Look): number => looks.filter((other) => other === look).length;
    const [likeliest] = (['number', 'date', 'duration', 'text'] as const).toSorted((a, b) => votes(b) - votes(a));
    const example = Number(values[looks.indexOf('number')]);
    const isLong = likeliest === 'number' && values.some((value) => typeof value === 'string' && longDigits(value));
    const present = values.filter((_, at) => looks[at]);
    return {
      name,
      looksLike: isLong ? ('digits' as const) : present.length > 0 ? likeliest : undefined,
      example: Number.isFinite(example) ? example : undefined,
      isFraction: present.length > 0 && present.every(isFraction),
      dateType: rows.dateTypeOf?.(name),
    };
  });
  return { columns, isOpen: !isAll && !formatNamed(sample.format).hasHeader };
}

/** From 0 to 1, with either decimal mark. */
export function isFraction(value: Value): boolean {
  const number = typeof value === 'string' ? numberFromText(value.replace(',', '.')) : value;
  return typeof number === 'number' && number >= 0 && number <= 1;
}

function lookOf(value: Value, reading: Reading): Look | undefined {
  if (typeof value !== 'string') return value === null ? undefined : 'number';
  if (isMissing(value, reading)) return undefined;
  if (isAmbiguousDate(value) || !Number.isNaN(readDate(value, reading.zone))) return 'date';
  return looksLikeNumber(value) ? 'number' : partsOfDuration(value) ? 'duration' : 'text';
}
