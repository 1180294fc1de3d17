/** From a query's text to something that runs. The coordinator and every worker take these same steps. */
import { fold } from '../protocol/input/rows.ts';
import type { Schema } from '../protocol/input/schema.ts';
import { parseFrom } from '../protocol/syntax/clauses.ts';
import { Parser } from '../protocol/syntax/parser.ts';
import { tokenize } from '../protocol/syntax/tokens.ts';
import { Projection } from './front/projection.ts';
import { DEFAULT_COLUMNS } from './front/defaults.ts';
import { Scope, type Settings } from './front/scope.ts';
import type { Operator } from './operator.ts';
import { VERBS } from './verbs.ts';

export interface Statement {
  readonly verb: string;
  /** Whatever in the query could be a column's name, in lower case. */
  readonly words: ReadonlySet<string>;
  plan(schema: Schema, settings: Settings): Plan;
}

export interface Plan {
  readonly scope: Scope;
  readonly projection: Projection;
  readonly operator: Operator;
  /** Whether the front stage has to sort the rows, for the operator or to find whole objects. */
  readonly needsOrder: boolean;
}

export async function parseQuery(text: string): Promise<Statement> {
  const parser = new Parser(text);
  const from = parseFrom(parser);
  const { place } = parser.peek();
  const verb = parser.oneOf(Object.keys(VERBS));
  const bind = (await VERBS[verb]()).parse(parser);
  const names = tokenize(text).filter(({ kind }) => kind === 'word' || kind === 'name');
  return {
    verb,
    words: new Set([...names.map((token) => fold(token.text)), ...Object.values(DEFAULT_COLUMNS).flat()]),
    plan(schema, settings) {
      const scope = new Scope(from, place, schema, settings);
      const operator = bind(scope);
      const needsOrder = !operator.takesAnyOrder || scope.hasAlternatives;
      return { scope, projection: new Projection(scope), operator, needsOrder };
    },
  };
}
