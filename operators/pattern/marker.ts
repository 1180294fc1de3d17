import type { Codes } from '../../protocol/columns/arrays.ts';
import type { Coded, Value } from '../../protocol/columns/columns.ts';
import { fold } from '../../protocol/formats/values/rows.ts';
import { joined } from '../../protocol/language/tree.ts';
import type { Batch, Slot } from '../scan/batch.ts';
import { missingPart } from '../scan/defaults.ts';
import type { Scope } from '../scan/scope.ts';
import { overInput, type Condition } from './conditions.ts';
import { EventTypes } from './event-types.ts';
import { PRESENT } from './marks.ts';
import type { Component, PatternSyntax } from './syntax.ts';

/** Works out, a column at a time, which components each row could fit by itself. */
export class Marker {
  readonly types: EventTypes;
  readonly #components: readonly Component[];
  readonly #type: Slot<Coded> | undefined;
  readonly #tests: readonly { bit: number; holds: Slot<Float64Array> }[];
  /** The marks that every row starts with. */
  readonly #common: number;

  constructor({ components, strategy }: PatternSyntax, conditions: readonly Condition[], scope: Scope) {
    const typed = components.find(({ types }) => types);
    if (typed && !scope.from.type) throw missingPart('type', scope.columns, typed.place);
    this.types = new EventTypes(components);
    this.#components = components;
    this.#type = typed && scope.from.type && scope.key(scope.from.type);
    this.#common = components.reduce(
      (marks, { types, bit }) => marks | (types ? 0 : bit),
      strategy.endsWith('CONTIGUITY') ? PRESENT : 0,
    );
    this.#tests = components.flatMap((component) => {
      const own = conditions.filter(({ subject, moment }) => subject === component && moment === 'row');
      const tests = own.map(({ expression }) => overInput(expression));
      return tests.length > 0 ? [{ bit: component.bit, holds: scope.numbers(joined('AND', tests), 'boolean') }] : [];
    });
  }

  mark(batch: Batch, marks: Int32Array): Int32Array {
    const type = this.#type?.of(batch);
    if (type)
      lookUp(
        Int32Array.from(type.values, (value) => this.#marksOf(value)),
        type.codes,
        marks,
      );
    else marks.fill(this.#common);
    for (const { bit, holds } of this.#tests) clearUnless(holds.of(batch), bit, marks);
    return marks;
  }

  typesIn(batch: Batch): string[] | undefined {
    return this.#type && this.types.among(this.#type.of(batch).values);
  }

  /** All the marks that a row can have, or undefined if there are more than `most`. */
  alphabet(most: number): number[] | undefined {
    const types = this.#components.flatMap((component) => component.types ?? []);
    const spellings = types.flatMap((type) => [this.#marksOf(type), this.#marksOf(type, false)]);
    let letters = [...new Set([this.#common, ...spellings])];
    for (const { bit } of this.#tests) {
      letters = [...new Set(letters.flatMap((marks) => [marks, marks & ~bit]))];
      if (letters.length > most) return undefined;
    }
    return letters;
  }

  /** Letter case counts only if the pattern has a type that is spelled just as the value is. */
  #marksOf(value: Value, mayBeExact = true): number {
    if (value === null) return this.#common;
    const bitsAlike = (spell: (name: string) => string): number => {
      const own = spell(String(value));
      return this.#components.reduce(
        (bits, { types, bit }) => bits | (types?.some((type) => spell(type) === own) ? bit : 0),
        0,
      );
    };
    return this.#common | ((mayBeExact && bitsAlike((name) => name.trim())) || bitsAlike(fold));
  }
}

function lookUp(table: Int32Array, codes: Codes, into: Int32Array): void {
  for (let row = 0; row < into.length; row++) into[row] = table[codes[row]];
}

function clearUnless(holds: Float64Array, bit: number, marks: Int32Array): void {
  for (let row = 0; row < marks.length; row++) marks[row] &= holds[row] === 1 ? -1 : ~bit;
}
