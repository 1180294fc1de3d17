import { errorAt } from '../../protocol/errors.ts';
import type { Call } from '../../protocol/syntax/tree.ts';
import type { Code, Type } from './code.ts';
import type { Compiler, Form } from './compiler.ts';
import { scaledNoise, summedNoise } from './uncertain.ts';

/** The type of each operation that is not on plain numbers. */
const RESULTS: Partial<Record<string, Type>> = {
  'date - date': 'duration',
  'date + duration': 'date',
  'date - duration': 'date',
  'duration + date': 'date',
  'duration + duration': 'duration',
  'duration - duration': 'duration',
  'duration * number': 'duration',
  'number * duration': 'duration',
  'duration / number': 'duration',
  'duration / duration': 'number',
  'duration % duration': 'duration',
};

const isTime = ({ type }: Code): boolean => type === 'date' || type === 'duration';

function operands({ name, operands: sides }: Call, compiler: Compiler): Code[] {
  const mayBeDates = name === '+' || name === '-';
  return sides.map((side) => {
    const code = compiler.uncertain(side, mayBeDates && compiler.looseKind(side) === 'date' ? 'date' : 'number');
    return isTime(code) ? code : compiler.convert(code, 'number', side);
  });
}

/** As in SQL, there is no number at the end of a division by zero. */
const divide = (a: number, b: number): number => (b === 0 ? NaN : a / b);

const binary: Form = (call, compiler) => {
  const { name, place } = call;
  const [a, b] = operands(call, compiler);
  const type = isTime(a) || isTime(b) ? RESULTS[`${a.type} ${name} ${b.type}`] : 'number';
  if (!type) {
    throw errorAt(
      place,
      `A ${a.type} ${name} a ${b.type} has no meaning`,
      'Dates take durations with a unit, as in 5 minutes; plain numbers take none.',
    );
  }
  const js =
    name === '/' ? compiler.program.call(divide, a.js, b.js) : `(${a.js} ${name === '^' ? '**' : name} ${b.js})`;
  if (!a.noise && !b.noise) return { type, js };
  if (type === 'number' && (name === '+' || name === '-')) return { type, js, noise: summedNoise(a, b, call) };
  if (type === 'number' && name === '*' && !a.noise) return { type, js, noise: scaledNoise(b, a.js) };
  if (type === 'number' && name === '*' && !b.noise) return { type, js, noise: scaledNoise(a, b.js) };
  if (type === 'number' && name === '/' && !b.noise) return { type, js, noise: scaledNoise(a, `(1 / ${b.js})`) };
  throw errorAt(
    place,
    'The result would be neither normal nor uniform',
    'Uncertain values can be added, and scaled by exact ones.',
  );
};

export const ARITHMETIC: Record<string, Form> = {
  ...Object.fromEntries(['+', '-', '*', '/', '%', '^'].map((name) => [name, binary])),
  NEGATE(call, compiler) {
    const [code] = operands(call, compiler);
    const signed = code.type === 'date' ? compiler.convert(code, 'number', call) : code;
    return { ...signed, js: `(-${signed.js})` };
  },
};
