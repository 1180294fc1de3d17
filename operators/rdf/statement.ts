/** From the text of an RSP-QL* query to a statement that the runtime can plan. */
import { errorAt } from '../../protocol/errors.ts';
import { TIME_COLUMN } from '../../protocol/formats/rdf/elements.ts';
import { addRdfFormats } from '../../protocol/formats/rdf/trig.ts';
import { placeOf, type Query } from '../../protocol/language/sparql/algebra.ts';
import type { Reference } from '../../protocol/language/tree.ts';
import { iriMeantBy } from '../../protocol/terms/iris.ts';
import type { Resources } from '../scan/resources.ts';
import { Scope } from '../scan/scope.ts';
import { planOf, type Statement } from '../statement.ts';
import { analyse } from './analysis.ts';
import { engineOf } from './engine.ts';
import { loadExtensions } from './extensions.ts';
import { operatorOf } from './operator.ts';

const place = { source: TIME_COLUMN, start: 0, end: TIME_COLUMN.length };
const time: Reference = { kind: 'reference', path: [{ name: TIME_COLUMN }], place };
const schema = { columns: [{ name: TIME_COLUMN, looksLike: 'date' as const }], isOpen: false };

export async function sparqlStatement(source: string, resources: Resources): Promise<Statement> {
  const { networks = {}, data = [], keepsTerms = false } = resources;
  // Building the parser takes longer than most queries, so the workers are given its result.
  const query: Query =
    resources.algebra ?? (await import('../../protocol/language/sparql/parser.ts')).parseSparql(source);
  if (keepsTerms && query.form === 'CONSTRUCT')
    throw errorAt(placeOf(query, source, 'construct'), 'CONSTRUCT gives triples, which sparql-json cannot hold');
  const setup = {
    source,
    analysis: analyse(query),
    extensions: await loadExtensions(resources.extensions),
    data: data.map((document) => ({ ...document, graph: document.graph && iriMeantBy(document.graph, query) })),
    networks: Object.fromEntries(Object.entries(networks).map(([name, file]) => [iriMeantBy(name, query), file])),
  };
  // A call that could never work is to fail before any data is read.
  if (!resources.algebra) engineOf(setup);
  addRdfFormats();
  return {
    verb: query.form,
    words: new Set(),
    others: [],
    sparql: query,
    plan(_, settings) {
      const scope = new Scope({ time }, place, schema, { ...settings, ...resources, algebra: query });
      return planOf([scope], operatorOf(setup, keepsTerms, scope));
    },
  };
}
