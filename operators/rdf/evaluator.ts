/** Evaluates the algebra bottom up, a whole table of solutions at a time. */
import { sequence } from '../../protocol/columns/arrays.ts';
import {
  variablesOf,
  type Sides,
  type Expression,
  type Pattern,
  type PatternOf,
  type Slot,
  type Variable,
} from '../../protocol/language/sparql/algebra.ts';
import { aggregate } from './aggregates.ts';
import type { Analysis } from './analysis.ts';
import { Closure } from './closure.ts';
import type { TermDictionary } from './dictionary.ts';
import type { Expressions } from './expressions.ts';
import { compareTerms, truthOf } from './functions/comparison.ts';
import type { Dataset, Graph } from './graph.ts';
import { factorOf, joinAll, joinConnected, matches, sharedVariables, type Factor } from './join.ts';
import { match, scan, scanOccurrences } from './scan.ts';
import {
  UNIT,
  columnOf,
  concatSolutions,
  distinct,
  keepWhere,
  project,
  takeSolutions,
  withColumn,
  type Solutions,
} from './solutions.ts';
import { booleanOf, type Term } from './term.ts';

interface Context extends Dataset {
  /** Set inside `GRAPH ?g`: all the named graphs are matched at once, and this variable tells them apart. */
  readonly active: Variable | undefined;
  /** Joined with every leaf. That is how EXISTS, or a lateral join, sees the solutions outside it, all of them at once. */
  readonly seeds: readonly Solutions[];
}

const numbered = (solutions: Solutions, row: Variable): Solutions =>
  withColumn(solutions, row, sequence(solutions.length + 1).subarray(1));

/** 1 for each of `length` rows whose number, from 1, is among `numbers`. */
function flagsOf(numbers: Int32Array, length: number): Uint8Array {
  const flags = new Uint8Array(length + 1);
  for (const number of numbers) flags[number] = 1;
  return flags.subarray(1);
}

export class Evaluator {
  readonly #analysis: Analysis;
  readonly #dictionary: TermDictionary;
  readonly #expressions: Expressions;
  #windows: readonly Graph[] = [];

  constructor(analysis: Analysis, dictionary: TermDictionary, expressions: Expressions) {
    this.#analysis = analysis;
    this.#dictionary = dictionary;
    this.#expressions = expressions;
  }

  evaluate(pattern: Pattern, dataset: Dataset, windows: readonly Graph[]): Solutions {
    this.#windows = windows;
    return this.#solve(pattern, { ...dataset, active: undefined, seeds: [] });
  }

