/** From a query's text to something that runs. The coordinator and every worker take these same steps. */
import { fold } from '../../protocol/formats/values/rows.ts';
import { parseFrom } from '../../protocol/language/clauses.ts';
import { Parser } from '../../protocol/language/parser.ts';
import { isSparql } from '../../protocol/language/sparql/recognition.ts';
import { tokenize, type Token } from '../../protocol/language/tokens.ts';
import { addForm } from '../expressions/compiler.ts';
import { DEFAULT_COLUMNS } from '../scan/defaults.ts';
import { unusedProbability } from '../scan/probability-columns.ts';
import { Projection } from '../scan/projection.ts';
import type { Resources } from '../scan/resources.ts';
import { Scope } from '../scan/scope.ts';
import type { Statement } from '../statement.ts';
import { VERBS } from '../verbs.ts';

const PLUS_MINUS = '+- adds a negative number. For an error, write +/- or ±.';

const hasPlusMinus = (tokens: readonly Token[]): boolean =>
  tokens.some(
    ({ kind, place }) =>
      kind === 'symbol' && place.source.startsWith('+-', place.start) && place.source[place.start + 2] !== '-',
  );

/** A plan's settings hold the resources, so a worker passes those. */
export async function parseQuery(text: string, resources: Resources = {}): Promise<Statement> {
  if (isSparql(text)) return (await import('../rdf/statement.ts')).sparqlStatement(text, resources);
  if (/\bbelief\b/i.test(text)) addForm('BELIEF', (await import('../bayes/belief.ts')).BELIEF);
  const parser = new Parser(text);
  const from = parseFrom(parser);
  const { place } = parser.peek();
  const verb = parser.oneOf(
    Object.keys(VERBS) as (keyof typeof VERBS)[],
    'A query asks one of these questions, as in TOP 5 BY speed. There is no plain SELECT.',
  );
  const bind = (await VERBS[verb]()).parse(parser);
  const tokens = tokenize(text);
  const names = tokens.filter(({ kind }) => kind === 'word' || kind === 'name');
  return {
    verb,
    words: new Set([...names.map((token) => fold(token.text)), ...Object.values(DEFAULT_COLUMNS).flat()]),
    plan(schema, settings) {
      const scope = new Scope(from, place, schema, { ...settings, networks: resources.networks });
      const bound = bind(scope);
      const projection = new Projection(scope);
      const doubt = scope.from.probability ? undefined : unusedProbability(scope.columns, place);
      if (doubt) scope.refuse(doubt);
      if (hasPlusMinus(tokens)) scope.remarks.add(PLUS_MINUS);
      const operator = { ...bound, remarks: [...(bound.remarks ?? []), ...scope.remarks] };
      const needsOrder = !operator.takesAnyOrder || scope.hasAlternatives;
      return { scope, projection, operator, needsOrder };
    },
  };
}
