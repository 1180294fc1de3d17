/** Which variables a pattern's expressions read where nothing in the pattern binds them. */
import { expressionsOf, variablesOf, type Expression, type Pattern, type Variable } from './algebra.ts';

function without(variables: readonly Variable[], binder: Pattern): Variable[] {
  const bound = new Set(variables.length > 0 ? variablesOf(binder) : []);
  return variables.filter((variable) => !bound.has(variable));
}

/** The pattern of EXISTS sees the solutions outside it, so what it lacks is read from there. */
export function variablesReadBy(expression: Expression): Variable[] {
  if (typeof expression !== 'object') return typeof expression === 'number' ? [expression] : [];
  return expression.type === 'call' ? expression.operands.flatMap(variablesReadBy) : unboundIn(expression.pattern);
}

/** Unless `counts`, only those inside a WINDOW count, and not those of a subquery, which sees nothing outside it. */
export function unboundIn(pattern: Pattern, counts = true): Variable[] {
  if (pattern.type === 'window') return unboundIn(pattern.pattern);
  if (pattern.type === 'select' && !counts) return [];
  const inside = (part: Pattern): Variable[] => unboundIn(part, counts);
  if ('patterns' in pattern) return pattern.patterns.flatMap(inside);
  const read = counts ? expressionsOf(pattern).flatMap(variablesReadBy) : [];
  if ('pattern' in pattern) return [...inside(pattern.pattern), ...without(read, pattern.pattern)];
  if (!('left' in pattern)) return [];
  const right = inside(pattern.right).filter((variable) => !pattern.seen.includes(variable));
  return [...inside(pattern.left), ...right, ...without(read, pattern)];
}

/** The variables that only the left binds, and that an expression inside a WINDOW on the right reads. */
export function readFromLeft(left: Pattern, right: Pattern, isInWindow: boolean): Variable[] {
  const lacking = unboundIn(right, isInWindow);
  const unbound = without(lacking, left);
  return lacking.filter((variable) => !unbound.includes(variable));
}
