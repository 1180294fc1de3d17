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

/** Without CSV's quotes, or the apostrophe that keeps a spreadsheet from taking it for a formula. */
function unquoted(field: string): string {
  const text = field.replace(/^"(.*)"$/, '$1').replaceAll('""', '"');
  return text.replace(/^'(?=[=+\-@])/, '');
}

/** The outermost names in a first line of NDJSON, of CSV or of a table, less the sequence number that --state adds. */
function namesIn(start: string): string[] {
  const [line, below = ''] = start.split('\n', 2);
  const object = parsedJson(line);
  const fields = () => (below.startsWith('─') ? line.split(/ {2,}/) : (line.match(/"(?:[^"]|"")*"|[^,]+/g) ?? []));
  const names = isRowObject(object) ? Object.keys(object) : fields().map(unquoted);
  return names.map(fold).filter((name) => name !== 'sequence');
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
export const isLateFile = (start: string): boolean => isRowObject(parsedJson(start.split('\n', 1)[0]));

/** Whether it has a column that queries compute and none for a time, as the answers of a query that has since been edited do. */
export function mayBeAnswers(start: string): boolean {
  const names = namesIn(start);
  return names.some((name) => COMPUTED.test(name)) && !names.some((name) => /^(?:time|date)/.test(name));
}

/** Whether the file has a verb's own fields, or just those that this query returns. */
export function isAnswers(start: string, query: string): boolean {
  const names = namesIn(start);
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
