import { didYouMean, errorAt, ValueError } from '../../protocol/errors.ts';
import type { Look, Reading } from '../../protocol/formats/values/rows.ts';
import { textOf, type Call, type Expression, type Literal } from '../../protocol/language/tree.ts';
import { Program } from '../../protocol/program.ts';
import { ARITHMETIC, durationCode } from './arithmetic.ts';
import { CASTS } from './casts.ts';
import { CHOICES, resultsOf } from './choices.ts';
import { nullOf, type Code, type Names, type Type } from './code.ts';
import { CONDITIONS } from './conditions.ts';
import { conversion, presenter } from './conversions.ts';
import { FUNCTIONS } from './functions.ts';
import { UNCERTAIN } from './uncertain.ts';

/** How one function or operator compiles. `wanted` is the type that its surroundings would like. */
export type Form = (call: Call, compiler: Compiler, wanted: Type | undefined) => Code;

const FORMS = new Map(
  Object.entries({ ...ARITHMETIC, ...CONDITIONS, ...CHOICES, ...CASTS, ...UNCERTAIN, ...FUNCTIONS }),
);

/** For a function that is loaded only when a query names it. */
export function addForm(name: string, form: Form): void {
  FORMS.set(name, form);
}

const MAX_CODE_LENGTH = 2_000_000;

const TYPE_NAMES: Record<Type, string> = {
  number: 'a number',
  date: 'a date',
  text: 'text',
  boolean: 'a condition',
  duration: 'a duration',
  object: 'a group of fields',
  null: 'NULL',
};

/** Checks the types of expressions, and turns them into JavaScript. */
export class Compiler {
  readonly program: Program;
  readonly names: Names;
  readonly reading: Reading;

  constructor(names: Names, reading: Reading, program = new Program()) {
    this.names = names;
    this.reading = reading;
    this.program = program;
  }

  /** The expression in whatever type it has, which may be an uncertain number. */
  uncertain(expression: Expression, wanted?: Type): Code {
    const code = this.#compile(expression, wanted);
    if (code.js.length <= MAX_CODE_LENGTH) return code;
    throw errorAt(expression.place, 'This expression is too complex', 'Nest it less.');
  }

  /** The expression in whatever type it has. */
  any(expression: Expression, wanted?: Type): Code {
    const code = this.uncertain(expression, wanted);
    if (!code.noise) return code;
    const fix = `Ask for a probability: CONF(${textOf(expression)} > 0).`;
    throw errorAt(expression.place, 'An uncertain value cannot stand here', fix);
  }

  as(type: Type, expression: Expression): string {
    return this.convert(this.any(expression, type), type, expression).js;
  }

  /** JavaScript that is true only where the condition holds, not where it is null. */
  test(condition: Expression): string {
    return `(${this.as('boolean', condition)} === 1)`;
  }

  /** JavaScript for the value as an answer shows it: dates as ISO 8601, and null for NaN. */
  present(code: Code): string {
    const present = presenter(code, this.reading.zone);
    return present ? this.program.call(present, code.js) : code.js;
  }

  convert(code: Code, type: Type, expression: Expression): Code {
    if (code.type === type) return code;
    if (code.type === 'null') return nullOf(type);
    const convert = conversion(code, type, this.reading);
    const problem = `Expected ${TYPE_NAMES[type]}, but this is ${TYPE_NAMES[code.type]}`;
    if (!convert) throw errorAt(expression.place, problem, adviceOn(code.type, type, textOf(expression)));
    if (expression.kind !== 'literal' || code.type !== 'text') return { type, js: this.program.call(convert, code.js) };
    if (type === 'number' && /^\d{4}-\d\d-\d\d/.test(String(expression.value)))
      throw errorAt(expression.place, problem, `For a date, write TIMESTAMP ${textOf(expression)}.`);
    return { type, js: `(${this.check(expression, () => convert(expression.value as never) as number)})` };
  }

  /** Runs `work` now, and blames the expression for a value that it cannot use. */
  check<T>(expression: Expression, work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw error instanceof ValueError ? errorAt(expression.place, error.message) : error;
    }
  }

  /** For an expression that takes whichever type it is asked for, what its values look like. */
  looseKind(expression: Expression): Look | undefined {
    if (expression.kind === 'reference') return this.names.looseKind?.(expression);
    const kinds = expression.kind === 'call' ? resultsOf(expression).map((result) => this.looseKind(result)) : [];
    return kinds.every(Boolean) ? kinds[0] : undefined;
  }

  /**
   * The expressions in one type: that of the first to have a firm one, or else `fallback`. Text in quotes is less
   * firm than the rest, as it may spell a date.
   */
  alike(expressions: readonly Expression[], fallback: Type, wanted?: Type): Code[] {
    const isQuoted = (expression: Expression): boolean =>
      expression.kind === 'literal' && typeof expression.value === 'string';
    const firm = expressions.map((each) =>
      this.looseKind(each) || isQuoted(each) ? undefined : this.uncertain(each, wanted),
    );
    const types = firm.flatMap((code) => (code && code.type !== 'null' ? [code.type] : []));
    const type = types.find((each) => each !== 'text') ?? types[0] ?? fallback;
    return expressions.map((each, at) => this.convert(firm[at] ?? this.uncertain(each, type), type, each));
  }

  expectOperands({ name, operands, place }: Call, least: number, most = least): void {
    if (operands.length >= least && operands.length <= most) return;
    const range = most === least ? least : most === Infinity ? `${least} or more` : `${least} to ${most}`;
    throw errorAt(place, `${name} takes ${range} ${most === 1 ? 'argument' : 'arguments'}, not ${operands.length}`);
  }

  #compile(expression: Expression, wanted: Type | undefined): Code {
    if (expression.kind === 'literal') return this.#literal(expression);
    if (expression.kind === 'star') throw errorAt(expression.place, '* cannot stand here', 'Name a column.');
    if (expression.kind === 'duration') return durationCode([expression]);
    const kind = wanted === 'number' || wanted === 'date' || wanted === 'text' ? wanted : undefined;
    if (expression.kind === 'reference') return this.names.resolve(expression, kind);
    const code = this.names.call?.(expression, this) ?? FORMS.get(expression.name)?.(expression, this, wanted);
    if (code) return code;
    const known = [...FORMS.keys()].filter((name) => /^[A-Z_\d]+$/.test(name));
    const fix = didYouMean(expression.name, known).trim() || 'The functions are listed in docs/language.md.';
    throw errorAt(expression.place, `There is no function ${expression.name} here`, fix);
  }

  #literal({ value }: Literal): Code {
    if (value === null) return nullOf('null');
    if (typeof value === 'string') return { type: 'text', js: this.program.constant(value) };
    return { type: typeof value === 'number' ? 'number' : 'boolean', js: `(${+value})` };
  }
}

function adviceOn(found: Type, wanted: Type, text: string): string | undefined {
  if (found === 'number' && wanted === 'duration') return `Give it a unit, as in ${text} seconds.`;
  if (found === 'duration' && wanted === 'number')
    return 'Plain numbers take no unit. A duration / 1 second is a number.';
  if (found === 'number' && wanted === 'date')
    return `Write a date as '2024-03-31', or use EPOCH_SECONDS(${text}) or YEAR(…).`;
  if (found === 'date' && wanted === 'number')
    return `Write the other side as a date, '2024-03-31', or use YEAR(${text}) or EPOCH(…).`;
  return wanted === 'boolean' ? `Compare it with something, as in ${text} > 0.` : undefined;
}
