import { QueryError, errorAt, type Place } from '../errors.ts';

const MAX_QUERY_LENGTH = 100_000;

export interface Token {
  /** A `word` may be a keyword; a `name` was in double quotes, and never is. */
  readonly kind: 'word' | 'name' | 'number' | 'text' | 'symbol' | 'end';
  /** Without its quotes. */
  readonly text: string;
  readonly place: Place;
}

const RULES: readonly (readonly [Token['kind'] | 'space', RegExp])[] = [
  ['space', /\s+|--[^\n]*/y],
  ['number', /(?:\d+(?:\.(?!\.)\d*)?|\.\d+)(?:e[+-]?\d+)?/iy],
  ['word', /[\p{L}_][\p{L}\p{M}\p{N}_]*/uy],
  ['name', /"(?:[^"]|"")*"/y],
  ['text', /'(?:[^']|'')*'/y],
  ['symbol', /\+\/-|<=|>=|<>|!=|==|\|\||::|\.\.|[-+*/%^±<>=(),.;[\]{}~|]/y],
];

function tokenAt(source: string, start: number): Omit<Token, 'kind'> & { kind: Token['kind'] | 'space' } {
  for (const [kind, rule] of RULES) {
    rule.lastIndex = start;
    const spelled = rule.exec(source)?.[0];
    if (spelled === undefined) continue;
    const quote = spelled[0];
    const text = kind === 'name' || kind === 'text' ? spelled.slice(1, -1).replaceAll(quote + quote, quote) : spelled;
    return { kind, text, place: { source, start, end: start + spelled.length } };
  }
  const place = { source, start, end: start + 1 };
  const character = source[start];
  if (`'"`.includes(character)) throw errorAt(place, 'This quote is never closed', `Add the closing ${character}.`);
  const fix = character === '&' ? 'Write AND.' : `Put text in 'single quotes', and a column's name in "double quotes".`;
  throw errorAt(place, `Unexpected ${JSON.stringify(character)}`, fix);
}

/** The last token is always the `end`. */
export function tokenize(source: string): Token[] {
  if (source.length > MAX_QUERY_LENGTH) {
    throw new QueryError(`The query has ${source.length} characters, and the limit is ${MAX_QUERY_LENGTH}.`);
  }
  const tokens: Token[] = [];
  for (let at = 0; at < source.length;) {
    const { kind, text, place } = tokenAt(source, at);
    if (kind !== 'space') tokens.push({ kind, text, place });
    at = place.end;
  }
  const end = tokens.at(-1)?.place.end ?? 0;
  return [...tokens, { kind: 'end', text: '', place: { source, start: end, end } }];
}

/** A column's name as a query has to spell it. */
export function spellName(name: string): string {
  return /^[\p{L}_][\p{L}\p{M}\p{N}_]*$/u.test(name) ? name : JSON.stringify(name).replaceAll('\\"', '""');
}
