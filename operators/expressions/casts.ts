/** CAST, `::` and TRY_CAST, to the types that DuckDB and PostgreSQL have. Every number is a double all the same. */
import { ValueError, didYouMean, errorAt } from '../../protocol/errors.ts';
import type { Expression } from '../../protocol/language/tree.ts';
import { partsOfDuration } from '../../protocol/time/durations.ts';
import { durationCode } from './arithmetic.ts';
import { nullOf, type Code } from './code.ts';
import type { Compiler, Form } from './compiler.ts';
import { LostDigits, exactWhole, round, roundDecimal } from './library/numbers.ts';

/** `sizes` are the numbers in brackets after the type's name. */
type Cast = (operand: Expression, compiler: Compiler, sizes: readonly number[]) => Code;
type Rounding = (number: number, digits?: number) => number;

function roundToEven(number: number): number {
  const nearest = Math.round(number);
  return nearest - number === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest;
}

function within(number: number, least: number, beyond: number): number {
  if (number < least || number >= beyond) throw new ValueError(`${number} is out of the type's range`);
  return exactWhole(number);
}

/** Text, and a number that is written out, are rounded as decimals, and anything else as a double. */
function rounded(operand: Expression, compiler: Compiler, ofDecimal: Rounding, ofDouble: Rounding): Code {
  const code = compiler.any(operand, 'number');
  const cast = operand.kind === 'literal' || code.type === 'text' ? ofDecimal : ofDouble;
  return { type: 'number', js: compiler.program.call(cast, compiler.convert(code, 'number', operand).js) };
}

function integer(bits: number, isSigned: boolean): Cast {
  const beyond = 2 ** (bits - +isSigned);
  const by = (toWhole: Rounding) => (number: number) => within(toWhole(number), isSigned ? -beyond : 0, beyond);
  return (operand, compiler) => rounded(operand, compiler, by(round), by(roundToEven));
}

const decimal: Cast = (operand, compiler, sizes) => {
  const [precision, scale = 0] = sizes.length > 0 ? sizes : [18, 3];
  const beyond = 10 ** (precision - scale);
  const by = (toScale: Rounding) => (number: number) => within(toScale(number, scale), -beyond, beyond);
  return rounded(operand, compiler, by(roundDecimal), by(round));
};

const boolean: Cast = (operand, compiler) => {
  const code = compiler.any(operand, compiler.looseKind(operand) === 'number' ? 'number' : 'boolean');
  if (code.type !== 'number') return compiler.convert(code, 'boolean', operand);
  return { type: 'boolean', js: `Math.abs(Math.sign(${code.js}))` };
};

const interval: Cast = (operand, compiler) => {
  const parts = operand.kind === 'literal' ? partsOfDuration(String(operand.value)) : undefined;
  return parts ? durationCode(parts) : compiler.convert(compiler.any(operand), 'duration', operand);
};

const to =
  (type: 'number' | 'text' | 'date'): Cast =>
  (operand, compiler) => ({ type, js: compiler.as(type, operand) });

const day: Cast = (operand, compiler) =>
  compiler.any({ kind: 'call', name: 'DATE', operands: [operand], place: operand.place });

const CASTS_BY_NAMES: Record<string, Cast> = {
  'TINYINT INT1': integer(8, true),
  'SMALLINT INT2': integer(16, true),
  'INTEGER INT INT4': integer(32, true),
  'BIGINT INT8 LONG': integer(64, true),
  HUGEINT: integer(128, true),
  UTINYINT: integer(8, false),
  USMALLINT: integer(16, false),
  UINTEGER: integer(32, false),
  UBIGINT: integer(64, false),
  'DECIMAL NUMERIC': decimal,
  'DOUBLE FLOAT REAL FLOAT4 FLOAT8': to('number'),
  'TEXT VARCHAR CHAR STRING': to('text'),
  'BOOLEAN BOOL': boolean,
  DATE: day,
  'TIMESTAMP TIMESTAMPTZ DATETIME': to('date'),
  INTERVAL: interval,
};
const TYPES = new Map(
  Object.entries(CASTS_BY_NAMES).flatMap(([names, cast]) => names.split(' ').map((name) => [name, cast] as const)),
);

const cast: Form = ({ operands: [operand, type, ...sizes] }, compiler) => {
  const [name, ...numbers] = [type, ...sizes].map((each) => (each.kind === 'literal' ? each.value : null));
  const compile = TYPES.get(String(name));
  if (compile) return compile(operand, compiler, numbers.map(Number));
  const fix = didYouMean(String(name), [...TYPES.keys()]).trim() || 'The types are listed in docs/language.md.';
  throw errorAt(type.place, `There is no type ${name} here`, fix);
};

function orElse<T>(work: () => T, failed: T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof ValueError && !(error instanceof LostDigits)) return failed;
    throw error;
  }
}

export const CASTS: Record<string, Form> = {
  CAST: cast,
  TRY_CAST(call, compiler) {
    const [operand, ...type] = call.operands;
    // As text, a value that cannot be read fails here, and not as its column is parsed.
    const isText = compiler.looseKind(operand) ?? (operand.kind === 'literal' && typeof operand.value === 'string');
    const text: Expression = isText ? { ...call, name: 'TEXT', operands: [operand] } : operand;
    const isRounded =
      type[0].kind === 'literal' && /INT\d?$|^(INTEGER|LONG|DECIMAL|NUMERIC)$/.test(String(type[0].value));
    // A column is rounded as a double, as CAST does it.
    const value: Expression =
      isRounded && compiler.looseKind(operand) ? { ...call, name: 'NUMBER', operands: [text] } : text;
    const code = cast({ ...call, operands: [value, ...type] }, compiler, undefined);
    return { ...code, js: compiler.program.call(orElse, `() => ${code.js}`, nullOf(code.type).js) };
  },
};
