/** The ordinary functions. */
import type { Form } from './compiler.ts';
import { DATE_FUNCTIONS } from './library/dates.ts';
import { NUMBER_FUNCTIONS } from './library/numbers.ts';
import { TEXT_FUNCTIONS } from './library/text.ts';

/** Unlike `||`, this takes null for no text. */
const CONCAT: Form = ({ operands }, compiler) => ({
  type: 'text',
  js: `(${["''", ...operands.map((operand) => `(${compiler.as('text', operand)} ?? '')`)].join(' + ')})`,
});

export const FUNCTIONS: Record<string, Form> = { ...NUMBER_FUNCTIONS, ...TEXT_FUNCTIONS, ...DATE_FUNCTIONS, CONCAT };
