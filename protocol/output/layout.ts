import type { Value } from '../columns.ts';

/** How a verb's answers become the rows of a table. */
export interface Layout {
  /** Groups of fields, such as `cell`, with every name that they can have. An answer may lack some. */
  readonly groups?: Readonly<Record<string, readonly string[]>>;
  /** Whether the groups hold results, not keys: their numbers are then rounded in a table, and a missing one is empty. */
  readonly groupsAreResults?: boolean;
  /** A field that holds the whole answer as text, which is written as it is unless a format is asked for. */
  readonly text?: string;
  /** A field that holds a list, each of whose entries gets a row. The rows are numbered in a column `rank`. */
  readonly spread?: string;
}

/** Undefined is a name that its group lacks, such as a dimension that is rolled up. */
export type FlatRow = Map<string, Value | undefined>;

/** What stands in a table for such a name. */
export const ABSENT = '*';

function addFields(row: FlatRow, fields: object, prefix: string, layout: Layout): FlatRow {
  for (const [name, field] of Object.entries(fields) as [string, Value | object][]) {
    const group = prefix === '' && Object.hasOwn(layout.groups ?? {}, name) ? layout.groups?.[name] : undefined;
    if (prefix === '' && name === layout.spread) continue;
    if (typeof field !== 'object' || field === null) row.set(prefix + name, field);
    else if (Array.isArray(field)) row.set(prefix + name, JSON.stringify(field));
    else if (!group) addFields(row, field, `${prefix}${name}.`, layout);
    else {
      // A group's names stand alone, unless a field has the same.
      const values = new Map(Object.entries(field) as [string, Value][]);
      for (const inner of group)
        row.set(
          Object.hasOwn(fields, inner) ? `${name}.${inner}` : inner,
          layout.groupsAreResults ? (values.get(inner) ?? null) : values.get(inner),
        );
    }
  }
  return row;
}

export function flatten(answer: object, layout: Layout): FlatRow[] {
  const row = addFields(new Map(), answer, '', layout);
  const entries = layout.spread === undefined ? undefined : (answer as Record<string, unknown>)[layout.spread];
  if (!Array.isArray(entries) || entries.length === 0) return [row];
  return entries.map((entry: object, at) => addFields(new Map(row).set('rank', at + 1), entry, '', {}));
}

/** Every column of the rows, in order of appearance, after those that are known already. */
export function columnsAcross(rows: readonly FlatRow[], known: readonly string[]): string[] {
  const columns = new Set(known);
  for (const row of rows) for (const name of row.keys()) columns.add(name);
  return [...columns];
}
