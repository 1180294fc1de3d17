/** Rows that are objects. A nested field is a column named with dots, such as `position.lat`. */
import { columnFrom, type InputColumn } from './columnar.ts';

export type RowObject = Readonly<Record<string, unknown>>;

const MAX_DEPTH = 16;

export function isRowObject(value: unknown): value is RowObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Date);
}

/** Every column that any of the rows has, in order of appearance. */
export function columnsOf(rows: readonly RowObject[], depth = 0): string[] {
  const names = new Set<string>();
  const nested = new Set<string>();
  // Most rows have the names of the row before, which is cheaper to see than to look each up.
  const previous: string[] = [];
  for (const row of rows) {
    let at = 0;
    for (const name in row) {
      const field = row[name];
      if (typeof field === 'object' && isRowObject(field) && depth < MAX_DEPTH) nested.add(name);
      if (previous[at] !== name) names.add((previous[at] = name));
      at++;
    }
  }
  return [...names].flatMap((name) => {
    if (!nested.has(name)) return [name];
    const fields = rows.map((row) => row[name]);
    const inner = columnsOf(fields.filter(isRowObject), depth + 1).map((field) => `${name}.${field}`);
    return fields.some((field) => field !== null && field !== undefined && !isRowObject(field))
      ? [name, ...inner]
      : inner;
  });
}

export function fieldOf(row: RowObject, name: string): unknown {
  if (Object.hasOwn(row, name)) return row[name];
  const dot = name.indexOf('.');
  const inner = dot > 0 && row[name.slice(0, dot)];
  return isRowObject(inner) ? fieldOf(inner, name.slice(dot + 1)) : undefined;
}

export function columnOf(rows: readonly RowObject[], name: string): InputColumn {
  const isPlain = !name.includes('.') && !(name in Object.prototype);
  return columnFrom(rows.length, isPlain ? (row) => rows[row][name] : (row) => fieldOf(rows[row], name));
}
