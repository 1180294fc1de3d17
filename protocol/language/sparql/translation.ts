/** From Traqula's syntax tree to the algebra, as in section 18 of the SPARQL specification. */
import type * as Tree from '@traqula/rules-sparql-1-2';
import { errorAt, type Place } from '../../errors.ts';
import type { Prologue } from '../../terms/iris.ts';
import {
  callOf,
  joinOf,
  variablesOf,
  type Aggregate,
  type Expression,
  type Pattern,
  type PatternOf,
  type Query,
  type Sides,
  type Slot,
  type Variable,
  type Window,
} from './algebra.ts';
import { readFromLeft, variablesReadBy } from './scoping.ts';
import { TripleTranslation } from './triples.ts';

type TreeQuery = Exclude<Tree.Query, Tree.QueryDescribe>;

const allOf = (conditions: readonly Expression[]): Expression =>
  conditions.length === 1 ? conditions[0] : callOf('&&', ...conditions);

function filtered(pattern: Pattern, conditions: readonly Expression[]): Pattern {
  return conditions.length > 0 ? { type: 'filter', pattern, condition: allOf(conditions) } : pattern;
}

function expressionFrom(slot: Slot): Expression {
  return typeof slot === 'object' ? callOf('triple', ...slot.map(expressionFrom)) : slot;
}

export class Translation extends TripleTranslation {
  readonly #windows: readonly Window[];
  readonly #placeOf: (word: string) => Place;
  /** The kind of WINDOW that is being translated, if any: one with a name, or with a variable. */
  #inWindow: 'named' | 'variable' | undefined;

  constructor(prologue: Prologue, windows: readonly Window[], placeOf: (word: string) => Place) {
    super(prologue);
    this.#windows = windows;
    this.#placeOf = placeOf;
  }

  query(tree: TreeQuery): Pick<Query, 'form' | 'select' | 'template'> {
    const select = this.#select(tree);
    this.isTemplate = true;
    const patterns = tree.subType === 'construct' ? this.triples(tree.template.triples) : [];
    const template = patterns.flatMap((pattern) => (pattern.type === 'triple' ? [pattern.triple] : []));
    return { form: tree.subType.toUpperCase() as Query['form'], select, template };
  }