  #solve(pattern: Pattern, context: Context): Solutions {
    switch (pattern.type) {
      case 'union':
        return concatSolutions(pattern.patterns.map((branch) => this.#solve(branch, context)));
      case 'filter':
        return this.#filter(this.#solve(pattern.pattern, context), pattern.condition, context);
      case 'extend':
        return this.#extend(pattern, context);
      case 'optional':
        return this.#optional(pattern, context);
      case 'lateral':
        return this.#lateral(pattern, context);
      case 'minus':
        return this.#minus(pattern, context);
      case 'group':
        return this.#group(pattern, context);
      default:
        return this.#join(pattern, context);
    }
  }

  #join(pattern: Pattern, context: Context): Solutions {
    return joinAll([...context.seeds.map((seed) => factorOf(seed)), ...this.#factors(pattern, context)]);
  }

  /** Tables whose join, with the seeds, is the pattern's solutions. */
  #factors(pattern: Pattern, context: Context): Factor[] {
    const { graph, active } = context;
    const dictionary = this.#dictionary;
    const remembered = (solve: () => Solutions): Factor[] => [
      factorOf(this.#once(pattern, graph, solve), graph.isLasting),
    ];
    switch (pattern.type) {
      case 'triple':
        return remembered(() => scan(pattern, graph, active, dictionary));
      case 'occurrence':
        return remembered(() => scanOccurrences(pattern, graph, active, dictionary));
      case 'values':
        return [factorOf(this.#once(pattern, graph, () => this.#values(pattern)))];
      case 'join':
        return pattern.patterns.flatMap((part) => this.#factors(part, context));
      case 'window': {
        const window = this.#windows[pattern.window];
        const factors = this.#factors(pattern.pattern, { ...context, graph: window, named: window, active: undefined });
        const isReady = ({ size }: Factor): boolean => size < Infinity;
        return [
          ...joinConnected(factors.filter(isReady)).map((part) => factorOf(part)),
          ...factors.filter((each) => !isReady(each)),
        ];
      }
      case 'graph':
        return this.#graph(pattern, context);
      case 'closure': {
        if (active !== undefined) return remembered(() => this.#inEachGraph(pattern, context, active));
        const steps = (): Solutions => this.#solve(pattern.step, { ...context, seeds: [] });
        const closure = this.#once(pattern, graph, () => new Closure(pattern, steps(), graph, dictionary));
        return [
          { variables: variablesOf(pattern), size: Infinity, isLasting: true, solve: (left) => closure.solve(left) },
        ];
      }
      default: {
        const solve = (): Solutions => {
          if (pattern.type !== 'select') return this.#solve(pattern, context);
          return active === undefined
            ? this.#select(pattern, { ...context, seeds: [] })
            : this.#inEachGraph(pattern, context, active);
        };
        return context.seeds.length === 0 && this.#analysis.isSteady(pattern) ? remembered(solve) : [factorOf(solve())];
      }
    }
  }

  #once<Result>(pattern: Pattern, { memory }: Graph, work: () => Result): Result {
    if (!memory.has(pattern)) memory.set(pattern, work());
    return memory.get(pattern) as Result;
  }

  #graph(pattern: PatternOf<'graph'>, context: Context): Factor[] {
    const { name, active, pattern: inner } = pattern;
    const { named } = context;
    if (typeof name === 'string') {
      const graph = named.named(this.#dictionary.ofKey(name));
      return graph
        ? this.#factors(inner, { ...context, graph, active: undefined })
        : [factorOf({ ...UNIT, length: 0 })];
    }
    if (this.#analysis.isBasic(inner)) return this.#factors(inner, { ...context, graph: named, active: name });
    const namesAs = (...variables: Variable[]): Solutions =>
      match(variables, [named.names, named.names], this.#dictionary);
    const solutions = this.#solve(inner, {
      ...context,
      graph: named,
      active,
      seeds: [...context.seeds, namesAs(active)],
    });
    return [
      factorOf(
        project(joinAll([solutions, namesAs(active, name)].map((each) => factorOf(each))), (each) => each !== active),
      ),
    ];
  }

  #inEachGraph(pattern: Pattern, { named }: Context, active: Variable): Solutions {
    const all = [...new Set(named.names)].map((name) => {
      const solutions = this.#solve(pattern, {
        graph: named.named(name) as Graph,
        named,
        active: undefined,
        seeds: [],
      });
      return withColumn(solutions, active, new Int32Array(solutions.length).fill(name));
    });
    return concatSolutions(all);
  }

  #values({ variables, rows }: PatternOf<'values'>): Solutions {
    const idOf = (slot: Slot | null): number => {
      if (typeof slot === 'string') return this.#dictionary.ofKey(slot);
      return slot && typeof slot === 'object'
        ? this.#dictionary.ofTriple(idOf(slot[0]), idOf(slot[1]), idOf(slot[2]))
        : 0;
    };
    return {
      length: rows.length,
      columns: new Map(variables.map((each, at) => [each, Int32Array.from(rows, (row) => idOf(row[at]))])),
    };
  }

  /** The expression's value in each row. */
  #bind(expression: Expression, solutions: Solutions, context: Context): (row: number) => Term | undefined {
    const formula = this.#expressions.formulaOf(expression);
    const known = formula.tests.reduce((all, { pattern, variable }) => {
      const found = this.#solve(pattern, { ...context, seeds: [numbered(solutions, variable)] });
      const ids = [false, true].map((truth) => this.#dictionary.of(booleanOf(truth)));
      return withColumn(
        all,
        variable,
        Int32Array.from(flagsOf(columnOf(found, variable), solutions.length), (flag) => ids[flag]),
      );
    }, solutions);
    return formula.bind(known);
  }

  #column(expression: Expression, solutions: Solutions, context: Context, isMatched = true): Int32Array {
    if (typeof expression === 'number') return columnOf(solutions, expression);
    const [valueIn, dictionary] = [this.#bind(expression, solutions, context), this.#dictionary];
    const ids = new Int32Array(solutions.length);
    for (let row = 0; row < ids.length; row++)
      ids[row] = isMatched ? dictionary.of(valueIn(row)) : dictionary.ofUnmatched(valueIn(row));
    return ids;
  }

  #filter(solutions: Solutions, condition: Expression, context: Context): Solutions {
    const valueIn = this.#bind(condition, solutions, context);
    return keepWhere(solutions, (row) => truthOf(valueIn(row)) === true);
  }

