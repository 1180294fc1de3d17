/** What can be told from a query before any data is read. */
import {
  nodesIn,
  variablesOf,
  type Node,
  type Pattern,
  type Query,
  type Variable,
} from '../../protocol/language/sparql/algebra.ts';
import { HAS_PROBABILITY, REIFIES, TYPE, XSD } from '../../protocol/terms/vocabulary.ts';

const VOLATILE = new Set(['now', 'rand', 'uuid', 'struuid', 'bnode']);

const isVolatile = (node: Node): boolean => node.type === 'call' && VOLATILE.has(node.name);

/** Errors in rspu: and users' functions are counted at each evaluation, whichever worker has it. */
const mayBeCounted = (node: Node): boolean =>
  node.type === 'call' && node.name.includes(':') && !node.name.startsWith(XSD);

/** The predicates that a node can match. Null stands for any. */
function predicatesOf(node: Node): (string | null)[] {
  if (node.type === 'triple') return [typeof node.triple[1] === 'string' ? node.triple[1] : null];
  if (node.type === 'occurrence') return [REIFIES, HAS_PROBABILITY, TYPE];
  // A path of no steps between two variables matches every node.
  return node.type === 'closure' && node.mayStay && typeof node.subject !== 'string' && typeof node.object !== 'string'
    ? [null]
    : [];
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

export class Analysis {
  readonly query: Query;
  readonly nodes: readonly Node[];
  /** Those of the streams' triples that can bear on an answer. Undefined if any can. */
  readonly predicates: ReadonlySet<string> | undefined;
  /** Whether empty windows may give different solutions at different times. */
  readonly variesInSilence: boolean;
  /** Whether answers may go on coming while the windows stay empty. */
  readonly answersInSilence: boolean;
  readonly #steady: ReadonlySet<Node>;
  readonly #unmatched: ReadonlySet<Variable>;

  constructor(query: Query) {
    const nodes = nodesIn(query.select);
    this.query = query;
    this.nodes = nodes;
    const mayHold = mayHoldWhenEmpty(query.select, false);
    this.variesInSilence = mayHold && nodes.some(isVolatile);
    this.answersInSilence = query.form === 'ASK' || (query.reports === 'RSTREAM' ? mayHold : this.variesInSilence);
    const predicates = nodes.flatMap((node) => (node.type === 'window' ? nodesIn(node) : [])).flatMap(predicatesOf);
    this.predicates = predicates.includes(null) ? undefined : new Set(predicates as string[]);
    const mayChange = (node: Node): boolean => node.type === 'window' || isVolatile(node) || mayBeCounted(node);
    this.#steady = new Set(nodes.filter((node) => node.type !== 'call' && !nodesIn(node).some(mayChange)));

    const bindings = nodes.flatMap((node) => {
      if (node.type === 'extend') return [node.variable];
      if (node.type === 'graph') return typeof node.name === 'number' ? [node.name] : [];
      return ['triple', 'occurrence', 'closure', 'values'].includes(node.type) ? variablesOf(node as Pattern) : [];
    });
    const comparesRows = nodes.some(
      (node) =>
        (node.type === 'select' && node.isDistinct) ||
        (node.type === 'group' && (node.keys.length > 0 || node.aggregates.some(({ isDistinct }) => isDistinct))) ||
        node.type === 'exists',
    );
    // A copy of a variable has its ids, so it must not be the only one that is matched.
    const copied = nodes.flatMap((node) =>
      node.type === 'extend' && typeof node.expression === 'number' ? [node.expression] : [],
    );
    const once = bindings.filter(
      (each) => bindings.indexOf(each) === bindings.lastIndexOf(each) && !copied.includes(each),
    );
    this.#unmatched = new Set(comparesRows || query.reports !== 'RSTREAM' ? [] : once);
  }

  /** Whether the pattern's solutions depend on nothing but its dataset. */
  isSteady(pattern: Pattern): boolean {
    return this.#steady.has(pattern);
  }

  /** Whether the pattern is triples and nothing else. */
  isBasic(pattern: Pattern): boolean {
    if (pattern.type !== 'join') return pattern.type === 'triple' || pattern.type === 'occurrence';
    return pattern.patterns.length > 0 && pattern.patterns.every((part) => this.isBasic(part));
  }

  /** Whether a computed variable's values are ever compared by their ids. */
  isMatched(variable: Variable): boolean {
    return !this.#unmatched.has(variable);
  }
}
