/** Evaluates the algebra bottom up, a whole table of solutions at a time. */
import { sequence } from '../../protocol/columns/arrays.ts';
import type { Expression, Pattern, PatternOf, Sides, Slot, Variable } from '../../protocol/language/sparql/algebra.ts';
import { aggregate } from './aggregates.ts';
import { isBasic, type Analysis } from './analysis.ts';
import { closureFactor } from './closure.ts';
import type { Compiled, Formula } from './expressions.ts';
import { compareTerms, truthOf } from './functions/comparison.ts';
import type { Dataset, Graph } from './graph.ts';
import { factorOf, joinAll, joinConnected, sharedVariables, unmatchedRows, type Factor } from './join.ts';
import { match, scan, scanOccurrences, type ScanContext } from './scan.ts';
import {
  NONE,
  columnOf,
  concatSolutions,
  distinct,
  keepWhere,
  project,
  takeSolutions,
  withColumn,
  withoutColumn,
  type Solutions,
} from './solutions.ts';
import { FALSE, TRUE } from './term.ts';

interface Context extends Dataset, ScanContext {
  readonly analysis: Analysis;
  readonly formulas: ReadonlyMap<Expression, Formula>;
  readonly windows: readonly Graph[];
  /** Joined with every leaf. That is how EXISTS, or a lateral join, sees the solutions outside it, all of them at once. */
  readonly seeds: readonly Solutions[];
}

const isSeeded = (variable: Variable, { seeds }: Context): boolean =>
  seeds.some(({ columns }) => columns.has(variable));

/** Numbers start from 1, since 0 is unbound. */
const numbered = (solutions: Solutions, row: Variable): Solutions =>
  withColumn(solutions, row, sequence(solutions.length, 1));

/** For each of `length` numbered rows, `yes` if its number is among `numbers`, and else `no`. */
function marksOf(numbers: Int32Array, length: number, yes = 1, no = 0): Int32Array {
  const marks = new Int32Array(length + 1).fill(no);
  for (const number of numbers) marks[number] = yes;
  return marks.subarray(1);
}

export function solve(pattern: Pattern, context: Context): Solutions {
  switch (pattern.type) {
    case 'union':
      return concatSolutions(pattern.patterns.map((branch) => solve(branch, context)));
    case 'filter':
      return filter(solve(pattern.pattern, context), pattern.condition, context);
    case 'extend':
      return extend(pattern, context);
    case 'optional':
      return optional(pattern, context);
    case 'lateral':
      return lateral(pattern, context);
    case 'minus':
      return minus(pattern, context);
    case 'group':
      return group(pattern, context);
    default:
      return joinWithSeeds(pattern, context);
  }
}

function joinWithSeeds(pattern: Pattern, context: Context): Solutions {
  return joinAll([...context.seeds.map((seed) => factorOf(seed)), ...factorsOf(pattern, context)]);
}

/** Tables whose join, with the seeds, is the pattern's solutions. */
function factorsOf(pattern: Pattern, context: Context): Factor[] {
  const { graph, active, dictionary, seeds, analysis } = context;
  const remembered = (work: () => Solutions): Factor[] => [factorOf(graph.remember(pattern, work), graph.isLasting)];
  switch (pattern.type) {
    case 'triple':
      return remembered(() => scan(pattern, context));
    case 'occurrence':
      return remembered(() => scanOccurrences(pattern, context));
    case 'values':
      return [factorOf(graph.remember(pattern, () => values(pattern, context)))];
    case 'join':
      return pattern.patterns.flatMap((part) => factorsOf(part, context));
    case 'window': {
      const window = context.windows[pattern.window];
      const factors = factorsOf(pattern.pattern, { ...context, graph: window, named: window, active: undefined });
      const joined = joinConnected(factors.filter(({ size }) => size < Infinity));
      return [...joined.map((part) => factorOf(part)), ...factors.filter(({ size }) => size === Infinity)];
    }
    case 'graph':
      return graphFactors(pattern, context);
    case 'closure': {
      if (active !== undefined) return remembered(() => inEachGraph(pattern, context, active));
      const steps = (): Solutions => solve(pattern.step, { ...context, seeds: [] });
      return [graph.remember(pattern, () => closureFactor(pattern, steps(), graph, dictionary))];
    }
    default: {
      const work = (): Solutions => {
        if (pattern.type !== 'select') return solve(pattern, context);
        if (active !== undefined) return inEachGraph(pattern, context, active);
        return select(pattern, { ...context, seeds: [] });
      };
      return seeds.length === 0 && analysis.steady.has(pattern) ? remembered(work) : [factorOf(work())];
    }
  }
}

