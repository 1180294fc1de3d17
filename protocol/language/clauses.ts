/** The clauses that the verbs share. */
import { errorAt } from '../errors.ts';
import type { Duration } from '../time/durations.ts';
import type { Parser } from './parser.ts';
import type { Expression, Named, Placed } from './tree.ts';

/** `FROM name (TIME …, PROBABILITY …, TYPE …, ALTERNATIVES BY …)` */
export interface From {
  readonly name?: string;
  readonly time?: Expression;
  readonly probability?: Expression;
  readonly type?: Expression;
  readonly alternatives?: Expression;
}

const PARTS = { TIME: 'time', PROBABILITY: 'probability', TYPE: 'type', 'ALTERNATIVES BY': 'alternatives' } as const;

export function parseFrom(parser: Parser): From {
  if (!parser.accept('FROM')) return {};
  let from: From = { name: parser.name("the stream's name, such as FROM input") };
  const part = (): void => {
    const { place } = parser.peek();
    const keyword = parser.oneOf(Object.keys(PARTS) as (keyof typeof PARTS)[]);
    if (from[PARTS[keyword]]) throw errorAt(place, `${keyword} is given twice`, 'Keep one.');
    from = { ...from, [PARTS[keyword]]: parser.expression() };
  };
  if (parser.sees('.') || parser.sees('/')) {
    const fix = 'Write FROM input, and give the file as the input.';
    throw errorAt(parser.peek().place, 'FROM names the stream, not a file', fix);
  }
  if (parser.sees('(')) parser.parenthesized(() => parser.list(part));
  return from;
}

/** A stretch of the stream: a duration, or `n EVENTS`. */
export type Extent = Placed<
  ({ readonly kind: 'time' } & Duration) | { readonly kind: 'events'; readonly count: number }
>;

export function parseExtent(parser: Parser): Extent {
  if (!['EVENTS', 'EVENT'].includes(parser.keyword(1))) return { kind: 'time', ...parser.duration() };
  const first = parser.peek().place;
  const count = parser.count();
  parser.next();
  return { kind: 'events', count, place: parser.since(first) };
}

export function parseNamedList(parser: Parser): Named[] {
  const items = parser.list(() => parser.named());
  const repeated = items.find((item, at) => items.findIndex(({ name }) => name === item.name) < at);
  if (repeated) throw errorAt(repeated.expression.place, `${repeated.name} is named twice`, 'Rename one with AS.');
  return items;
}

const EVERY_CLAUSE = 'FROM,BY,WHERE,PARTITION BY,WITHIN,USING,HAVING,EMIT,ORDER BY,LIMIT,RETURN'.split(',');

function adviceAt(parser: Parser, known: readonly string[], offer: string): string {
  const part = Object.keys(PARTS).find((each) => parser.sees(...each.split(' ')));
  if (part) return `It goes at the start of the query: FROM input (${part} …).`;
  if (!parser.sees('GROUP') && !parser.sees('PARTITION')) return `${offer} A name with spaces goes in "double quotes".`;
  const grouping = known.find((clause) => clause === 'BY' || clause === 'PARTITION BY');
  return grouping ? `Write ${grouping}.` : offer;
}

/** Reads to the end of the query: the clauses that `readers` names, each at most once, in any order. */
export function parseClauses<Readers extends Record<string, () => unknown>>(
  parser: Parser,
  verb: string,
  readers: Readers,
): { readonly [Keyword in keyof Readers]?: ReturnType<Readers[Keyword]> } {
  const known = Object.keys(readers);
  const offer = `${verb} takes ${known.join(', ')}.`;
  const clauses: Record<string, unknown> = {};
  while (!parser.accept(';') && parser.peek().kind !== 'end') {
    const first = parser.peek().place;
    const keyword = [...known, ...EVERY_CLAUSE].find((clause) => parser.accept(...clause.split(' ')));
    if (keyword === undefined) throw parser.expected('a clause', adviceAt(parser, known, offer), known);
    const place = parser.since(first);
    if (keyword === 'FROM') throw errorAt(place, 'FROM is out of place', `Move it to the start, before ${verb}.`);
    if (!known.includes(keyword)) throw errorAt(place, `${keyword} does not apply to ${verb}`, offer);
    if (keyword in clauses) throw errorAt(place, `${keyword} is given twice`, 'Join the two, or keep one.');
    clauses[keyword] = readers[keyword]();
  }
  if (parser.peek().kind !== 'end') throw parser.expected('the end', 'Run one query at a time.');
  return clauses as ReturnType<typeof parseClauses<Readers>>;
}
