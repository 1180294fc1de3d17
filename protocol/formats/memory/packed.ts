/** Binary formats, which a worker turns into columns before it reads them. */
import type { Input } from '../../columns/records.ts';
import { DataError, ManyworldsError, errorFrom } from '../../errors.ts';
import type { Zone } from '../../time/zone.ts';
import { columnFrom, valueFrom, type ColumnsInput, type InputColumn } from './columnar.ts';
import { columnOf, columnsOf, isRowObject } from './objects.ts';

/** `source` names the file, for an error. */
export type Packed = Input & { readonly source: string };

/** A `sample` is only the first rows, though some of its columns may be longer. */
export type Manner = 'whole' | 'sample';

export const SAMPLE_ROWS = 100;

export type Unpack = (input: Packed, zone: Zone, manner: Manner) => ColumnsInput;

export function undecodable(source: string, error: unknown): Error {
  return error instanceof ManyworldsError
    ? error
    : new DataError(`${source} is damaged, or of a kind that cannot be read: ${errorFrom(error).message}`);
}

export type NamedColumn = readonly [name: string, column: InputColumn];

/** A column of any values. One of structs becomes a column for each of their fields. */
export function columnsFromFields(name: string, fields: ArrayLike<unknown>): NamedColumn[] {
  const all = Array.from(fields);
  if (!all.some(isRowObject)) return [[name, columnFrom(all.length, (row) => all[row])]];
  const rows = all.map((field) => ({ [name]: field }));
  return columnsOf(rows).map((inner) => [inner, columnOf(rows, inner)]);
}

/** A map's keys and values. */
export function objectFromEntries(entries: readonly (readonly unknown[])[]): object {
  return Object.fromEntries(entries.map(([key, value]) => [String(valueFrom(key)), value]));
}

export function inputFromColumns(length: number, named: readonly NamedColumn[]): ColumnsInput {
  return { format: 'columns', length, names: named.map(([name]) => name), columns: named.map(([, column]) => column) };
}