function graphFactors({ name, active, pattern }: PatternOf<'graph'>, context: Context): Factor[] {
  const { named, dictionary, seeds } = context;
  if (typeof name === 'string') {
    const graph = named.named(dictionary.ofKey(name));
    return graph ? factorsOf(pattern, { ...context, graph, active: undefined }) : [factorOf(NONE)];
  }
  if (isBasic(pattern)) return factorsOf(pattern, { ...context, graph: named, active: name });
  const namesAs = (...variables: Variable[]): Solutions => match(variables, [named.names, named.names], dictionary);
  const solutions = solve(pattern, { ...context, graph: named, active, seeds: [...seeds, namesAs(active)] });
  const joined = joinAll([factorOf(solutions), factorOf(namesAs(active, name))]);
  return [factorOf(withoutColumn(joined, active))];
}

function inEachGraph(pattern: Pattern, context: Context, active: Variable): Solutions {
  const all = [...new Set(context.named.names)].map((name) => {
    const graph = context.named.named(name) as Graph;
    const solutions = solve(pattern, { ...context, graph, active: undefined, seeds: [] });
    return withColumn(solutions, active, new Int32Array(solutions.length).fill(name));
  });
  return concatSolutions(all);
}

function values({ variables, rows }: PatternOf<'values'>, { dictionary }: Context): Solutions {
  const idOf = (slot: Slot | null): number => {
    if (typeof slot === 'string') return dictionary.ofKey(slot);
    return slot && typeof slot === 'object' ? dictionary.ofTriple(idOf(slot[0]), idOf(slot[1]), idOf(slot[2])) : 0;
  };
  const columns = new Map(variables.map((each, at) => [each, Int32Array.from(rows, (row) => idOf(row[at]))]));
  return { length: rows.length, columns };
}

/** The expression's value in each row. */
function bind(expression: Expression, solutions: Solutions, context: Context): Compiled {
  const { dictionary, formulas } = context;
  const formula = formulas.get(expression) as Formula;
  let known = solutions;
  for (const { pattern, variable } of formula.tests) {
    const found = columnOf(solve(pattern, { ...context, seeds: [numbered(solutions, variable)] }), variable);
    known = withColumn(known, variable, marksOf(found, solutions.length, dictionary.of(TRUE), dictionary.of(FALSE)));
  }
  return formula.bind(known);
}

function idsOf(expression: Expression, solutions: Solutions, context: Context, isMatched = true): Int32Array {
  if (typeof expression === 'number') return columnOf(solutions, expression);
  const [valueIn, { dictionary }] = [bind(expression, solutions, context), context];
  const ids = new Int32Array(solutions.length);
  for (let row = 0; row < ids.length; row++)
    ids[row] = isMatched ? dictionary.of(valueIn(row)) : dictionary.ofUnmatched(valueIn(row));
  return ids;
}

function filter(solutions: Solutions, condition: Expression, context: Context): Solutions {
  const valueIn = bind(condition, solutions, context);
  return keepWhere(solutions, (row) => truthOf(valueIn(row)) === true);
}

function extend({ pattern, variable, expression }: PatternOf<'extend'>, context: Context): Solutions {
  const solutions = solve(pattern, context);
  const ids = idsOf(expression, solutions, context, !context.analysis.unmatched.has(variable));
  // Only a seed can have bound the variable already.
  const seeded = solutions.columns.get(variable);
  if (!seeded) return withColumn(solutions, variable, ids);
  const either = ids.map((id, row) => id || seeded[row]);
  return keepWhere(withColumn(solutions, variable, either), (row) => !seeded[row] || either[row] === seeded[row]);
}

