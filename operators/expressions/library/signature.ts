import type { Value } from '../../../protocol/columns/columns.ts';
import { ValueError } from '../../../protocol/errors.ts';
import type { Reading } from '../../../protocol/formats/values/rows.ts';
import { isNull, nullOf, type Type } from '../code.ts';
import type { Form } from '../compiler.ts';

/** The types of a function's arguments. One with a question mark may be left out. */
type Takes = readonly (Type | `${Type}?`)[];
type Implementation = (...operands: never[]) => number | string;

/** What is known of a call before any row is. */
export interface Site {
  readonly reading: Reading;
  /** The value of each argument that is written out. */
  readonly literals: readonly (Value | undefined)[];
}

/** A function that is null where any of its arguments is. `make` gives its implementation, once for each call in a query. */
export function prepare(takes: Takes, gives: Type, make: (site: Site) => Implementation): Form {
  const types = takes.map((type) => type.replace('?', '') as Type);
  return (call, compiler) => {
    const { program, reading } = compiler;
    compiler.expectOperands(call, takes.filter((type) => !type.endsWith('?')).length, takes.length);
    const variables = call.operands.map(() => program.temporary());
    const assignments = call.operands.map((operand, at) => `${variables[at]} = ${compiler.as(types[at], operand)}`);
    const anyNull = variables.map((variable, at) => isNull(variable, types[at])).join(' || ') || 'false';
    const literals = call.operands.map((operand) => (operand.kind === 'literal' ? operand.value : undefined));
    const implementation = compiler.check(call, () => make({ reading, literals }));
    const result = program.call(implementation, ...variables);
    return { type: gives, js: `(${[...assignments, anyNull].join(', ')} ? ${nullOf(gives).js} : ${result})` };
  };
}

/** Like `prepare`, for a function whose implementation does not depend on the call. */
export function define(takes: Takes, gives: Type, implementation: Implementation): Form {
  return prepare(takes, gives, () => implementation);
}

/** An argument, such as a pattern, that has to be the same for every row. */
export function fixedText({ literals }: Site, at: number, what: string): string {
  const text = literals[at];
  if (typeof text !== 'string') throw new ValueError(`The ${what} must be written out, in 'single quotes'`);
  return text;
}
