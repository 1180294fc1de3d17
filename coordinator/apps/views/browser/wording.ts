import type { Value } from '../../../../protocol/columns/columns.ts';
import { cellText } from '../../../../protocol/formats/output/table.ts';

/** A computed number, rounded as in the terminal's tables. */
export const rounded = (value: Value | undefined): string => cellText(value ?? null, false);

/** A value from the input, as it is. */
export const exact = (value: unknown): string =>
  typeof value === 'object' && value !== null ? JSON.stringify(value) : cellText((value ?? null) as Value, true);

export const shortened = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length - 1)}…` : text;

/** A row, a cell or a partition. */
export const pairs = (fields: object): string =>
  Object.entries(fields)
    .map(([name, value]) => `${name} ${exact(value) || '(empty)'}`)
    .join(' · ');
