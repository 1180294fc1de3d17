/** The dataset that a query sees outside its windows. */
import { concatArrays } from '../../protocol/columns/arrays.ts';
import type { DataDocument } from '../../protocol/documents.ts';
import { DataError, errorAt } from '../../protocol/errors.ts';
import { Coder } from '../../protocol/formats/rdf/coding.ts';
import { trigReader } from '../../protocol/formats/rdf/trig.ts';
import { placeOf } from '../../protocol/language/sparql/algebra.ts';
import { resolveIri } from '../../protocol/terms/iris.ts';
import type { Setup } from './analysis.ts';
import { checkAnnotations } from './annotations.ts';
import type { TermDictionary } from './dictionary.ts';
import { GRAPH, Graph, OBJECT, PREDICATE, SUBJECT, type Dataset } from './graph.ts';

const POSITIONS = [SUBJECT, PREDICATE, OBJECT, GRAPH];

/** The ids of the document's quads, by position. */
function columnsOf(document: DataDocument, scope: string, setup: Setup, dictionary: TermDictionary): Int32Array[] {
  const { name, text, graph = '' } = document;
  const coder = new Coder();
  const [triples, graphs, lines]: number[][] = [[], [], []];
  const refuse = (line: number, problem: string): never => {
    throw new DataError(`${name}, line ${line}: ${problem}.`);
  };
  if (/^\s*<(\?xml|rdf:RDF)/.test(text)) refuse(1, 'RDF/XML is not read. Convert it to Turtle, TriG or N-Quads');
  const read = trigReader(scope, '', (quad, line) => {
    triples.push(coder.of(quad.subject), coder.of(quad.predicate), coder.of(quad.object));
    graphs.push(quad.graph.termType === 'DefaultGraph' ? coder.ofKey(graph) : coder.of(quad.graph));
    lines.push(line);
  });
  const fault = read(text, 1, text.split('\n').length - 1, 0, true);
  if (fault) refuse(fault.line, fault.problem);
  const [{ codebook }, types] = [coder, setup.extensions.distributions];
  checkAnnotations(codebook, new Int32Array(triples), types, (at, problem) => refuse(lines[at / 3], problem));
  const [ids, zero] = [dictionary.ofCodebook(codebook), codebook.nested.length / 3];
  const codeAt = (row: number, position: number): number =>
    position === GRAPH ? graphs[row] : triples[3 * row + position];
  return POSITIONS.map((position) => new Int32Array(graphs.length).map((_, row) => ids[zero + codeAt(row, position)]));
}

/** Reads the static data, and then seals the dictionary, so that their terms last. */
export function staticDataset(setup: Setup, dictionary: TermDictionary): Dataset {
  const { query } = setup.analysis;
  // FROM may also name a file as --data does.
  const named = setup.data.map((document) => {
    const own = query.from.find(({ iri }) => iri === resolveIri(document.name, query.base))?.iri;
    return { ...document, graph: document.graph ?? own };
  });
  const all = named.map((document, at) => columnsOf(document, `d${at}`, setup, dictionary));
  const pieces = POSITIONS.map((position) => all.map((each) => each[position]));
  const columns = pieces.map((each) => concatArrays(Int32Array, each));
  const unnamed = dictionary.ofKey('');
  const supplied = new Set(columns[GRAPH]);
  for (const { graph } of named) supplied.add(dictionary.ofKey(graph ?? ''));
  supplied.delete(unnamed);

  const missing = query.from.find(({ iri }) => !supplied.has(dictionary.ofKey(iri)))?.iri;
  if (missing !== undefined) {
    const place = placeOf(query, setup.source, missing);
    throw errorAt(place, 'No data has this name, and a query fetches none', `Give it with --data ${missing}=FILE.`);
  }
  dictionary.seal();
  const chosen = (isNamed: boolean): Set<number> => {
    if (query.from.length === 0) return isNamed ? supplied : new Set([unnamed]);
    return new Set(query.from.filter((clause) => clause.isNamed === isNamed).map(({ iri }) => dictionary.ofKey(iri)));
  };
  const whole = new Graph(columns, new Int32Array(0), true);
  return { graph: whole.only(chosen(false)), named: whole.only(chosen(true)) };
}
