/** What can be told from a query before any data is read. */
import type { DataDocument, Document } from '../../protocol/documents.ts';
import { nodesIn, variablesOf, type Node, type Pattern, type Query } from '../../protocol/language/sparql/algebra.ts';
import { HAS_PROBABILITY, REIFIES, TYPE, XSD } from '../../protocol/terms/vocabulary.ts';
import type { Extensions } from './extensions.ts';

const VOLATILE = new Set(['now', 'rand', 'uuid', 'struuid', 'bnode']);

const isVolatile = (node: Node): boolean => node.type === 'call' && VOLATILE.has(node.name);

/** Errors in rspu: and users' functions are counted at each evaluation, whichever worker has it. */
const mayBeCounted = (node: Node): boolean =>
  node.type === 'call' && node.name.includes(':') && !node.name.startsWith(XSD);

/** The predicates that a node can match. Null stands for any. */
function predicatesOf(node: Node): (string | null)[] {
  if (node.type === 'triple') return [typeof node.triple[1] === 'string' ? node.triple[1] : null];
  if (node.type === 'occurrence') return [REIFIES, HAS_PROBABILITY, TYPE];
  if (node.type !== 'closure' || !node.mayStay) return [];
  // A path of no steps between two variables matches every node.
  return typeof node.subject === 'string' || typeof node.object === 'string' ? [] : [null];
}

/** False only if the pattern can have no solution while every window is empty, whatever the static data. */
function mayHoldWhenEmpty(pattern: Pattern, isInWindow: boolean): boolean {
  const mayHold = (part: Pattern): boolean => mayHoldWhenEmpty(part, isInWindow);
  switch (pattern.type) {
    case 'triple':
    case 'occurrence':
      return !isInWindow;
    case 'closure':
      return pattern.mayStay || mayHold(pattern.step);
    case 'values':
      return true;
    case 'join':
      return pattern.patterns.every(mayHold);
    case 'union':
      return pattern.patterns.some(mayHold);
    case 'lateral':
      return mayHold(pattern.left) && mayHold(pattern.right);
    case 'optional':
    case 'minus':
      return mayHold(pattern.left);
    case 'window':
      return mayHoldWhenEmpty(pattern.pattern, true);
    case 'graph':
      return !isInWindow && mayHold(pattern.pattern);
    case 'group':
      return pattern.keys.length === 0 || mayHold(pattern.pattern);
    default:
      return mayHold(pattern.pattern);
  }
}

/** Whether the pattern is triples and nothing else. */
export function isBasic(pattern: Pattern): boolean {
  if (pattern.type !== 'join') return pattern.type === 'triple' || pattern.type === 'occurrence';
  return pattern.patterns.length > 0 && pattern.patterns.every(isBasic);
}

function comparesRows(node: Node): boolean {
  if (node.type === 'group') return node.keys.length > 0 || node.aggregates.some(({ isDistinct }) => isDistinct);
  return node.type === 'exists' || (node.type === 'select' && node.isDistinct);
}

function variablesBoundOnce(nodes: readonly Node[]): number[] {
  const bindings = nodes.flatMap((node) => {
    // A copy shares the ids of its original, and may be matched, so it counts as a binding of that too.
    if (node.type === 'extend') return [node.variable, node.expression].filter((each) => typeof each === 'number');
    if (node.type === 'graph') return typeof node.name === 'number' ? [node.name] : [];
    return ['triple', 'occurrence', 'closure', 'values'].includes(node.type) ? variablesOf(node as Pattern) : [];
  });
  return bindings.filter((each) => bindings.indexOf(each) === bindings.lastIndexOf(each));
}

/** A query, and all that it was given. */
export interface Setup {
  readonly source: string;
  readonly analysis: Analysis;
  readonly extensions: Extensions;
  readonly data: readonly DataDocument[];
  /** By IRI. */
  readonly networks: Readonly<Record<string, Document>>;
}

export type Analysis = ReturnType<typeof analyse>;

export function analyse(query: Query) {
  const nodes = nodesIn(query.select);
  const mayHold = mayHoldWhenEmpty(query.select, false);
  const variesInSilence = mayHold && nodes.some(isVolatile);
  const predicates = nodes.flatMap((node) => (node.type === 'window' ? nodesIn(node) : [])).flatMap(predicatesOf);
  const mayChange = (node: Node): boolean => node.type === 'window' || isVolatile(node) || mayBeCounted(node);
  return {
    query,
    /** Those of the streams' triples that can bear on an answer. Undefined if any can. */
    predicates: predicates.includes(null) ? undefined : new Set(predicates as string[]),
    /** Whether empty windows may give different solutions at different times. */
    variesInSilence,
    /** Whether answers may go on coming while the windows stay empty. */
    answersInSilence: query.form === 'ASK' || (query.reports === 'RSTREAM' ? mayHold : variesInSilence),
    /** The patterns whose solutions depend on nothing but their dataset. */
    steady: new Set(nodes.filter((node) => node.type !== 'call' && !nodesIn(node).some(mayChange))),
    /** The variables whose values are never compared by their ids. */
    unmatched: new Set(query.reports !== 'RSTREAM' || nodes.some(comparesRows) ? [] : variablesBoundOnce(nodes)),
  };
}
