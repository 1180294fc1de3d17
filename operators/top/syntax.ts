import { errorAt } from '../../protocol/errors.ts';
import { parseClauses, parseExtent, parseNamedList } from '../../protocol/language/clauses.ts';
import type { Parser } from '../../protocol/language/parser.ts';
import { MAX_K, METHODS, type Question } from './methods/by-name.ts';

export type TopSyntax = Readonly<ReturnType<typeof parseTop>>;

export function parseTop(parser: Parser) {
  const first = parser.peek().place;
  const k = parser.count();
  if (k > MAX_K) throw errorAt(first, `TOP lists at most ${MAX_K.toLocaleString('en-US')} rows`, 'Ask for fewer.');
  parser.expect('BY', `Say what to rank by, as in TOP ${k} BY speed.`);
  const score = parser.expression();
  const isAscending = !parser.accept('DESC') && parser.accept('ASC');
  if (parser.sees(','))
    throw errorAt(parser.peek().place, 'TOP ranks by one score', 'Of two equal scores, the later row ranks first.');

  const clauses = parseClauses(parser, 'TOP', {
    DISTINCT: () => parser.expression(),
    USING: () => parseMethod(parser, k),
    WHERE: () => parser.expression(),
    'PARTITION BY': () => parseNamedList(parser),
    WITHIN: () => parseExtent(parser),
    EMIT: () => (parser.oneOf(['EVERY', 'ON CHANGE']) === 'EVERY' ? parseExtent(parser) : ('change' as const)),
    RETURN: () => parseNamedList(parser),
  });
  const returned = clauses.RETURN?.[0].expression;
  if (clauses.DISTINCT && returned)
    throw errorAt(returned.place, 'With DISTINCT the entries are groups, not rows', 'Remove RETURN.');
  const question: Question = clauses.USING ?? { k };
  return {
    distinct: clauses.DISTINCT,
    question,
    score,
    isAscending,
    where: clauses.WHERE,
    partition: clauses['PARTITION BY'] ?? [],
    within: clauses.WITHIN,
    emit: clauses.EMIT,
    returns: clauses.RETURN,
  };
}

function parseMethod(parser: Parser, k: number): Question {
  const method = parser.oneOf(METHODS);
  if (method !== 'PT_K') return { k, method };
  parser.expect('(', 'Give the threshold, as in PT_K(0.5).');
  const { place } = parser.peek();
  const threshold = parser.number('a probability');
  if (!(threshold > 0 && threshold < 1))
    throw errorAt(place, 'The threshold must be above 0 and below 1', 'For 30%, write PT_K(0.3).');
  parser.expect(')');
  return { k, method, threshold };
}
