/** Tells what an earlier run has written from a file of the user's, by its first lines. */
import { unless, QueryError } from '../../../protocol/errors.ts';
import { parsedJson } from '../../../protocol/formats/json/values.ts';
import { isRowObject } from '../../../protocol/formats/memory/objects.ts';
import { fold } from '../../../protocol/formats/values/rows.ts';
import { parseFrom, parseNamedList } from '../../../protocol/language/clauses.ts';
import { Parser } from '../../../protocol/language/parser.ts';
import { isSparql } from '../../../protocol/language/sparql/recognition.ts';

/** Answers without RETURN have all the names of one of these, in NDJSON, or as the columns of a table. */
const SIGNATURES = [
  'from to count slope intercept',
  'time partition top',
  'time rank probability',
  'time partition confidence',
  'time confidence events',
  'time confidence low high',
  'bindings',
  'head results',
  'head boolean',
].map((names) => names.split(' '));

/** What RETURN may name that a table shows as other columns. */
const GROUPS = ['cell', 'partition', 'events', 'event', 'explain', '*'];

/** Columns that only a query makes: those of a fitted line, and aggregates that were given no name. */
const COMPUTED = /^(?:slope|intercept)(?:_sd)?$|^(?:sum|count|avg|min|max)\(.*\)$/;

/** The names in a first line of NDJSON, of CSV or of a table. Of nested ones, only the outermost. */
function namesIn(start: string): string[] {
  const [line, below = ''] = start.split('\n', 2);
  const object = parsedJson(line);
  if (isRowObject(object)) return Object.keys(object).map(fold);
  const fields = below.startsWith('─') ? line.split(/ {2,}/) : (line.match(/"(?:[^"]|"")*"|[^,]+/g) ?? []);
  return fields.map((field) =>
    fold(
      field
        .replace(/^"(.*)"$/, '$1')
        .replaceAll('""', '"')
        .replace(/^'(?=[=+\-@])/, ''),
    ),
  );
}

/** With --state, every answer also has a sequence number. */
const ownNamesIn = (start: string): string[] => namesIn(start).filter((name) => name !== 'sequence');

/** The names after RETURN. TOP has none of its own there, since it puts them in its rows. */
function returnedBy(query: string): string[] {
  const returned = unless(QueryError, () => {
    const parser = new Parser(query);
    parseFrom(parser);
    if (parser.sees('TOP')) return [];
    while (!parser.accept('RETURN')) if (parser.next().kind === 'end') return [];
    return parseNamedList(parser);
  });
  return returned?.map(({ name }) => fold(name)) ?? [];
}

export const isReport = (start: string): boolean => /^<!doctype html>\n[^]*<title>manyworlds<\/title>/.test(start);

/** Late rows are added to their file, as NDJSON. */
export const isLateFile = (start: string): boolean => isRowObject(parsedJson(start.split('\n', 1)[0]));

/** Whether it has a column that queries compute and none for a time, as the answers of a query that has since been edited do. */
export function mayBeAnswers(start: string): boolean {
  const names = ownNamesIn(start);
  return names.some((name) => COMPUTED.test(name)) && !names.some((name) => /^(?:time|date)/.test(name));
}

/** Whether the file has a verb's own fields, or just those that this query returns. */
export function isAnswers(start: string, query: string): boolean {
  const names = ownNamesIn(start);
  const has = (name: string): boolean => names.some((each) => each === name || each.startsWith(`${name}.`));
  if (SIGNATURES.some((signature) => signature.every(has))) return true;
  if (isSparql(query)) {
    const own = ['time', 'boolean', 'trig', ...(query.match(/(?<=[?$])\w+/g) ?? []).map(fold)];
    const isStream = /^<[^>]*\/\d{4}-[\d-]+T[\d:.]+Z> \{\n/.test(start);
    return isStream || (names.some((name) => name !== 'time') && names.every((name) => own.includes(name)));
  }
  const returned = returnedBy(query);
  const plain = returned.filter((name) => !GROUPS.includes(name));
  const isOwn = (name: string): boolean => returned.some((each) => name === each || name.startsWith(`${each}.`));
  if (plain.length > 0) return plain.every(has) && (plain.length < returned.length || names.every(isOwn));
  const keys = /\bBY\b(.*)\bRETURN\b/is.exec(query)?.[1].match(/\w+/g)?.map(fold) ?? [];
  return returned.length > 0 && names.every((name) => isOwn(name) || keys.includes(name));
}
