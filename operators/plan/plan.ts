/** From a query's text to something that runs. The coordinator and every worker take these same steps. */
import { UsageError } from '../../protocol/errors.ts';
import { fold } from '../../protocol/formats/values/rows.ts';
import { parseFrom } from '../../protocol/language/clauses.ts';
import { Parser } from '../../protocol/language/parser.ts';
import { isSparql } from '../../protocol/language/sparql/recognition.ts';
import { tokenize, type Token } from '../../protocol/language/tokens.ts';
import { addForm } from '../expressions/compiler.ts';
import type { Verb } from '../operator.ts';
import { DEFAULT_COLUMNS } from '../scan/defaults.ts';
import { unusedProbability } from '../scan/probability-columns.ts';
import { loadExtension, type Resources } from '../scan/resources.ts';
import { Scope } from '../scan/scope.ts';
import { planOf, type Statement } from '../statement.ts';
import { VERBS } from '../verbs.ts';
import { describeSource } from './explanation.ts';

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
  const added = await verbsFrom(resources.extensions);
  const verb = parser.oneOf(
    [...Object.keys(VERBS), ...Object.keys(added)],
    'A query asks one of these questions, as in TOP 5 BY speed. There is no plain SELECT.',
  );
  const bind = (added[verb] ?? (await VERBS[verb as keyof typeof VERBS]())).parse(parser);
  const froms = [from, ...(bind.others ?? [])];
  const tokens = tokenize(text);
  const names = tokens.filter(({ kind }) => kind === 'word' || kind === 'name');
  return {
    verb,
    words: new Set([...names.map((token) => fold(token.text)), ...Object.values(DEFAULT_COLUMNS).flat()]),
    others: froms.slice(1).map(({ name = '' }) => name),
    plan(schema, settings, others = []) {
      const { networks, extensions } = resources;
      const scopes = [schema, ...others].map(
        (own, at) => new Scope(froms[at], place, own, { ...settings, networks, extensions }),
      );
      const plan = planOf(scopes, bind(scopes[0], ...scopes.slice(1)));
      for (const scope of scopes) {
        const doubt = scope.from.probability ? undefined : unusedProbability(scope.columns, place);
        if (doubt) scope.refuse(doubt);
      }
      if (hasPlusMinus(tokens)) scopes[0].remarks.add(PLUS_MINUS);
      const ofScopes = scopes.flatMap(({ remarks }) => [...remarks]);
      return { ...plan, remarks: [...scopes.map(describeSource), ...plan.remarks, ...ofScopes] };
    },
  };
}

async function verbsFrom(extensions: readonly string[] = []): Promise<Partial<Record<string, Verb<unknown>>>> {
  const modules = await Promise.all(
    extensions.map((url) => loadExtension<{ verbs?: Record<string, Verb<unknown>> }>(url)),
  );
  if (modules.some(({ verbs }) => !verbs))
    throw new UsageError('--extension is for RSP-QL* and SPARQL queries, and this is not one.');
  return Object.fromEntries(modules.flatMap(({ verbs = {} }) => Object.entries(verbs)));
}
