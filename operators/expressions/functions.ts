/** The ordinary functions. Each is null where any of its arguments is. */
import { isNull, nullOf, type Type } from './code.ts';
import type { Form } from './compiler.ts';
import { DATE_FUNCTIONS } from './library/dates.ts';
import { NUMBER_FUNCTIONS } from './library/numbers.ts';
import type { Definition } from './library/signature.ts';
import { TEXT_FUNCTIONS } from './library/text.ts';

function formFrom({ takes, optional = 0, gives, givesDay, make }: Definition): Form {
  return (call, compiler) => {
    const { program } = compiler;
    compiler.expectOperands(call, takes.length - optional, takes.length);
    const variables = call.operands.map(() => program.temporary());
    const typeAt = (at: number): Type => takes[at];
    const assignments = call.operands.map((operand, at) => `${variables[at]} = ${compiler.as(typeAt(at), operand)}`);
    const anyNull = variables.map((variable, at) => isNull(variable, typeAt(at))).join(' || ') || 'false';
    const literals = call.operands.map((operand) => (operand.kind === 'literal' ? operand.value : undefined));
    const fn = compiler.check(call, () => make({ reading: compiler.reading, literals }));
    return {
      type: gives,
      isDay: givesDay,
      js: `(${[...assignments, anyNull].join(', ')} ? ${nullOf(gives).js} : ${program.call(fn, ...variables)})`,
    };
  };
}

const DEFINITIONS = Object.entries({ ...NUMBER_FUNCTIONS, ...TEXT_FUNCTIONS, ...DATE_FUNCTIONS });

export const FUNCTIONS: Record<string, Form> = {
  ...Object.fromEntries(DEFINITIONS.map(([name, definition]) => [name, formFrom(definition)])),
  /** Unlike `||`, this takes null for no text. */
  CONCAT: ({ operands }, compiler) => ({
    type: 'text',
    js: `(${["''", ...operands.map((operand) => `(${compiler.as('text', operand)} ?? '')`)].join(' + ')})`,
  }),
};
