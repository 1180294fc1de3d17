import type { Codes } from '../../protocol/columns/arrays.ts';
import type { Value } from '../../protocol/columns/columns.ts';
import { fold } from '../../protocol/formats/values/rows.ts';
import { joined } from '../../protocol/language/tree.ts';
import type { Batch } from '../scan/batch.ts';
import { missingPart } from '../scan/defaults.ts';
import type { Scope } from '../scan/scope.ts';
import { overInput, type Condition } from './conditions.ts';
import { eventTypesOf } from './event-types.ts';
import { PRESENT } from './marks.ts';
import type { PatternSyntax } from './syntax.ts';

/** Works out, a column at a time, which components each row could fit by itself. */
export function markerOf({ components, strategy }: PatternSyntax, conditions: readonly Condition[], scope: Scope) {
  const typed = components.find(({ types }) => types);
  if (typed && !scope.from.type) throw missingPart('type', scope.columns, typed.place);
  const typeColumn = typed && scope.from.type && scope.key(scope.from.type);
  const types = eventTypesOf(components);
  const bitsWhere = (test: (types: readonly string[] | undefined) => boolean): number =>
    components.reduce((bits, { types, bit }) => bits | (test(types) ? bit : 0), 0);
  /** The marks that every row starts with. */
  const common = bitsWhere((types) => !types) | (strategy.endsWith('CONTIGUITY') ? PRESENT : 0);
  const tests = components.flatMap((component) => {
    const own = conditions.filter(({ subject, moment }) => subject === component && moment === 'row');
    const all = own.map(({ expression }) => overInput(expression));
    return all.length > 0 ? [{ bit: component.bit, holds: scope.numbers(joined('AND', all), 'boolean') }] : [];
  });

  /** Letter case counts only if the pattern has a type that is spelled just as the value is. */
  function marksOf(value: Value, mayBeExact = true): number {
    if (value === null) return common;
    const bitsAlike = (spell: (name: string) => string): number => {
      const own = spell(String(value));
      return bitsWhere((types = []) => types.some((type) => spell(type) === own));
    };
    return common | ((mayBeExact && bitsAlike((name) => name.trim())) || bitsAlike(fold));
  }

  function mark(batch: Batch, marks: Int32Array): Int32Array {
    const type = typeColumn?.of(batch);
    if (type) lookUp(new Int32Array(type.values.map((value) => marksOf(value))), type.codes, marks);
    else marks.fill(common);
    for (const { bit, holds } of tests) clearUnless(holds.of(batch), bit, marks);
    return marks;
  }

  /** All the marks that a row can have, or undefined if there are more than `most`. */
  function alphabet(most: number): number[] | undefined {
    const named = components.flatMap((component) => component.types ?? []);
    let letters = [...new Set([common, ...named.flatMap((type) => [marksOf(type), marksOf(type, false)])])];
    for (const { bit } of tests) {
      letters = [...new Set(letters.flatMap((marks) => [marks, marks & ~bit]))];
      if (letters.length > most) return undefined;
    }
    return letters;
  }

  const typesIn = (batch: Batch): string[] | undefined => typeColumn && types.among(typeColumn.of(batch).values);
  return { mark, alphabet, types, typesIn };
}

function lookUp(table: Int32Array, codes: Codes, into: Int32Array): void {
  for (let row = 0; row < into.length; row++) into[row] = table[codes[row]];
}

function clearUnless(holds: Float64Array, bit: number, marks: Int32Array): void {
  for (let row = 0; row < marks.length; row++) marks[row] &= holds[row] === 1 ? -1 : ~bit;
}
