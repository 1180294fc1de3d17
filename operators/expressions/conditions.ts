/** Comparisons and logic, with SQL's three values: 1, 0, and NaN for unknown. */
import { errorAt } from '../../protocol/errors.ts';
import { textOf, type Call, type Expression } from '../../protocol/syntax/tree.ts';
import { areTied } from '../ties.ts';
import { isNull, type Code, type Type } from './code.ts';
import type { Compiler, Form } from './compiler.ts';
import { compareSpelled, standardSpelling } from './spelling.ts';

const OPERATORS: Record<string, string> = { '=': '===', '<>': '!==', '<': '<', '<=': '<=', '>': '>', '>=': '>=' };

const isOrder = (name: string): boolean => !['=', '<>', 'IN'].includes(name);

const truth = (js: string): Code => ({ type: 'boolean', js });

/** Columns that are put in order are read as whatever they look like. For equality they stay text, so that 007 is not 7. */
function sidesOf(call: Call, compiler: Compiler): Code[] {
  const kinds = call.operands.map((side) => compiler.looseKind(side));
  const kind = kinds.find((each) => each === 'date') ?? (kinds.every(Boolean) ? kinds[0] : undefined);
  const sides = compiler.alike(call.operands, (isOrder(call.name) && kind) || 'text');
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

/** Whether two texts are equal by what they spell. Quotes and functions mean the text itself, but for a column of dates. */
function areSpelled(sides: readonly Expression[], compiler: Compiler): boolean {
  const kinds = sides.map((side) => compiler.looseKind(side));
  return kinds.every(Boolean) || (kinds.includes('date') && sides.some(({ kind }) => kind === 'literal'));
}

/** For the two sides of `=`, code whose values are identical where the sides are equal. */
export function equatable(sides: readonly Expression[], codes: readonly Code[], compiler: Compiler): Code[] {
  if (codes[0].type !== 'text' || !areSpelled(sides, compiler)) return [...codes];
  const { zone } = compiler.reading;
  const respell = (text: string | null): string | null => text && standardSpelling(text, zone);
  return sides.map((side, at) => ({
    type: 'text',
    js:
      side.kind === 'literal' && typeof side.value === 'string'
        ? compiler.program.constant(respell(side.value))
        : compiler.program.call(respell, codes[at].js),
  }));
}

function compare(name: string, sides: readonly Expression[], codes: readonly Code[], compiler: Compiler): string {
  const { program, names } = compiler;
  const [left, right] = isOrder(name) ? codes : equatable(sides, codes, compiler);
  const [a, b] = [program.temporary(), program.temporary()];
  const isUnknown = `${isNull(a, left.type)} || ${isNull(b, right.type)}`;
  const exact =
    isOrder(name) && left.type === 'text' && sides.every((side) => compiler.looseKind(side))
      ? `${program.call(compareSpelled, a, b)} ${name} 0`
      : `${a} ${OPERATORS[name]} ${b}`;
  const forgives = names.forgivesRounding && left.type === 'number';
  const holds = forgives ? `(${program.call(areTied, a, b)} ? ${name.includes('=')} : ${exact})` : exact;
  return `(${a} = ${left.js}, ${b} = ${right.js}, ${isUnknown} ? NaN : +(${holds}))`;
}

/** AND if `decisive` is 0, OR if it is 1. The right side is not worked out once the left decides. */
function connect(left: string, right: string, decisive: 0 | 1, { program }: Compiler): string {
  const [a, b] = [program.temporary(), program.temporary()];
  return `((${a} = ${left}) === ${decisive} || (${b} = ${right}) === ${decisive} ? ${decisive} : ${a} === ${b} ? ${1 - decisive} : NaN)`;
}

const comparison: Form = (call, compiler) =>
  truth(compare(call.name, call.operands, sidesOf(call, compiler), compiler));

const connective: Form = ({ name, operands: [left, right] }, compiler) =>
  truth(connect(compiler.as('boolean', left), compiler.as('boolean', right), name === 'OR' ? 1 : 0, compiler));

/** Whether `choices` holds `value`; unknown if it does not, but holds a null. */
function isAmong(value: unknown, choices: ReadonlySet<unknown>): number {
  if (value === null || Number.isNaN(value)) return NaN;
  return choices.has(value) ? 1 : choices.has(null) || choices.has(NaN) ? NaN : 0;
}

/** OR, of any number of truths. */
const anyOf = (...truths: number[]): number => (truths.includes(1) ? 1 : truths.includes(NaN) ? NaN : 0);

const setOf = (...choices: unknown[]): Set<unknown> => new Set(choices);

export const CONDITIONS: Record<string, Form> = {
  ...Object.fromEntries(Object.keys(OPERATORS).map((name) => [name, comparison])),
  AND: connective,
  OR: connective,
  NOT: ({ operands }, compiler) => truth(`(1 - ${compiler.as('boolean', operands[0])})`),
  BETWEEN(call, compiler) {
    const [sides, codes] = [call.operands, sidesOf(call, compiler)];
    const bound = (name: string, at: number): string =>
      compare(name, [sides[0], sides[at]], [codes[0], codes[at]], compiler);
    return truth(connect(bound('>=', 1), bound('<=', 2), 0, compiler));
  },
  IN(call, compiler) {
    const { program } = compiler;
    const [subject, ...listed] = call.operands;
    const [value, ...choices] = sidesOf(call, compiler);
    if (!listed.every(({ kind }) => kind === 'literal')) {
      const held = { ...value, js: program.temporary() };
      const tests = listed.map((choice, at) => compare('=', [subject, choice], [held, choices[at]], compiler));
      return truth(`(${held.js} = ${value.js}, ${program.call(anyOf, ...tests)})`);
    }
    const pairs = listed.map((choice, at) => equatable([subject, choice], [value, choices[at]], compiler));
    const made = program.call(setOf, ...pairs.map(([, choice]) => choice.js));
    return truth(program.call(isAmong, pairs[0][0].js, `(${program.constant({})}.set ??= ${made})`));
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
