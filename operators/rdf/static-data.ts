/** The dataset that a query sees outside its windows. */
import { concatArrays } from '../../protocol/columns/arrays.ts';
import type { DataDocument } from '../../protocol/documents.ts';
import { DataError, errorAt } from '../../protocol/errors.ts';
import { Coder } from '../../protocol/formats/rdf/coding.ts';
import { TrigReader } from '../../protocol/formats/rdf/trig.ts';
import { placeOf, type Query } from '../../protocol/language/sparql/algebra.ts';
import { resolveIri } from '../../protocol/terms/iris.ts';
import { checkAnnotations } from './annotations.ts';
import type { TermDictionary } from './dictionary.ts';
import type { DistributionType } from './distributions.ts';
import { GRAPH, Graph, type Dataset } from './graph.ts';

/** Subjects, predicates, objects and graphs. */
function columnsOf(
  { name, text, graph = '' }: DataDocument,
  scope: string,
  types: ReadonlyMap<string, DistributionType>,
  dictionary: TermDictionary,
): Int32Array[] {
  const coder = new Coder();
  const [triples, graphs, lines]: number[][] = [[], [], []];
  const refuse = (line: number, problem: string): never => {
    throw new DataError(`${name}, line ${line}: ${problem}.`);
  };
  if (/^\s*<(\?xml|rdf:RDF)/.test(text)) refuse(1, 'RDF/XML is not read. Convert it to Turtle, TriG or N-Quads');
  const reader = new TrigReader(scope, '', (quad, line) => {
    triples.push(coder.of(quad.subject), coder.of(quad.predicate), coder.of(quad.object));
    graphs.push(quad.graph.termType === 'DefaultGraph' ? coder.ofKey(graph) : coder.of(quad.graph));
    lines.push(line);
  });
  const fault = reader.read(text, 1, text.split('\n').length - 1, true);
  if (fault) refuse(fault.line, fault.problem);
  const { codebook } = coder;
  checkAnnotations(codebook, new Int32Array(triples), types, (at, problem) => refuse(lines[at / 3], problem));
  const [ids, zero] = [dictionary.ofCodebook(codebook), codebook.nested.length / 3];
  return [0, 1, 2, GRAPH].map((position) =>
    new Int32Array(graphs.length).map(
      (_, row) => ids[zero + (position === GRAPH ? graphs[row] : triples[3 * row + position])],
    ),
  );
}

export function staticDataset(
  query: Query,
  source: string,
  documents: readonly DataDocument[],
  types: ReadonlyMap<string, DistributionType>,
  dictionary: TermDictionary,
): Dataset {
  // FROM may also name a file as --data does.
  const named = documents.map((document) => {
    const own = query.from.find(({ iri }) => iri === resolveIri(document.name, query.base))?.iri;
    return { ...document, graph: document.graph ?? own };
  });
  const all = named.map((document, at) => columnsOf(document, `d${at}`, types, dictionary));
  const columns = [0, 1, 2, GRAPH].map((position) =>
    concatArrays(
      Int32Array,
      all.map((each) => each[position]),
    ),
  );
  const unnamed = dictionary.ofKey('');
  const supplied = new Set(columns[GRAPH]);
  for (const { graph } of named) supplied.add(dictionary.ofKey(graph ?? ''));
  supplied.delete(unnamed);

  const missing = query.from.find(({ iri }) => !supplied.has(dictionary.ofKey(iri)))?.iri;
  if (missing !== undefined)
    throw errorAt(
      placeOf(query, source, missing),
      'No data has this name, and a query fetches none',
      `Give it with --data ${missing}=FILE.`,
    );
  const chosen = (isNamed: boolean): Set<number> => {
    if (query.from.length === 0) return isNamed ? supplied : new Set([unnamed]);
    return new Set(query.from.filter((clause) => clause.isNamed === isNamed).map(({ iri }) => dictionary.ofKey(iri)));
  };
  const whole = new Graph(columns, new Int32Array(0), true);
  const [graph, graphs] = [chosen(false), chosen(true)].map((names) =>
    whole.where(GRAPH, (id) => names.has(id), Int32Array.from(names)),
  );
  return { graph, named: graphs };
}