  #select(tree: TreeQuery): PatternOf<'select'> {
    const { group, having, order, limitOffset } = tree.solutionModifiers;
    let pattern = this.#group(tree.where.patterns);
    const aggregates: Aggregate[] = [];
    const items = tree.subType === 'select' ? tree.variables.filter((item) => item.type !== 'wildcard') : [];
    const columns = items.map((item) =>
      item.type === 'term'
        ? { variable: this.variable(item.value) }
        : { variable: this.variable(item.variable.value), expression: this.#expression(item.expression, aggregates) },
    );
    const conditions = having?.having.map((condition) => this.#expression(condition, aggregates)) ?? [];
    const orderings = (order?.orderDefs ?? []).map((ordering) => ({
      expression: this.#expression('descending' in ordering ? ordering.expression : ordering, aggregates),
      isDescending: 'descending' in ordering && ordering.descending,
    }));

    if (group || aggregates.length > 0) {
      const keys = (group?.groupings ?? []).map((grouping): Variable => {
        const isNamed = 'variable' in grouping;
        const expression = this.#expression(isNamed ? grouping.value : grouping);
        if (!isNamed && typeof expression === 'number') return expression;
        const variable = isNamed ? this.variable(grouping.variable.value) : this.unnamed();
        pattern = { type: 'extend', pattern, variable, expression };
        return variable;
      });
      pattern = { type: 'group', pattern, keys, aggregates };
    }
    // Unlike in SPARQL, HAVING sees the names that SELECT gives.
    const given = new Set(columns.flatMap(({ variable, expression }) => (expression === undefined ? [] : [variable])));
    const needsNames = conditions.flatMap(variablesReadBy).some((variable) => given.has(variable));
    if (!needsNames) pattern = filtered(pattern, conditions);
    if (tree.values) pattern = joinOf([pattern, this.#pattern(tree.values)]);
    for (const { variable, expression } of columns) {
      if (expression !== undefined) pattern = { type: 'extend', pattern, variable, expression };
    }
    if (needsNames) pattern = filtered(pattern, conditions);
    const named = variablesOf(pattern).filter((variable) => this.names[variable] !== null);
    return {
      type: 'select',
      pattern,
      variables: [...new Set(columns.length > 0 ? columns.map(({ variable }) => variable) : named)],
      isDistinct: tree.subType === 'select' && tree.distinct === true,
      order: orderings,
      offset: limitOffset?.offset ?? 0,
      limit: limitOffset?.limit,
    };
  }

  #group(items: readonly Tree.Pattern[]): Pattern {
    return filtered(...this.#groupAndFilters(items));
  }

  /** A filter holds for its whole group, wherever it stands. */
  #groupAndFilters(items: readonly Tree.Pattern[]): [Pattern, Expression[]] {
    let left = joinOf([]);
    const conditions: Expression[] = [];
    for (const item of items) {
      if (item.subType === 'filter') conditions.push(this.#expression(item.expression));
      else if (item.subType === 'minus') left = { type: 'minus', ...this.#sides(left, this.#group(item.patterns)) };
      else if (item.subType === 'bind') {
        const expression = this.#expression(item.expression);
        left = { type: 'extend', pattern: left, variable: this.variable(item.variable.value), expression };
      } else if (item.subType === 'optional') {
        const [right, own] = this.#groupAndFilters(item.patterns);
        left = { type: 'optional', ...this.#sides(left, right), condition: own.length > 0 ? allOf(own) : undefined };
      } else left = this.#joined(left, this.#pattern(item));
    }
    return [left, conditions];
  }

  /** Unlike in SPARQL, a FILTER or a BIND inside WINDOW sees the variables that are bound before it outside. */
  #sides(left: Pattern, right: Pattern): Sides {
    return { left, right, row: this.unnamed(), seen: readFromLeft(left, right, this.#inWindow !== undefined) };
  }

  #joined(left: Pattern, right: Pattern): Pattern {
    const sides = this.#sides(left, right);
    return sides.seen.length > 0 ? { type: 'lateral', ...sides } : joinOf([left, right]);
  }

  /** With a variable for its name, it is each window in turn. */
  #window({ name, patterns }: Tree.PatternService): Pattern {
    const outer = this.#inWindow;
    const isNamed = name.subType !== 'variable';
    const place = this.#placeOf(isNamed ? this.iri(name) : `?${name.value.toLowerCase()}`);
    if (!isNamed && outer === 'variable') throw errorAt(place, 'WINDOW with a variable cannot stand inside another');
    this.#inWindow = isNamed ? (outer ?? 'named') : 'variable';
    const pattern = this.#group(patterns);
    this.#inWindow = outer;
    if (isNamed || this.#windows.length === 0) {
      const window = this.#windows.findIndex((each) => isNamed && each.name === this.iri(name));
      if (window >= 0) return { type: 'window', window, pattern };
      const known = this.#windows.map((each) => `<${each.name}>`).join(', ');
      const fix = known ? `The windows are ${known}.` : 'Declare it: FROM NAMED WINDOW <w> ON <stream> [RANGE PT10S].';
      throw errorAt(place, 'This is not the name of a window', fix);
    }
    const variables = [this.variable(name.value)];
    const each = this.#windows.map(({ name: iri }, window) =>
      this.#joined({ type: 'values', variables, rows: [[iri]] }, { type: 'window', window, pattern }),
    );
    return each.length === 1 ? each[0] : { type: 'union', patterns: each };
  }

  #pattern(item: Exclude<Tree.Pattern, { subType: 'filter' | 'minus' | 'bind' | 'optional' }>): Pattern {
    switch (item.subType) {
      case 'bgp':
        return joinOf(this.triples(item.triples));
      case 'group':
        return this.#group(item.patterns);
      case 'union':
        return { type: 'union', patterns: item.patterns.map((branch) => this.#pattern(branch)) };
      case 'select':
        return this.#select(item);
      case 'graph': {
        const name = this.slot(item.name) as Variable | string;
        return { type: 'graph', name, active: this.unnamed(), pattern: this.#group(item.patterns) };
      }
      case 'service':
        return this.#window(item);
      default: {
        const { variables } = item as Tree.PatternValues & { variables: Tree.TermVariable[] };
        const names = variables.map(({ value }) => value);
        const rows = item.values.map((row) => names.map((name) => (row[name] ? this.slot(row[name]) : null)));
        return { type: 'values', variables: names.map((name) => this.variable(name)), rows };
      }
    }
  }

  /** Each aggregate is added to `aggregates`, and its variable stands in its place. */
  #expression(tree: Tree.Expression, aggregates?: Aggregate[]): Expression {
    if (tree.type === 'term') return expressionFrom(this.slot(tree));
    if (tree.subType === 'patternOperation') {
      const exists = { type: 'exists', pattern: this.#pattern(tree.args), variable: this.unnamed() } as const;
      return tree.operator === 'exists' ? exists : callOf('!', exists);
    }
    if (tree.subType === 'operation' && ['||', '&&'].includes(tree.operator)) {
      // Programs write long chains of these, which as a tree would be too deep.
      const operands = [];
      let rest: Tree.Expression = tree;
      for (; rest.subType === 'operation' && rest.operator === tree.operator; rest = rest.args[0])
        operands.push(rest.args[1]);
      const chain = [rest, ...operands.toReversed()];
      return callOf(tree.operator, ...chain.map((each) => this.#expression(each, aggregates)));
    }
    if (tree.subType !== 'aggregate') {
      const name = tree.subType === 'operation' ? tree.operator.toLowerCase() : this.iri(tree.function);
      if ('distinct' in tree && tree.distinct)
        throw errorAt(this.#placeOf(name), 'This is no aggregate, so it takes no DISTINCT');
      return callOf(name, ...tree.args.map((operand) => this.#expression(operand, aggregates)));
    }
    const name = tree.aggregation.toLowerCase();
    if (!aggregates) throw errorAt(this.#placeOf(name), 'An aggregate can stand only in SELECT, HAVING or ORDER BY');
    const [operand] = tree.expression;
    const variable = this.unnamed();
    aggregates.push({
      variable,
      name,
      isDistinct: tree.distinct,
      operand: operand.type === 'wildcard' ? undefined : this.#expression(operand),
      separator: 'separator' in tree ? tree.separator : undefined,
    });
    return variable;
  }
}
