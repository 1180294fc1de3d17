/** An RSP-QL* query, translated to SPARQL's algebra. It is plain JSON, so that only one thread needs the parser. */
import type { Place } from '../../errors.ts';
import type { Duration } from '../../time/durations.ts';

/** An index into `Query.names`. */
export type Variable = number;

/** A variable, a term's key, or a triple term. */
export type Slot = Variable | string | Triple;
export type Triple = readonly [Slot, Slot, Slot];

export type Expression = Variable | string | Call | Exists;
/** `name` is an operator or a built-in function, in lower case, or else an IRI. */
export type Call = { readonly type: 'call'; readonly name: string; readonly operands: readonly Expression[] };
/** `variable` holds the result while the expression is worked out. */
export type Exists = { readonly type: 'exists'; readonly pattern: Pattern; readonly variable: Variable };

export type Aggregate = {
  readonly variable: Variable;
  readonly name: string;
  readonly isDistinct: boolean;
  /** Absent for `*`. */
  readonly operand?: Expression | undefined;
  readonly separator?: string | undefined;
};

/** `row` numbers the solutions on the left. `seen` are those of their variables that expressions on the right read. */
export type Sides = { left: Pattern; right: Pattern; row: Variable; seen: Variable[] };

/** A path is made of `step`s, each of which leads from the variable `from` to the variable `to`. */
type Step = { step: Pattern; from: Variable; to: Variable };

export type Pattern =
  | { type: 'triple'; triple: Triple }
  /** `<< triple >> rspu:hasProbability probability`, where a type assertion without one has 1. */
  | { type: 'occurrence'; triple: Triple; probability: Slot }
  | ({ type: 'closure'; subject: Slot; object: Slot; mayStay: boolean; repeats: boolean } & Step)
  | { type: 'values'; variables: Variable[]; rows: (Slot | null)[][] }
  | { type: 'join'; patterns: Pattern[] }
  | { type: 'union'; patterns: Pattern[] }
  | ({ type: 'optional'; condition: Expression | undefined } & Sides)
  /** A join in which the right side sees some variables. */
  | ({ type: 'lateral' } & Sides)
  | ({ type: 'minus' } & Sides)
  | { type: 'filter'; pattern: Pattern; condition: Expression }
  | { type: 'extend'; pattern: Pattern; variable: Variable; expression: Expression }
  /** `active` holds the graph inside the pattern, where `name` may be used for something else. */
  | { type: 'graph'; pattern: Pattern; name: Variable | string; active: Variable }
  | { type: 'window'; pattern: Pattern; window: number }
  | { type: 'group'; pattern: Pattern; keys: Variable[]; aggregates: Aggregate[] }
  | {
      type: 'select';
      pattern: Pattern;
      variables: Variable[];
      isDistinct: boolean;
      order: { expression: Expression; isDescending: boolean }[];
      offset: number;
      limit: number | undefined;
    };

export type PatternOf<Type extends Pattern['type']> = Extract<Pattern, { type: Type }>;

export type Window = {
  readonly name: string;
  /** An index into `Query.streams`. */
  readonly stream: number;
  readonly range: Duration;
  readonly step: Duration;
};

export type Query = {
  readonly form: 'SELECT' | 'CONSTRUCT' | 'ASK';
  readonly select: PatternOf<'select'>;
  /** Of CONSTRUCT. Its blank nodes are keys. */
  readonly template: readonly Triple[];
  /** Null for a variable that the query does not name. */
  readonly names: readonly (string | null)[];
  readonly from: readonly { readonly iri: string; readonly isNamed: boolean }[];
  readonly streams: readonly string[];
  readonly windows: readonly Window[];
  /** Absent if there is no window. */
  readonly every: Duration | undefined;
  readonly reports: 'RSTREAM' | 'ISTREAM' | 'DSTREAM';
  readonly output: string | undefined;
  readonly base: string | undefined;
  readonly prefixes: Readonly<Record<string, string>>;
  /** Where each IRI or keyword first stands in the text, for messages. */
  readonly places: Readonly<Record<string, readonly [start: number, end: number]>>;
};

export type Node = Pattern | Call | Exists;

/** The node, and every pattern and call inside it. */
export function nodesIn(root: object): Node[] {
  const nodes: Node[] = [];
  const visit = (value: unknown): void => {
    if (typeof value !== 'object' || value === null) return;
    if ('type' in value) nodes.push(value as Node);
    Object.values(value).forEach(visit);
  };
  visit(root);
  return nodes;
}

/** What a pattern itself works out or reads for each solution, leaving aside the patterns inside it. */
export function expressionsOf(node: Node): Expression[] {
  if ('condition' in node) return node.condition === undefined ? [] : [node.condition];
  if (node.type === 'group') return [...node.keys, ...node.aggregates.flatMap(({ operand }) => operand ?? [])];
  if (node.type === 'select') return [...node.variables, ...node.order.map(({ expression }) => expression)];
  return node.type === 'extend' ? [node.expression] : [];
}

export function variablesIn(slot: Slot): Variable[] {
  return typeof slot === 'object' ? slot.flatMap(variablesIn) : typeof slot === 'number' ? [slot] : [];
}

/** The variables that a pattern's solutions may bind, some more than once. */
export function variablesOf(pattern: Pattern): Variable[] {
  switch (pattern.type) {
    case 'triple':
      return variablesIn(pattern.triple);
    case 'occurrence':
      return [pattern.triple, pattern.probability].flatMap(variablesIn);
    case 'closure':
      return [pattern.subject, pattern.object].flatMap(variablesIn);
    case 'values':
    case 'select':
      return pattern.variables;
    case 'join':
    case 'union':
      return pattern.patterns.flatMap(variablesOf);
    case 'optional':
    case 'lateral':
      return [pattern.left, pattern.right].flatMap(variablesOf);
    case 'minus':
      return variablesOf(pattern.left);
    case 'extend':
      return [...variablesOf(pattern.pattern), pattern.variable];
    case 'graph':
      return [...variablesIn(pattern.name), ...variablesOf(pattern.pattern)];
    case 'group':
      return [...pattern.keys, ...pattern.aggregates.map(({ variable }) => variable)];
    default:
      return variablesOf(pattern.pattern);
  }
}

export function joinOf(patterns: readonly Pattern[]): Pattern {
  const flat = patterns.flatMap((pattern) => (pattern.type === 'join' ? pattern.patterns : [pattern]));
  return flat.length === 1 ? flat[0] : { type: 'join', patterns: flat };
}

export function callOf(name: string, ...operands: Expression[]): Call {
  return { type: 'call', name, operands };
}

export function placeOf({ places }: Pick<Query, 'places'>, source: string, word: string): Place {
  const [start, end] = Object.hasOwn(places, word) ? places[word] : [0, 0];
  return { source, start, end };
}
