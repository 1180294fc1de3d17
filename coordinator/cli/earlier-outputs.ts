/** Tells what an earlier run has written from a file of the user's, by its first lines. */
import { unless, QueryError } from '../../protocol/errors.ts';
import { parsedJson } from '../../protocol/input/json-values.ts';
import { isRowObject } from '../../protocol/input/objects.ts';
import { fold } from '../../protocol/input/rows.ts';
import { isSparql } from '../../protocol/rdf/recognition.ts';
import { parseFrom, parseNamedList } from '../../protocol/syntax/clauses.ts';
import { Parser } from '../../protocol/syntax/parser.ts';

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

/** The names in a first line of NDJSON, of CSV or of a table. Of nested ones, only the outermost. */
function namesIn(start: string): string[] {
  const [line, below = ''] = start.split('\n', 2);
  const object = parsedJson(line);
  if (isRowObject(object)) return Object.keys(object).map(fold);
  const fields = below.startsWith('─') ? line.split(/ {2,}/) : (line.match(/"(?:[^"]|"")*"|[^,]+/g) ?? []);
  return fields.map((field) => fold(field.replace(/^"(.*)"$/, '$1').replaceAll('""', '"')));
}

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
export const isLateFile = (start: string): boolean => start.startsWith('{');

/** Whether the file has a verb's own fields, or just those that this query returns. */
export function isAnswers(start: string, query: string): boolean {
  const names = namesIn(start).filter((name) => name !== 'sequence');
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
  return plain.length > 0 && plain.every(has) && (plain.length < returned.length || names.every(isOwn));
}
