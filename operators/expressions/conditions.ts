/** Comparisons and logic, with SQL's three values: 1, 0, and NaN for unknown. */
import { errorAt } from '../../protocol/errors.ts';
import { textOf, type Call } from '../../protocol/syntax/tree.ts';
import { areTied } from '../ties.ts';
import { isNull, type Code, type Type } from './code.ts';
import type { Compiler, Form } from './compiler.ts';

const OPERATORS: Record<string, string> = { '=': '===', '<>': '!==', '<': '<', '<=': '<=', '>': '>', '>=': '>=' };

const truth = (js: string): Code => ({ type: 'boolean', js });

/** Columns are equal as text, so that 007 is not 7; but they are in order as whatever they look like. */
function sidesOf(call: Call, compiler: Compiler, isOrder: boolean): Code[] {
  const kinds = call.operands.map((side) => compiler.looseKind(side));
  const kind = kinds.find((each) => each === 'date') ?? (kinds.every(Boolean) ? kinds[0] : undefined);
  const sides = compiler.alike(call.operands, (isOrder && kind) || 'text');
  if (sides.some((side) => side.noise)) {
    throw errorAt(
      call.place,
      'A comparison of uncertain values is neither true nor false',
      `Ask for its probability: CONF(${textOf(call)}).`,
    );
  }
  if (sides[0].type === 'object')
    throw errorAt(call.place, 'A group of fields cannot be compared', 'Name one of its fields.');
  return sides;
}

function compare(name: string, left: Code, right: Code, { program, names }: Compiler): string {
  const [a, b] = [program.temporary(), program.temporary()];
  const isUnknown = `${isNull(a, left.type)} || ${isNull(b, right.type)}`;
  const exact = `${a} ${OPERATORS[name]} ${b}`;
  const forgives = names.forgivesRounding && left.type === 'number';
  const holds = forgives ? `(${program.call(areTied, a, b)} ? ${name.includes('=')} : ${exact})` : exact;
  return `(${a} = ${left.js}, ${b} = ${right.js}, ${isUnknown} ? NaN : +(${holds}))`;
}

/** AND if `decisive` is 0, OR if it is 1. The right side is not worked out once the left decides. */
function connect(left: string, right: string, decisive: 0 | 1, { program }: Compiler): string {
  const [a, b] = [program.temporary(), program.temporary()];
  return `((${a} = ${left}) === ${decisive} || (${b} = ${right}) === ${decisive} ? ${decisive} : ${a} === ${b} ? ${1 - decisive} : NaN)`;
}

const comparison: Form = (call, compiler) => {
  const [left, right] = sidesOf(call, compiler, call.name !== '=' && call.name !== '<>');
  return truth(compare(call.name, left, right, compiler));
};

const connective: Form = ({ name, operands: [left, right] }, compiler) =>
  truth(connect(compiler.as('boolean', left), compiler.as('boolean', right), name === 'OR' ? 1 : 0, compiler));

/** Whether `choices` holds `value`; unknown if it does not, but holds a null. */
function isAmong(value: unknown, choices: ReadonlySet<unknown>): number {
  if (value === null || Number.isNaN(value)) return NaN;
  return choices.has(value) ? 1 : choices.has(null) || choices.has(NaN) ? NaN : 0;
}

const setOf = (...choices: unknown[]): Set<unknown> => new Set(choices);

export const CONDITIONS: Record<string, Form> = {
  ...Object.fromEntries(Object.keys(OPERATORS).map((name) => [name, comparison])),
  AND: connective,
  OR: connective,
  NOT: ({ operands }, compiler) => truth(`(1 - ${compiler.as('boolean', operands[0])})`),
  BETWEEN(call, compiler) {
    const [value, low, high] = sidesOf(call, compiler, true);
    return truth(connect(compare('>=', value, low, compiler), compare('<=', value, high, compiler), 0, compiler));
  },
  IN(call, compiler) {
    const { program } = compiler;
    const [value, ...choices] = sidesOf(call, compiler, false).map(({ js }) => js);
    const made = program.call(setOf, ...choices);
    const isFixed = call.operands.slice(1).every(({ kind }) => kind === 'literal');
    return truth(program.call(isAmong, value, isFixed ? `(${program.constant({})}.set ??= ${made})` : made));
  },
  'IS NULL'({ operands: [operand] }, compiler) {
    const kind: Type | undefined = compiler.looseKind(operand);
    const { type, js } = compiler.uncertain(operand);
    const value = compiler.program.temporary();
    // In a column of numbers or dates, NA is null too.
    const { missing } = compiler.reading;
    const isMissing = (text: string): boolean => missing.has(text.toLowerCase());
    const orMissing =
      type === 'text' && kind && kind !== 'text' ? ` || ${compiler.program.call(isMissing, value)}` : '';
    return truth(`(${value} = ${js}, +(${isNull(value, type)}${orMissing}))`);
  },
};
