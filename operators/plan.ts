/** From a query's text to something that runs. The coordinator and every worker take these same steps. */
import { fold } from '../protocol/input/rows.ts';
import type { Schema } from '../protocol/input/schema.ts';
import type { Query } from '../protocol/rdf/algebra.ts';
import { isSparql } from '../protocol/rdf/recognition.ts';
import { parseFrom } from '../protocol/syntax/clauses.ts';
import { Parser } from '../protocol/syntax/parser.ts';
import { tokenize, type Token } from '../protocol/syntax/tokens.ts';
import { addForm } from './expressions/compiler.ts';
import { Projection } from './front/projection.ts';
import { DEFAULT_COLUMNS } from './front/defaults.ts';
import { unusedProbability } from './front/probability-columns.ts';
import { Scope, type Settings } from './front/scope.ts';
import type { Operator } from './operator.ts';
import type { Resources } from './resources.ts';
import { VERBS } from './verbs.ts';

export interface Statement {
  readonly verb: string;
  /** Whatever in the query could be a column's name, in lower case. */
  readonly words: ReadonlySet<string>;
  /** Set for RSP-QL*, whose input is RDF. */
  readonly sparql?: Query;
  /** The files that it was given, as they were read. */
  readonly resources?: Resources;
  plan(schema: Schema, settings: Settings): Plan;
}

export interface Plan {
  readonly scope: Scope;
  readonly projection: Projection;
  readonly operator: Operator;
  /** Whether the front stage has to sort the rows, for the operator or to find whole objects. */
  readonly needsOrder: boolean;
}

const PLUS_MINUS = '+- adds a negative number. For an error, write +/- or ±.';

const hasPlusMinus = (tokens: readonly Token[]): boolean =>
  tokens.some(
    ({ kind, place }) =>
      kind === 'symbol' && place.source.startsWith('+-', place.start) && place.source[place.start + 2] !== '-',
  );

/** A plan's settings hold the resources, so a worker passes those. */
export async function parseQuery(text: string, resources: Resources = {}): Promise<Statement> {
  if (isSparql(text)) return (await import('./rdf/statement.ts')).sparqlStatement(text, resources);
  if (/\bbelief\b/i.test(text)) addForm('BELIEF', (await import('./bayes/belief.ts')).BELIEF);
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