  #extend({ pattern, variable, expression }: PatternOf<'extend'>, context: Context): Solutions {
    const solutions = this.#solve(pattern, context);
    const ids = this.#column(expression, solutions, context, this.#analysis.isMatched(variable));
    // Only a seed can have bound the variable already.
    const seeded = solutions.columns.get(variable);
    if (!seeded) return withColumn(solutions, variable, ids);
    const extended = withColumn(
      solutions,
      variable,
      ids.map((id, row) => id || seeded[row]),
    );
    return keepWhere(extended, (row) => !ids[row] || !seeded[row] || ids[row] === seeded[row]);
  }

  /** The right side's solutions for each of the numbered `lefts`, of which it sees no more than it has to. */
  #solveFor(lefts: Solutions, { right, row, seen }: Sides, context: Context): Solutions {
    const isSeeded = (variable: Variable): boolean => context.seeds.some(({ columns }) => columns.has(variable));
    const seed = project(lefts, (variable) => variable === row || seen.includes(variable) || isSeeded(variable));
    return this.#solve(right, { ...context, seeds: [seed] });
  }

  #lateral(sides: Sides, context: Context): Solutions {
    const lefts = numbered(this.#solve(sides.left, context), sides.row);
    const joined = joinAll([factorOf(lefts), factorOf(this.#solveFor(lefts, sides, context))]);
    return project(joined, (variable) => variable !== sides.row);
  }

  #optional(pattern: PatternOf<'optional'>, context: Context): Solutions {
    const { left, right, condition, row, seen } = pattern;
    const lefts = numbered(this.#solve(left, context), row);
    const rights =
      seen.length > 0 ? [factorOf(this.#solveFor(lefts, pattern, context))] : this.#factors(right, context);
    const joined = joinAll([factorOf(lefts), ...rights]);
    const found = condition === undefined ? joined : this.#filter(joined, condition, context);
    const isFound = flagsOf(columnOf(found, row), lefts.length);
    return project(
      concatSolutions([found, keepWhere(lefts, (at) => isFound[at] === 0)]),
      (variable) => variable !== row,
    );
  }

  #minus(sides: Sides, context: Context): Solutions {
    const { left, right, row, seen } = sides;
    const unnumbered = this.#solve(left, context);
    const lefts = seen.length > 0 ? numbered(unnumbered, row) : unnumbered;
    // As a factor, a join is not remembered whole, but here it has to be.
    const isSteady =
      right.type === 'join' && context.seeds.length + seen.length === 0 && this.#analysis.isSteady(right);
    const solve = (): Solutions =>
      seen.length > 0 ? this.#solveFor(lefts, sides, context) : this.#join(right, context);
    const rights = isSteady ? this.#once(right, context.graph, solve) : solve();
    const shared = sharedVariables(lefts, rights)
      .filter((variable) => variable !== row && !seen.includes(variable))
      .filter((variable) => !context.seeds.some(({ columns }) => columns.has(variable)))
      .map((variable) => [columnOf(lefts, variable), columnOf(rights, variable)]);
    if (shared.length === 0) return unnumbered;
    const [removed] = matches(lefts, rights, (a, b) =>
      shared.some(([first, second]) => first[a] !== 0 && second[b] !== 0),
    );
    const isRemoved = flagsOf(
      removed.map((at) => at + 1),
      lefts.length,
    );
    return keepWhere(unnumbered, (at) => isRemoved[at] === 0);
  }

  #group({ pattern, keys, aggregates }: PatternOf<'group'>, context: Context): Solutions {
    const solutions = this.#solve(pattern, context);
    const { columns } = project(solutions, (variable) => this.#analysis.query.names[variable] !== null);
    const operands = aggregates.map(({ operand }) =>
      operand === undefined ? [...columns.values()] : [this.#column(operand, solutions, context)],
    );
    return aggregate(solutions, keys, aggregates, operands, this.#dictionary);
  }

  #select(
    { pattern, variables, isDistinct, order, offset, limit = Infinity }: PatternOf<'select'>,
    context: Context,
  ): Solutions {
    const all = this.#solve(pattern, context);
    let solutions = project(all, (variable) => variables.includes(variable));
    if (order.length > 0) {
      const keys = order.map(({ expression }) =>
        Array.from(sequence(all.length), this.#bind(expression, all, context)),
      );
      const compare = (a: number, b: number): number =>
        keys.reduce(
          (sign, terms, at) => sign || compareTerms(terms[a], terms[b]) * (order[at].isDescending ? -1 : 1),
          0,
        );
      solutions = takeSolutions(solutions, sequence(all.length).toSorted(compare));
    }
    if (isDistinct) solutions = distinct(solutions);
    return offset === 0 && limit >= solutions.length
      ? solutions
      : keepWhere(solutions, (row) => row >= offset && row < offset + limit);
  }
}
