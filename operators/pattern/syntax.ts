import { errorAt, type Place } from '../../protocol/errors.ts';
import { fold } from '../../protocol/formats/values/rows.ts';
import { parseClauses, parseNamedList } from '../../protocol/language/clauses.ts';
import type { Parser } from '../../protocol/language/parser.ts';
import { conjuncts, joined, type Expression, type Placed } from '../../protocol/language/tree.ts';
import type { Duration } from '../../protocol/time/durations.ts';
import { MAX_COMPONENTS } from './marks.ts';

const STRATEGIES = [
  'SKIP_TILL_NEXT_MATCH',
  'SKIP_TILL_ANY_MATCH',
  'PARTITION_CONTIGUITY',
  'STRICT_CONTIGUITY',
] as const;

export interface Component {
  readonly name: string;
  /** Absent for ANY. */
  readonly types: readonly string[] | undefined;
  /** How many rows it takes. */
  readonly least: number;
  readonly most: number;
  readonly isList: boolean;
  readonly isLongest: boolean;
  readonly isNegated: boolean;
  /** Its bit in a row's marks. */
  readonly bit: number;
  /** Its place among the components that are not negated. A negated one has that of the one before it. */
  readonly rank: number;
  readonly place: Place;
}

export type PatternSyntax = Readonly<ReturnType<typeof parsePattern>>;

export function parsePattern(parser: Parser) {
  const isExists = parser.accept('EXISTS');
  const { place } = parser.peek();
  parser.expect('SEQ', 'A pattern is written SEQ(A a, B b).');
  const components: Component[] = [];
  parser.parenthesized(() => parser.list(() => components.push(parseComponent(parser, components))));
  const sequence = parser.since(place);
  const clauses = parseClauses(parser, 'PATTERN', {
    WHERE: () => parseWhere(parser),
    'PARTITION BY': () => parseNamedList(parser),
    WITHIN: () => parseLength(parser),
    USING: () => ({ place: parser.peek().place, strategy: parser.oneOf(STRATEGIES) }),
    HAVING: () => parser.expression(),
    EMIT: () => (parser.expect('EVERY', 'A pattern takes EMIT EVERY and a duration.'), parseLength(parser)),
    RETURN: () => parseNamedList(parser),
  });
  const { WHERE: where, USING: using, WITHIN: within, EMIT: every } = clauses;

  const last = components[components.length - 1];
  const waits = last.isNegated || last.isLongest;
  const ending = last.isNegated ? 'a negation' : 'LONGEST';
  if (isExists && waits) {
    const fix = 'Leave out EXISTS, to get each match with its own confidence.';
    throw errorAt(last.place, `EXISTS cannot end with ${ending}`, fix);
  }
  if (every && !isExists)
    throw errorAt(every.place, 'EMIT EVERY applies to PATTERN EXISTS', 'A match is answered as soon as it is whole.');
  if (!within && waits) {
    const fix = 'Say how long to wait for such a row: WITHIN 10 minutes.';
    throw errorAt(sequence, `A pattern that ends with ${ending} needs WITHIN`, fix);
  }
  if (using && where?.strategy && using.strategy !== where.strategy)
    throw errorAt(using.place, `WHERE has already chosen ${where.strategy}`, 'Keep one.');
  return {
    isExists,
    components,
    /** Those that are not negated, by rank. */
    positives: components.filter(({ isNegated }) => !isNegated),
    /** Whether a match has to wait for the end of its window, to see that no row comes. */
    waits,
    conditions: where?.conditions ?? [],
    /** The columns in square brackets. */
    agreed: where?.agreed ?? [],
    strategy: using?.strategy ?? where?.strategy ?? 'SKIP_TILL_NEXT_MATCH',
    partition: clauses['PARTITION BY'] ?? [],
    /** Without it, a match may take any time. */
    within,
    /** The period of presence. */
    every,
    having: clauses.HAVING,
    returns: clauses.RETURN,
  };
}

