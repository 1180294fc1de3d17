/** Which variables a pattern's expressions read where nothing in the pattern binds them. */
import { variablesOf, type Expression, type Pattern, type Variable } from './algebra.ts';

const without = (variables: readonly Variable[], ...binders: Pattern[]): Variable[] => {
  const bound = new Set(variables.length > 0 ? binders.flatMap(variablesOf) : []);
  return variables.filter((variable) => !bound.has(variable));
};

/** The pattern of EXISTS sees the solutions outside it, so what it lacks is read from there. */
export function variablesReadBy(expression: Expression | undefined): Variable[] {
  if (typeof expression !== 'object') return typeof expression === 'number' ? [expression] : [];
  return expression.type === 'call' ? expression.operands.flatMap(variablesReadBy) : unboundIn(expression.pattern);
}

/** Unless `counts`, only those inside a WINDOW count, and not those of a subquery, which sees nothing outside it. */
export function unboundIn(pattern: Pattern, counts = true): Variable[] {
  const inside = (part: Pattern): Variable[] => unboundIn(part, counts);
  const read = (expressions: readonly (Expression | undefined)[], ...binders: Pattern[]): Variable[] =>
    counts ? without(expressions.flatMap(variablesReadBy), ...binders) : [];
  switch (pattern.type) {
    case 'join':
    case 'union':
      return pattern.patterns.flatMap(inside);
    case 'lateral':
    case 'minus':
    case 'optional': {
      const right = inside(pattern.right).filter((variable) => !pattern.seen.includes(variable));
      return [
        ...inside(pattern.left),
        ...right,
        ...read(pattern.type === 'optional' ? [pattern.condition] : [], pattern),
      ];
    }
    case 'filter':
      return [...inside(pattern.pattern), ...read([pattern.condition], pattern.pattern)];
    case 'extend':
      return [...inside(pattern.pattern), ...read([pattern.expression], pattern.pattern)];
    case 'graph':
      return inside(pattern.pattern);
    case 'window':
      return unboundIn(pattern.pattern);
    case 'group':
      return [
        ...inside(pattern.pattern),
        ...read([...pattern.keys, ...pattern.aggregates.map(({ operand }) => operand)], pattern.pattern),
      ];
    case 'select':
      if (!counts) return [];
      return [
        ...inside(pattern.pattern),
        ...read([...pattern.variables, ...pattern.order.map(({ expression }) => expression)], pattern.pattern),
      ];
    default:
      return [];
  }
}

/** The variables that only the left binds, and that an expression inside a WINDOW on the right reads. */
export function readFromLeft(left: Pattern, right: Pattern, isInWindow: boolean): Variable[] {
  const lacking = unboundIn(right, isInWindow);
  const unbound = without(lacking, left);
  return lacking.filter((variable) => !unbound.includes(variable));
}
