/** Rows that are objects. A nested field is a column named with dots, such as `position.lat`. */
import type { Row } from '../../columns/records.ts';
import { DataError } from '../../errors.ts';
import { MAX_COLUMNS, fold, type Typing } from '../values/rows.ts';
import { typed } from '../values/values.ts';
import { columnFrom, valueFrom, type InputColumn } from './columnar.ts';

export type RowObject = Readonly<Record<string, unknown>>;

export const MAX_DEPTH = 16;

export function isRowObject(value: unknown): value is RowObject {
  if (typeof value !== 'object' || value === null) return false;
  return !(Array.isArray(value) || value instanceof Date || value instanceof Uint8Array);
}

/** An object with more names than this is a map, not a struct, and stays one column of JSON. */
const MAX_NESTED_COLUMNS = 1000;

/** Every column that any of the rows has, in order of appearance. */
export function columnsOf(rows: readonly RowObject[], depth = 0): string[] {
  const names = new Set<string>();
  const nested = new Map<string, RowObject[]>();
  // Most rows have the names of the row before, which is cheaper to see than to look each up.
  const previous: string[] = [];
  for (const row of rows) {
    let at = 0;
    for (const name in row) {
      const field = row[name];
      if (typeof field === 'object' && isRowObject(field) && depth < MAX_DEPTH)
        (nested.get(name) ?? nested.set(name, []).get(name))?.push(field);
      if (previous[at] !== name) names.add((previous[at] = name));
      at++;
    }
  }
  if (depth > 0 && names.size > MAX_NESTED_COLUMNS) return [];
  if (names.size > MAX_COLUMNS) throw new DataError(`The rows have more than ${MAX_COLUMNS} different fields.`);
  return [...names].flatMap((name) => {
    const structs = nested.get(name);
    const inner = structs ? columnsOf(structs, depth + 1).map((field) => `${name}.${field}`) : [];
    const isAlsoPlain = (): boolean =>
      nested.size <= MAX_DEPTH &&
      rows.some(({ [name]: field }) => field !== null && field !== undefined && !isRowObject(field));
    return inner.length === 0 || isAlsoPlain() ? [name, ...inner] : inner;
  });
}

function fieldOf(row: RowObject, name: string): unknown {
  if (Object.hasOwn(row, name)) return row[name];
  for (let dot = name.indexOf('.'); dot > 0; dot = name.indexOf('.', dot + 1)) {
    const inner = row[name.slice(0, dot)];
    const field = isRowObject(inner) ? fieldOf(inner, name.slice(dot + 1)) : undefined;
    if (field !== undefined) return field;
  }
  return undefined;
}

/** A row that lacks the name may have it in another letter case, as one of `names`. */
export function columnOf(rows: readonly RowObject[], name: string, names: readonly string[] = []): InputColumn {
  const spellings = [name, ...names.filter((other) => other !== name && fold(other) === fold(name))];
  if (spellings.length > 1 || name.split('.').some((step) => step in Object.prototype)) {
    return columnFrom(rows.length, (row) =>
      spellings.map((each) => fieldOf(rows[row], each)).find((field) => field !== undefined),
    );
  }
  const steps = name.split('.');
  return columnFrom(rows.length, (row) => {
    let field: unknown = rows[row];
    for (const step of steps) field = isRowObject(field) ? field[step] : undefined;
    return field === undefined && steps.length > 1 ? fieldOf(rows[row], name) : field;
  });
}

/** One row with all of its columns. */
export function rowFrom(object: RowObject, typing: Typing | undefined): Row {
  const row = { ...object } as Row;
  for (const name in row) {
    const field: unknown = row[name];
    if (isRowObject(field)) {
      const flat = columnsOf([object]).map((each) => [each, typed(valueFrom(fieldOf(object, each)), each, typing)]);
      return Object.fromEntries(flat) as Row;
    }
    const value = typed(valueFrom(field), name, typing);
    if (value !== field) row[name] = value;
  }
  return row;
}

/** A copy that later changes to the row, its dates or its nested objects do not reach. */
export function copyOf(row: RowObject, depth = 0): RowObject {
  const copy = { ...row };
  for (const name in copy) {
    const field = copy[name];
    if (typeof field !== 'object' || field === null) continue;
    if (field instanceof Date) copy[name] = new Date(field);
    else copy[name] = isRowObject(field) && depth < MAX_DEPTH ? copyOf(field, depth + 1) : valueFrom(field);
  }
  return copy;
}
