import type { Value } from '../../../protocol/columns/columns.ts';
import { ValueError } from '../../../protocol/errors.ts';
import type { Reading } from '../../../protocol/formats/values/rows.ts';
import type { Type } from '../code.ts';

type Implementation = (...operands: never[]) => number | string;

/** What is known of a call before any row is. */
export interface Site {
  readonly reading: Reading;
  /** The value of each argument that is written out. */
  readonly literals: readonly (Value | undefined)[];
}

export interface Definition {
  readonly takes: readonly Type[];
  /** How many of the last arguments may be left out. */
  readonly optional?: number;
  readonly gives: Type;
  /** For a date that stands for a whole day. */
  readonly givesDay?: true;
  readonly make: (site: Site) => Implementation;
}

export function define(takes: readonly Type[], gives: Type, implementation: Implementation, optional = 0): Definition {
  return { takes, optional, gives, make: () => implementation };
}

/** An argument, such as a pattern, that has to be the same for every row. */
export function fixedText({ literals }: Site, at: number, what: string): string {
  const text = literals[at];
  if (typeof text !== 'string') throw new ValueError(`The ${what} must be written out, in 'single quotes'`);
  return text;
}
