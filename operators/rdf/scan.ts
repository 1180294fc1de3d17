/** Matches one triple pattern against a graph. */
import { concatArrays, takeCodes } from '../../protocol/columns/arrays.ts';
import type { PatternOf, Slot, Variable } from '../../protocol/language/sparql/algebra.ts';
import { GENERATED_AT, HAS_PROBABILITY, REIFIES, TYPE } from '../../protocol/terms/vocabulary.ts';
import type { TermDictionary } from './dictionary.ts';
import { GRAPH, OBJECT, PREDICATE, SUBJECT, type Graph } from './graph.ts';
import { join, unmatchedRows } from './join.ts';
import { columnOf, distinct, keepWhere, project, withColumn, type Solutions } from './solutions.ts';
import { integerOf } from './term.ts';

export interface ScanContext {
  readonly graph: Graph;
  /** Set inside `GRAPH ?g`: all the named graphs are matched at once, and this variable tells them apart. */
  readonly active: Variable | undefined;
  readonly dictionary: TermDictionary;
}

function rowsHolding(ids: Int32Array, wanted: number): Int32Array {
  let count = 0;
  for (let row = 0; row < ids.length; row++) if (ids[row] === wanted) count++;
  const rows = new Int32Array(count);
  for (let row = 0, at = 0; at < count; row++) if (ids[row] === wanted) rows[at++] = row;
  return rows;
}

/** The distinct ways in which the rows of `columns` fit `slots`. */
export function match(slots: readonly Slot[], columns: readonly Int32Array[], dictionary: TermDictionary): Solutions {
  const { length } = columns[0];
  const misfits = new Uint8Array(length);
  const bound = new Map<Variable, Int32Array>();
  const unify = (slot: Slot, ids: Int32Array): void => {
    if (typeof slot === 'string') {
      const wanted = dictionary.ofKey(slot);
      for (let row = 0; row < length; row++) misfits[row] |= +(ids[row] !== wanted);
    } else if (typeof slot === 'object') {
      for (let row = 0; row < length; row++) misfits[row] |= +(ids[row] >= 0);
      slot.forEach((inner, part) => unify(inner, partsOf(ids, part, dictionary)));
    } else if (bound.has(slot)) {
      const earlier = bound.get(slot) as Int32Array;
      for (let row = 0; row < length; row++) misfits[row] |= +(ids[row] !== earlier[row]);
    } else bound.set(slot, ids);
  };
  slots.forEach((slot, at) => unify(slot, columns[at]));
  return distinct(keepWhere({ length, columns: bound }, (row) => misfits[row] === 0));
}

function partsOf(ids: Int32Array, part: number, dictionary: TermDictionary): Int32Array {
  const parts = new Int32Array(ids.length);
  for (let row = 0; row < ids.length; row++) if (ids[row] < 0) parts[row] = dictionary.partOf(ids[row], part);
  return parts;
}

/** The columns of the quads with this predicate. */
function quadsWith(predicate: string, graph: Graph, dictionary: TermDictionary): Int32Array[] {
  const rows = rowsHolding(graph.columns[PREDICATE], dictionary.ofKey(predicate));
  return graph.columns.map((ids) => takeCodes(ids, rows));
}

/** Without `active`, the pattern sees the union of the graphs. */
export function scan({ triple }: PatternOf<'triple'>, { graph, active, dictionary }: ScanContext): Solutions {
  const predicate = triple[PREDICATE];
  let columns = typeof predicate === 'string' ? quadsWith(predicate, graph, dictionary) : graph.columns;
  const dates = predicate === GENERATED_AT && active === undefined ? graph.dates : undefined;
  if (dates) columns = columns.map((ids, at) => concatArrays(Int32Array, [ids, dates[at]]));
  return match(active === undefined ? triple : [...triple, active], columns, dictionary);
}

/** The triples that have a probability, and with 1 the type assertions that have none in their own graph. */
export function scanOccurrences({ triple, probability }: PatternOf<'occurrence'>, context: ScanContext): Solutions {
  const { graph, active, dictionary } = context;
  // Variables of this function's own, which no query has.
  const [reifier, stated, chance, within] = [-1, -2, -3, active ?? -4];
  const find = (predicate: string, subject: Slot, object: Slot): Solutions =>
    match([subject, predicate, object, within], quadsWith(predicate, graph, dictionary), dictionary);
  const annotated = join(find(REIFIES, reifier, stated), find(HAS_PROBABILITY, reifier, chance));

  const types = quadsWith(TYPE, graph, dictionary);
  const asTerms = types[SUBJECT].map((subject, row) =>
    dictionary.ofTriple(subject, types[PREDICATE][row], types[OBJECT][row]),
  );
  const asserted = withColumn({ length: asTerms.length, columns: new Map([[stated, asTerms]]) }, within, types[GRAPH]);
  const isCertain = unmatchedRows(asserted, annotated, () => true);
  const certain = keepWhere(asserted, isCertain);

  const one = dictionary.of(integerOf(1));
  const columns = [stated, chance, reifier, within].map((variable) =>
    concatArrays(Int32Array, [
      columnOf(annotated, variable),
      certain.columns.get(variable) ?? new Int32Array(certain.length).fill(one),
    ]),
  );
  // Each reifier gives a solution of its own, as in the two patterns that this one stands for.
  const slots = [triple, probability, reifier, ...(active === undefined ? [] : [active])];
  return project(match(slots, columns, dictionary), (variable) => variable >= 0);
}
