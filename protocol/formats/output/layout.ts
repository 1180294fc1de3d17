import type { Value } from '../../columns/columns.ts';
import { ManyworldsError } from '../../errors.ts';
import { Vector } from './vector.ts';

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

/** Hears of each column of a row. A nested one is named by `prefix` and `name` together. */
export type SetField = (prefix: string, name: string, value: Value | undefined) => void;

/** The last prefix that was made for each name. Being given the very same string, a writer knows it at once. */
const prefixes = new Map<string, { readonly outer: string; readonly prefix: string }>();

function prefixOf(outer: string, name: string): string {
  if (prefixes.size > 1000) prefixes.clear();
  let known = prefixes.get(name);
  if (known?.outer !== outer) prefixes.set(name, (known = { outer, prefix: `${outer}${name}.` }));
  return known.prefix;
}

function setFields(set: SetField, fields: object, prefix: string, layout: Layout): void {
  for (const name in fields) {
    const field = (fields as Record<string, Value | object>)[name];
    if (prefix === '' && name === layout.spread) continue;
    if (typeof field !== 'object' || field === null || field instanceof Vector) set(prefix, name, field as Value);
    else if (Array.isArray(field)) set(prefix, name, JSON.stringify(field));
    else if (prefix !== '' || !layout.groups || !Object.hasOwn(layout.groups, name))
      setFields(set, field, prefixOf(prefix, name), layout);
    else {
      // A group's names stand alone, unless a field has the same.
      for (const inner of layout.groups[name]) {
        const value = Object.hasOwn(field, inner) ? (field as Record<string, Value>)[inner] : undefined;
        set(Object.hasOwn(fields, inner) ? `${name}.` : '', inner, layout.groupsAreResults ? (value ?? null) : value);
      }
    }
  }
}

const PLAIN: Layout = {};

/** Goes through an answer's rows, and calls `endRow` after each. */
export function visitRows(answer: object, layout: Layout, set: SetField, endRow: () => void): void {
  const entries = layout.spread === undefined ? undefined : (answer as Record<string, unknown>)[layout.spread];
  const count = Array.isArray(entries) ? entries.length : 0;
  for (let at = 0; at < Math.max(1, count); at++) {
    setFields(set, answer, '', layout);
    if (count > 0) {
      set('', 'rank', at + 1);
      setFields(set, (entries as object[])[at], '', PLAIN);
    }
    endRow();
  }
}

export function flatten(answer: object, layout: Layout): FlatRow[] {
  const rows: FlatRow[] = [];
  let row: FlatRow = new Map();
  const endRow = (): void => {
    rows.push(row);
    row = new Map();
  };
  visitRows(answer, layout, (prefix, name, value) => void row.set(prefix + name, value), endRow);
  return rows;
}

/** Every column of the rows, in order of appearance, after those that are known already. */
export function columnsAcross(rows: readonly FlatRow[], known: readonly string[] = []): string[] {
  const columns = new Set(known);
  for (const row of rows) for (const name of row.keys()) columns.add(name);
  return [...columns];
}

/** An answer has a field that the header lacks. */
export class UnknownField extends ManyworldsError {
  override name = 'UnknownField';
}