/** The right side's solutions for each of the numbered `lefts`, of which it sees no more than it has to. */
function solveFor(lefts: Solutions, { right, row, seen }: Sides, context: Context): Solutions {
  const seed = project(lefts, (variable) => variable === row || seen.includes(variable) || isSeeded(variable, context));
  return solve(right, { ...context, seeds: [seed] });
}

function lateral(sides: Sides, context: Context): Solutions {
  const lefts = numbered(solve(sides.left, context), sides.row);
  return withoutColumn(joinAll([factorOf(lefts), factorOf(solveFor(lefts, sides, context))]), sides.row);
}

function optional(pattern: PatternOf<'optional'>, context: Context): Solutions {
  const { left, right, condition, row, seen } = pattern;
  const lefts = numbered(solve(left, context), row);
  const rights = seen.length > 0 ? [factorOf(solveFor(lefts, pattern, context))] : factorsOf(right, context);
  const joined = joinAll([factorOf(lefts), ...rights]);
  const found = condition === undefined ? joined : filter(joined, condition, context);
  const isFound = marksOf(columnOf(found, row), lefts.length);
  return withoutColumn(concatSolutions([found, keepWhere(lefts, (at) => isFound[at] === 0)]), row);
}

function minus(sides: Sides, context: Context): Solutions {
  const { left, right, row, seen } = sides;
  const unnumbered = solve(left, context);
  const lefts = seen.length > 0 ? numbered(unnumbered, row) : unnumbered;
  // As a factor, a join is not remembered whole, but here it has to be.
  const isSteady = context.seeds.length + seen.length === 0 && context.analysis.steady.has(right);
  const work = (): Solutions => (seen.length > 0 ? solveFor(lefts, sides, context) : joinWithSeeds(right, context));
  const rights = isSteady && right.type === 'join' ? context.graph.remember(right, work) : work();
  const shared = sharedVariables(lefts, rights)
    .filter((variable) => variable !== row && !seen.includes(variable) && !isSeeded(variable, context))
    .map((variable) => [columnOf(lefts, variable), columnOf(rights, variable)]);
  if (shared.length === 0) return unnumbered;
  const overlap = (a: number, b: number): boolean =>
    shared.some(([first, second]) => first[a] !== 0 && second[b] !== 0);
  return keepWhere(unnumbered, unmatchedRows(lefts, rights, overlap));
}

function group(pattern: PatternOf<'group'>, context: Context): Solutions {
  const solutions = solve(pattern.pattern, context);
  const { columns } = project(solutions, (variable) => context.analysis.query.names[variable] !== null);
  const operands = pattern.aggregates.map(({ operand }) =>
    operand === undefined ? [...columns.values()] : [idsOf(operand, solutions, context)],
  );
  return aggregate(solutions, pattern, operands, context.dictionary);
}

function select(query: PatternOf<'select'>, context: Context): Solutions {
  const { pattern, variables, isDistinct, order, offset, limit = Infinity } = query;
  const all = solve(pattern, context);
  let solutions = project(all, (variable) => variables.includes(variable));
  if (order.length > 0) {
    const keys = order.map(({ expression }) => Array.from(sequence(all.length), bind(expression, all, context)));
    const signs = order.map(({ isDescending }) => (isDescending ? -1 : 1));
    const compare = (a: number, b: number): number =>
      keys.reduce((sign, terms, at) => sign || compareTerms(terms[a], terms[b]) * signs[at], 0);
    solutions = takeSolutions(solutions, sequence(all.length).toSorted(compare));
  }
  if (isDistinct) solutions = distinct(solutions);
  if (offset === 0 && limit >= solutions.length) return solutions;
  return keepWhere(solutions, (row) => row >= offset && row < offset + limit);
}
