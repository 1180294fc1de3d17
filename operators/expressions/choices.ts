/** The forms whose result is one of their operands. */
import { compareText } from '../../protocol/columns/code-points.ts';
import type { Call, Expression } from '../../protocol/language/tree.ts';
import { isNull, nullOf, type Code, type Type } from './code.ts';
import type { Compiler, Form } from './compiler.ts';
import { equatable, numeralsOf } from './conditions.ts';
import { compareSpelled } from './spelling.ts';
import { choiceOf } from './uncertain.ts';

/** The operands that can be the call's result. */
export function resultsOf({ name, operands }: Call): readonly Expression[] {
  if (name === 'CASE' || name === 'IF') return operands.filter((_, at) => at % 2 === 1 || at === operands.length - 1);
  return Object.hasOwn(CHOICES, name) ? operands : [];
}

function requireExact(expression: Expression, compiler: Compiler): void {
  if (expression.kind === 'reference') compiler.names.requireExact?.(expression);
  if (expression.kind === 'call') for (const result of resultsOf(expression)) requireExact(result, compiler);
}

function results(call: Call, compiler: Compiler, wanted: Type | undefined, fallback: Type = 'text'): Code[] {
  const codes = compiler.alike(resultsOf(call), wanted ?? fallback, wanted);
  // Beside a number, a column of ids is read as numbers, though nothing is computed from it.
  if (codes[0].type === 'number' && wanted !== 'number') requireExact(call, compiler);
  return codes;
}

const branching: Form = (call, compiler, wanted) => {
  if (call.name === 'IF') compiler.expectOperands(call, 3);
  const conditions = call.operands.slice(0, -1).filter((_, at) => at % 2 === 0);
  const tests = conditions.map((condition) => compiler.test(condition));
  return choiceOf(tests, results(call, compiler, wanted));
};

/** LEAST and GREATEST pass over nulls, as in PostgreSQL. */
function extreme(operator: '<=' | '>='): Form {
  return (call, compiler, wanted) => {
    compiler.expectOperands(call, 1, 100);
    const look = compiler.looseKind(call);
    const likeliest = look ?? call.operands.map((operand) => compiler.looseKind(operand)).find(Boolean) ?? 'number';
    const codes = results(call, compiler, wanted, likeliest === 'digits' ? 'text' : likeliest);
    const { type } = codes[0];
    const [best, next] = [compiler.program.temporary(), compiler.program.temporary()];
    const stays =
      type === 'text'
        ? `${compiler.program.call(look ? compareSpelled : compareText, best, next)} ${operator} 0`
        : `${best} ${operator} ${next}`;
    const steps = codes.map((code, at) => {
      if (code.noise) compiler.any(call.operands[at]);
      return `${next} = ${code.js}, ${best} = ${isNull(next, type)} || (!(${isNull(best, type)}) && ${stays}) ? ${best} : ${next}`;
    });
    const js = `(${best} = ${nullOf(type).js}, ${steps.join(', ')})`;
    return { type, js, isDay: codes.every(({ isDay }) => isDay) };
  };
}

export const CHOICES: Record<string, Form> = {
  CASE: branching,
  IF: branching,
  LEAST: extreme('<='),
  GREATEST: extreme('>='),
  COALESCE(call, compiler, wanted) {
    compiler.expectOperands(call, 1, 100);
    const codes = results(call, compiler, wanted);
    const value = compiler.program.temporary();
    const tests = codes.slice(0, -1).map(({ js, type }) => `(${value} = ${js}, !(${isNull(value, type)}))`);
    const held = codes.map((code, at) => (at < tests.length ? { ...code, js: value } : code));
    return choiceOf(tests, held);
  },
  NULLIF(call, compiler, wanted) {
    compiler.expectOperands(call, 2);
    const numerals = numeralsOf(call.operands, compiler);
    const [code, unwanted] = numerals ?? results(call, compiler, wanted);
    const value = compiler.program.temporary();
    const held = { ...code, js: value };
    const [left, right] = equatable(call.operands, [held, unwanted], compiler);
    return choiceOf([`(${value} = ${code.js}, ${left.js} === ${right.js})`], [nullOf(code.type), held]);
  },
};
