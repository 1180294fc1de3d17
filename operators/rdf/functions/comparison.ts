/** Truth, equality and order. */
import { compareText } from '../../../protocol/columns/code-points.ts';
import { HOUR } from '../../../protocol/time/zone.ts';
import { difference } from '../decimal.ts';
import { Kind, booleanOf, type Term } from '../term.ts';
import { binary, unary, type Definition, type Library } from './definition.ts';

/** The effective boolean value. */
export function truthOf(term: Term | undefined): boolean | undefined {
  if (!term) return undefined;
  if (term.kind === Kind.BOOLEAN || term.isNumber) return Boolean(term.value);
  return term.kind === Kind.STRING ? term.text !== '' : undefined;
}

function areSame(a: Term, b: Term): boolean {
  if (a.kind !== b.kind) return false;
  if (a.kind === Kind.TRIPLE) return a.parts.every((part, at) => areSame(part, b.parts[at]));
  return a === b || (a.text === b.text && a.datatype === b.datatype && a.tag === b.tag);
}

function compareNumbers(a: Term, b: Term): number {
  const kind = Math.max(a.kind, b.kind);
  const [x, y] = kind === Kind.FLOAT ? [Math.fround(a.value), Math.fround(b.value)] : [a.value, b.value];
  if (x !== y) return x - y;
  const isSettled = kind > Kind.DECIMAL || (kind === Kind.INTEGER && Number.isSafeInteger(x));
  return isSettled ? 0 : Number(difference(a.exact, b.exact).digits);
}

const hasZone = ({ text }: Term): boolean => /(Z|[+-]\d\d:\d\d)\s*$/.test(text);

/** A day without a zone could be in any, so it has no order with a day that has one, unless they are far enough apart. */
function areTooClose(a: Term, b: Term): boolean {
  if (a.kind !== Kind.DATE || b.kind !== Kind.DATE) return false;
  return Math.abs(a.value - b.value) <= 14 * HOUR && hasZone(a) !== hasZone(b);
}

/** NaN where a number is not one, and undefined where the two have no order. */
function compareValues(a: Term, b: Term): number | undefined {
  if (a.isNumber && b.isNumber) return compareNumbers(a, b);
  if (a.kind !== b.kind) return undefined;
  if (a.kind === Kind.STRING) return a.text === b.text ? 0 : compareText(a.text, b.text);
  return a.kind >= Kind.BOOLEAN && a.kind <= Kind.DATE ? a.value - b.value : undefined;
}

/** Undefined for two literals whose values are not known to be the same or different. */
export function areEqual(a: Term, b: Term): boolean | undefined {
  if (areTooClose(a, b)) return undefined;
  const order = compareValues(a, b);
  if (order !== undefined) return order === 0;
  if (a.kind === Kind.TRIPLE && b.kind === Kind.TRIPLE) {
    const parts = a.parts.map((part, at) => areEqual(part, b.parts[at]));
    return parts.includes(false) ? false : parts.includes(undefined) ? undefined : true;
  }
  if (areSame(a, b)) return true;
  const isKnown = !a.isLiteral || !b.isLiteral || a.kind === Kind.TAGGED || b.kind === Kind.TAGGED;
  return isKnown || (a.kind !== Kind.OTHER && b.kind !== Kind.OTHER) ? false : undefined;
}

/** The order of ORDER BY, MIN and MAX, which takes in all terms. */
export function compareTerms(a: Term | undefined, b: Term | undefined): number {
  if (!a || !b) return +!!a - +!!b;
  const order = compareValues(a, b);
  if (order !== undefined) return Number.isNaN(order) ? +Number.isNaN(a.value) - +Number.isNaN(b.value) : order;
  if (a.kind !== b.kind) return a.kind - b.kind;
  if (a.kind === Kind.TRIPLE) return a.parts.reduce((sign, part, at) => sign || compareTerms(part, b.parts[at]), 0);
  return compareText(a.text, b.text) || compareText(a.datatype + a.tag, b.datatype + b.tag);
}

const maybe = (truth: boolean | undefined, wanted = true): Term | undefined =>
  truth === undefined ? undefined : booleanOf(truth === wanted);

function ordering(holds: (order: number) => boolean): Definition {
  return binary((a, b) => {
    const order = compareValues(a, b);
    return order === undefined || areTooClose(a, b) ? undefined : booleanOf(holds(order));
  });
}

export const COMPARISONS: Library = {
  '!': unary((term) => maybe(truthOf(term), false)),
  '<': ordering((order) => order < 0),
  '<=': ordering((order) => order <= 0),
  '>': ordering((order) => order > 0),
  '>=': ordering((order) => order >= 0),
  sameterm: binary((a, b) => booleanOf(areSame(a, b))),
};

/** `=` and `!=`, over a test of equality. */
export function equalities(test: typeof areEqual): Library {
  return { '=': binary((a, b) => maybe(test(a, b))), '!=': binary((a, b) => maybe(test(a, b), false)) };
}
