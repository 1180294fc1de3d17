/** Compiled expressions, and what their names stand for. */
import type { Kind, Look } from '../../protocol/formats/values/rows.ts';
import type { Call, Reference } from '../../protocol/language/tree.ts';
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
  /** Has a row refused where such a column holds a whole number that a double would round. */
  requireExact?(reference: Reference): void;
  /** Functions that only this place has. Undefined passes the call on to the usual ones. */
  call?(call: Call, compiler: Compiler): Code | undefined;
  /** Among an answer's fields, whether a name is a computed number. Comparisons of those forgive rounding. */
  isComputed?(reference: Reference): boolean;
}

export function nullOf(type: Type): Code {
  return { type, js: type === 'text' || type === 'object' ? 'null' : 'NaN' };
}

/** JavaScript that is true where a variable of this type is null. */
export function isNull(variable: string, type: Type): string {
  return nullOf(type).js === 'null' ? `${variable} === null` : `${variable} !== ${variable}`;
}
