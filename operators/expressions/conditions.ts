/** Comparisons and logic, with SQL's three values: 1, 0, and NaN for unknown. */
import { compareText } from '../../protocol/columns/code-points.ts';
import { EXACT_DIGITS, isRounded } from '../../protocol/columns/digits.ts';
import { errorAt } from '../../protocol/errors.ts';
import { numberFromValue, withAllDigits } from '../../protocol/formats/values/values.ts';
import { textOf, type Call, type Expression, type Literal } from '../../protocol/language/tree.ts';
import { areTied } from '../shared/probability/ties.ts';
import { isNull, type Code, type Names } from './code.ts';
import type { Compiler, Form } from './compiler.ts';
import { sure } from './conversions.ts';
import { compareSpelled, standardSpelling } from './spelling.ts';

const OPERATORS: Record<string, string> = { '=': '===', '<>': '!==', '<': '<', '<=': '<=', '>': '>', '>=': '>=' };

const isOrder = (name: string): boolean => !['=', '<>', 'IN'].includes(name);

const truth = (js: string): Code => ({ type: 'boolean', js });

/** Whether columns are compared with a number whose last digits count, and a double would lose its own or theirs. */
function areNumerals(sides: readonly Expression[], compiler: Compiler): boolean {
  const literals = sides.filter((side) => side.kind === 'literal');
  const looks = sides.filter((side) => side.kind !== 'literal').map((side) => compiler.looseKind(side));
  const isLong = ({ value, digits }: Literal): boolean =>
    digits !== undefined ||
    (looks.includes('digits') && typeof value === 'number' && String(value).length > EXACT_DIGITS);
  return looks.every(Boolean) && literals.some(isLong);
}

/** If the sides are such, all of them as text, each in the one spelling of its number. */
export function numeralsOf(sides: readonly Expression[], compiler: Compiler): Code[] | undefined {
  const { program, reading } = compiler;
  if (!areNumerals(sides, compiler)) return undefined;
  const spell = (text: string | null): string | null => {
    const number = sure(numberFromValue(text, reading), text);
    return Number.isNaN(number) ? null : String(withAllDigits(text, number));
  };
  const jsOf = (side: Expression): string => {
    if (side.kind !== 'literal') return program.call(spell, compiler.as('text', side));
    return program.constant(side.digits ?? compiler.check(side, () => spell(side.value?.toString() ?? null)));
  };
  return sides.map((side) => ({ type: 'text', js: jsOf(side), isNumeral: true }));
}

/** Columns that are put in order are read as whatever they look like. For equality they stay text, so that 007 is not 7. */
function sidesOf(call: Call, compiler: Compiler): Code[] {
  const numerals = numeralsOf(call.operands, compiler);
  if (numerals) return numerals;
  const long = call.operands.find((side) => side.kind === 'literal' && side.digits && isRounded(side.digits));
  if (long && !isOrder(call.name)) {
    const problem = `${textOf(long)} has more digits than a computed number keeps`;
    throw errorAt(long.place, problem, 'Compare it with the column itself.');
  }
  const looks = call.operands.map((side) => compiler.looseKind(side));
  const look = (['date', 'digits'] as const).find((each) => looks.includes(each));
  const kind = look ?? (looks.every(Boolean) ? looks[0] : undefined);
  const sides = compiler.alike(call.operands, (isOrder(call.name) && kind !== 'digits' && kind) || 'text');
  if (sides.some((side) => side.noise)) {
    const fix = `Ask for its probability: CONF(${textOf(call)}).`;
    throw errorAt(call.place, 'A comparison of uncertain values is neither true nor false', fix);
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
  const jsOf = (side: Expression, at: number): string =>
    side.kind === 'literal' && typeof side.value === 'string'
      ? compiler.program.constant(respell(side.value))
      : compiler.program.call(respell, codes[at].js);
  return sides.map((side, at) => ({ type: 'text', js: jsOf(side, at) }));
}

/** The forms whose result is one of the numbers that they were given, but for its sign. */
const EXACT_FORMS = new Set('CASE IF COALESCE NULLIF LEAST GREATEST MIN MAX NUMBER CAST NEGATE ABS EPOCH'.split(' '));

/** Whether an expression over an answer's fields can carry rounding. Keys, times and the input's values do not. */
export function isComputed(expression: Expression, names: Names): boolean {
  if (!names.isComputed) return false;
  if (expression.kind === 'reference') return names.isComputed(expression);
  if (expression.kind !== 'call') return false;
  return !EXACT_FORMS.has(expression.name) || expression.operands.some((operand) => isComputed(operand, names));
}

function compare(name: string, sides: readonly Expression[], codes: readonly Code[], compiler: Compiler): string {
  const { program, names } = compiler;
  const [left, right] = isOrder(name) ? codes : equatable(sides, codes, compiler);
  const [a, b] = [program.temporary(), program.temporary()];
  const isUnknown = `${isNull(a, left.type)} || ${isNull(b, right.type)}`;
  const exact =
    isOrder(name) && left.type === 'text'
      ? `${program.call(left.isNumeral || sides.every((side) => compiler.looseKind(side)) ? compareSpelled : compareText, a, b)} ${name} 0`
      : `${a} ${OPERATORS[name]} ${b}`;
  const forgives = left.type === 'number' && sides.some((side) => isComputed(side, names));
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
    const kind = compiler.looseKind(operand);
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
