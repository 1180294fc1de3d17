/** Compiled expressions, and the program that they become part of. */
import type { Kind, Look } from '../../protocol/input/rows.ts';
import type { Call, Reference } from '../../protocol/syntax/tree.ts';
import type { Compiler } from './compiler.ts';

/**
 * At run time text is a string or null, and an `object` is whatever a verb offers to RETURN. All else is a number
 * with NaN for null: dates and durations in milliseconds, and truth as 1 or 0.
 */
export type Type = Kind | 'boolean' | 'duration' | 'object' | 'null';

export interface Code {
  readonly type: Type;
  /** A JavaScript expression that is safe as an operand. For an uncertain number, its mean. */
  readonly js: string;
  readonly noise?: Noise | undefined;
  /** For a date that stands for a whole day, and is shown as one. */
  readonly isDay?: boolean | undefined;
  /** For text that spells a number, and is put in order as one. */
  readonly isNumeral?: boolean | undefined;
  /** For a duration: JavaScript for how many of the calendar's months and days are in its length. */
  readonly months?: string | undefined;
  readonly days?: string | undefined;
}

/** JavaScript for the variance of a normal part, and the half-width of a uniform one. */
export interface Noise {
  readonly variance?: string | undefined;
  readonly halfWidth?: string | undefined;
}

/** What the names in an expression stand for. */
export interface Names {
  /** An input column has no type until it is used: it is read as `wanted`, or as text. */
  resolve(reference: Reference, wanted: Kind | undefined): Code;
  /** For such a column, what its first values look like. Undefined for a name that has a type. */
  looseKind?(reference: Reference): Look | undefined;
  /** Functions that only this place has. Undefined passes the call on to the usual ones. */
  call?(call: Call, compiler: Compiler): Code | undefined;
  /** Among an answer's fields, whether a name is a computed number. Comparisons of those forgive rounding. */
  isComputed?(reference: Reference): boolean;
}

/**
 * Collects what generated code refers to. Nothing that a user wrote is put into the source but numbers, and field
 * names as JSON strings; all other text comes in through `constant`.
 */
export class Program {
  readonly #constants = new Map<unknown, string>();
  #temporaries = 0;

  constant(value: unknown): string {
    const name = this.#constants.get(value) ?? `k${this.#constants.size}`;
    this.#constants.set(value, name);
    return name;
  }

  call(fn: (...operands: never[]) => unknown, ...operands: string[]): string {
    return `${this.constant(fn)}(${operands.join(', ')})`;
  }

  temporary(): string {
    return `t${this.#temporaries++}`;
  }

  object(fields: readonly (readonly [name: string, js: string])[]): string {
    const key = (name: string): string => (name === '__proto__' ? `[${this.constant(name)}]` : JSON.stringify(name));
    return `({ ${fields.map(([name, js]) => `${key(name)}: ${js}`).join(', ')} })`;
  }

  build<Fn extends (...operands: never[]) => unknown>(parameters: string, body: string): Fn {
    const temporaries = Array.from({ length: this.#temporaries }, (_, at) => `let t${at};`).join(' ');
    const source = `'use strict'; return (${parameters}) => { ${temporaries} ${body} };`;
    // oxlint-disable-next-line typescript/no-implied-eval -- compiling queries is this class's job
    const close = new Function(...this.#constants.values(), source) as (...constants: unknown[]) => Fn;
    return close(...this.#constants.keys());
  }
}

export function nullOf(type: Type): Code {
  return { type, js: type === 'text' || type === 'object' ? 'null' : 'NaN' };
}

/** JavaScript that is true where a variable of this type is null. */
export function isNull(variable: string, type: Type): string {
  return nullOf(type).js === 'null' ? `${variable} === null` : `${variable} !== ${variable}`;
}

export function numberCode(number: number, type: Type = 'number'): Code {
  return { type, js: `(${number})` };
}
