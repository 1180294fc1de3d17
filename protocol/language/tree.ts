/** The syntax tree of expressions. */
import type { Value } from '../columns/columns.ts';
import type { Place } from '../errors.ts';
import type { Duration } from '../time/durations.ts';

export type Placed<T> = T & { readonly place: Place };

/** A number that a double rounds has its `digits` too. */
export type Literal = Placed<{ readonly kind: 'literal'; readonly value: Value; readonly digits?: string | undefined }>;

/** `name`, or a path such as `a.weight` or `b[i-1].weight`. */
export type Reference = Placed<{ readonly kind: 'reference'; readonly path: readonly Step[] }>;

export interface Step {
  readonly name: string;
  /** What stands in square brackets after the name: `[]` is `all`, and `[..x]` is `upTo`. */
  readonly subscript?: { readonly kind: 'all' } | { readonly kind: 'at' | 'upTo'; readonly index: Expression };
}

/**
 * A function or an operator, by its name in upper case: `ABS`, `+`, `AND`, `±`. `IN` takes the value and then the
 * choices; `CASE` takes condition, result, condition, result, …, and last the result of ELSE. `CAST` takes the value,
 * the type's name as text, and the numbers in brackets after that.
 */
export type Call = Placed<{ readonly kind: 'call'; readonly name: string; readonly operands: readonly Expression[] }>;

export type Expression =
  Literal | Reference | Call | Placed<{ readonly kind: 'duration' } & Duration> | Placed<{ readonly kind: 'star' }>;

/** An expression and the name of its result: the one after AS, or else its own text. */
export interface Named {
  readonly name: string;
  readonly expression: Expression;
}

export function textOf({ place }: { readonly place: Place }): string {
  return place.source.slice(place.start, place.end);
}

/** A reference's path as one column name; nested fields are named with dots. */
export function nameOf({ path }: Reference): string {
  return path.map((step) => step.name).join('.');
}

export function isCall(expression: Expression, name: string): expression is Call {
  return expression.kind === 'call' && expression.name === name;
}

/** The expression and all those inside it, outermost first. */
export function* walk(expression: Expression): Generator<Expression> {
  yield expression;
  if (expression.kind === 'call') for (const operand of expression.operands) yield* walk(operand);
}

/** The conditions that AND joins. */
export function conjuncts(expression: Expression): Expression[] {
  return isCall(expression, 'AND') ? expression.operands.flatMap(conjuncts) : [expression];
}

/** A balanced tree, so that a long chain is not a deep one. */
export function joined(name: 'AND' | 'OR', conditions: readonly Expression[], place = conditions[0].place): Expression {
  if (conditions.length === 1) return conditions[0];
  const half = conditions.length >> 1;
  const operands = [conditions.slice(0, half), conditions.slice(half)].map((side) => joined(name, side, place));
  return { kind: 'call', name, operands, place };
}