function parseComponent(parser: Parser, before: readonly Component[]): Component {
  const first = parser.peek().place;
  const isNegated = parser.accept('~');
  const isWrapped = isNegated && !['|', ')'].includes(parser.keyword(2)) && parser.accept('(');
  const types = parseTypes(parser);
  const repeat = parseRepeat(parser);
  const name = parser.name('a name for the event, as in SEQ(Shelf a, Exit b)');
  if (repeat) parser.expect('[', `A component that repeats is a list: write ${name}[].`);
  if (repeat) parser.expect(']');
  else if (parser.sees('[')) throw parser.expected('a single event', `To make a list, put + or {3} after the type.`);
  const isLongest = parser.accept('LONGEST');
  if (isWrapped) parser.expect(')');

  const place = parser.since(first);
  if (before.length === MAX_COMPONENTS) throw errorAt(place, `A pattern has at most ${MAX_COMPONENTS} components`);
  if (before.some((other) => fold(other.name) === fold(name)))
    throw errorAt(place, `${name} is named twice`, 'Give each component its own name.');
  if (isNegated && before.length === 0)
    throw errorAt(place, 'A pattern cannot start with a negation', 'Put an event before it, such as ANY x.');
  if (isNegated && repeat) throw errorAt(place, 'A negation cannot repeat', 'It already forbids every such row.');
  if (isLongest && !repeat) throw errorAt(place, 'LONGEST applies to a list', 'Write it as in B+ b[] LONGEST.');
  const [least, most] = repeat ?? [1, 1];
  const rank = (before.at(-1)?.rank ?? -1) + +!isNegated;
  return { name, types, least, most, isList: !!repeat, isLongest, isNegated, bit: 1 << before.length, rank, place };
}

function parseTypes(parser: Parser): string[] | undefined {
  const type = (): string =>
    ['text', 'number'].includes(parser.peek().kind) ? parser.next().text : parser.name('an event type, or ANY');
  if (parser.accept('ANY')) return undefined;
  if (!parser.accept('(')) return [type()];
  const types = [type()];
  while (parser.accept('|')) types.push(type());
  parser.expect(')', 'A choice of types is written (A|B) x.');
  return types;
}

function parseRepeat(parser: Parser): [least: number, most: number] | undefined {
  const first = parser.peek().place;
  if (parser.sees('*')) throw errorAt(first, 'A list cannot be empty', 'Write + for one row or more.');
  if (parser.accept('+')) return [1, Infinity];
  if (!parser.accept('{')) return undefined;
  const least = parser.count();
  const most = !parser.accept(',') ? least : parser.sees('}') ? Infinity : parser.count();
  parser.expect('}');
  if (most < least) throw errorAt(parser.since(first), 'The smaller count comes first', `Write {${most},${least}}.`);
  return [least, most];
}

function parseLength(parser: Parser): Placed<Duration> {
  if (!['EVENTS', 'EVENT'].includes(parser.keyword(1))) return parser.duration();
  throw errorAt(parser.peek(1).place, 'A pattern counts time, not events', 'Write a duration, such as 10 minutes.');
}

function parseWhere(parser: Parser) {
  const strategy = STRATEGIES.find((name) => parser.accept(name));
  // SASE+ repeats the variables here, to no effect.
  if (strategy) parser.parenthesized(() => parser.list(() => parser.expression()));
  const hasBraces = parser.accept('{');
  const first = parser.peek().place;
  const agreed: Expression[] = [];
  const choices: Expression[][] = [];
  do {
    const conditions: Expression[] = [];
    while (!parser.sees('}')) {
      if (parser.accept('[')) {
        agreed.push(...parser.list(() => parser.expression()));
        parser.expect(']');
      } else conditions.push(...conjuncts(parser.conjunct()));
      if (!parser.accept('AND')) break;
    }
    choices.push(conditions);
  } while (parser.accept('OR'));
  const place = parser.since(first);
  if (hasBraces) parser.expect('}');
  if (choices.length === 1) return { conditions: choices[0], agreed, strategy };
  if (agreed.length > 0 || choices.some(({ length }) => length === 0))
    throw errorAt(place, 'OR needs a plain condition on each side', 'Use parentheses: [key] AND (… OR …).');
  const either = choices.map((conditions) => joined('AND', conditions, place));
  return { conditions: [joined('OR', either, place)], agreed, strategy };
}
