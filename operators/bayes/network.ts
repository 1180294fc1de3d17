/** A discrete Bayesian network, and the checks that every file format shares. */
import { placeIn, type Document } from '../../protocol/documents.ts';
import { DataError, ValueError, didYouMean, quoted } from '../../protocol/errors.ts';

export interface Node {
  readonly name: string;
  readonly states: readonly string[];
  readonly parents: readonly number[];
  /** P(state | parents): a row for each combination of the parents' states, the last parent changing fastest. */
  readonly table: Float64Array;
}

/** A node as a file gives it. `offset` is where. */
export type Declaration = Node & { readonly offset: number };

/** Published tables are rounded, so a row this close to 1 is scaled to it. */
const ROUNDING = 0.02;
const MOST_LISTED = 12;
const TRUTHS = [/^(b_)?(false|f|no)$/i, /^(b_)?(true|t|yes)$/i];

export function faultIn(document: Document, offset: number, problem: string): DataError {
  return new DataError(`${placeIn(document, offset)}: ${problem}.`);
}

/** What follows the last / or # of an IRI. */
export function localName(iri: string): string {
  return iri.slice(Math.max(iri.lastIndexOf('/'), iri.lastIndexOf('#')) + 1);
}

export function listOf(names: readonly string[]): string {
  const more = names.length - MOST_LISTED;
  return names.slice(0, MOST_LISTED).join(', ') + (more > 0 ? `, and ${more} more` : '');
}

/** How many ways there are to give each node a state. */
export const combinationsOf = (nodes: readonly Node[]): number =>
  nodes.reduce((product, { states }) => product * states.length, 1);

/** The truth value that a state's name spells, if any. */
function truthOf(state: string): boolean | undefined {
  const at = TRUTHS.findIndex((spelling) => spelling.test(state));
  return at < 0 ? undefined : at === 1;
}

/** The place of the state that is true, or -1 unless the states are true and false. */
export function trueStateOf(states: readonly string[]): number {
  const truths = states.map(truthOf);
  return truths.length === 2 && truths.includes(false) ? truths.indexOf(true) : -1;
}

export class Network {
  readonly nodes: readonly Node[];
  readonly #name: string;
  readonly #indices: ReadonlyMap<string, number>;

  constructor(document: Document, nodes: readonly Declaration[]) {
    if (nodes.length === 0) throw new DataError(`${document.name} has no nodes. A network is a BIF or an XDSL file.`);
    this.nodes = nodes;
    this.#name = document.name;
    this.#indices = new Map(nodes.map(({ name }, index) => [name, index]));
    nodes.forEach((node, index) => {
      const problem = this.#indices.get(node.name) === index ? normalise(node, nodes) : 'is declared twice';
      if (problem) throw faultIn(document, node.offset, `the node ${node.name} ${problem}`);
    });
    const looped = nodeOnCycle(nodes);
    if (looped) throw faultIn(document, looped.offset, `the node ${looped.name} is its own ancestor`);
  }

  nodeNamed(name: string): number {
    const index = this.#indices.get(name);
    if (index !== undefined) return index;
    const names = [...this.#indices.keys()];
    const hint = didYouMean(name, names);
    throw new ValueError(`${this.#name} has no node ${quoted(name)}. ${hint}It has ${listOf(names)}`);
  }

  /** The authors of RSP-QL* mark states that are booleans with B_, and strings with S_. Either may be left out. */
  stateOf(node: number, state: string | boolean): number {
    const { name, states } = this.nodes[node];
    const truth = typeof state === 'string' ? truthOf(state) : state;
    let index = states.indexOf(String(state));
    if (index < 0) index = states.findIndex((each) => each === `S_${state}` || truthOf(each) === (truth ?? null));
    if (index < 0) throw new ValueError(`The node ${name} has no state ${quoted(state)}. It has ${listOf(states)}`);
    return index;
  }
}

/** Scales each row to 1, or says what is wrong with the node. */
function normalise({ states, parents, table }: Node, nodes: readonly Node[]): string | undefined {
  if (states.length === 0 || new Set(states).size < states.length) return 'needs states, each with its own name';
  if (new Set(parents).size < parents.length) return 'has the same parent twice';
  const size = states.length * combinationsOf(parents.map((parent) => nodes[parent]));
  if (table.length !== size) return `has ${table.length} probabilities, where its states and parents make ${size}`;
  for (let start = 0; start < size; start += states.length) {
    const row = table.subarray(start, start + states.length);
    const sum = row.reduce((total, probability) => total + probability);
    if (!(Math.abs(sum - 1) <= ROUNDING) || row.some((probability) => probability < 0))
      return `has the row ${listOf(Array.from(row, String))}, which is not probabilities that add up to 1`;
    row.forEach((probability, at) => (row[at] = probability / sum));
  }
  return undefined;
}

function nodeOnCycle(nodes: readonly Declaration[]): Declaration | undefined {
  const children = nodes.map(() => 0);
  for (const { parents } of nodes) for (const parent of parents) children[parent]++;
  const leaves = [...nodes.keys()].filter((node) => children[node] === 0);
  for (const leaf of leaves)
    for (const parent of nodes[leaf].parents) if (--children[parent] === 0) leaves.push(parent);
  // Whatever is left has a child that is left, so going down long enough ends on a cycle.
  const childOf: number[] = [];
  nodes.forEach(({ parents }, node) => children[node] > 0 && parents.forEach((parent) => (childOf[parent] = node)));
  const start = children.findIndex((count) => count > 0);
  return start < 0 ? undefined : nodes[nodes.reduce((node) => childOf[node], start)];
}
