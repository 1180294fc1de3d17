/** The rspu: functions on distributions: definitions 1 to 5 of the paper. */
import { ValueError, quoted } from '../../../protocol/errors.ts';
import { DISTRIBUTION, RSPU } from '../../../protocol/terms/vocabulary.ts';
import { Distribution, distributionFrom, type DistributionType } from '../distributions.ts';
import { Kind, Term, doubleOf } from '../term.ts';
import { areEqual, equalities } from './comparison.ts';
import type { Definition, Library } from './definition.ts';
import { add, subtract } from './numbers.ts';

type Quantity = number | Distribution;

function sumOf(a: Quantity, b: Quantity): Term {
  let sum;
  if (typeof a === 'number') sum = (b as Distribution).plus(a);
  else if (typeof b === 'number') sum = a.plus(b);
  else if (a.name === 'Normal' && b.name === 'Normal')
    sum = new Distribution('Normal', [a.mean + b.mean, a.variance + b.variance]);
  else throw new ValueError('Of two distributions, only normal ones can be added or subtracted');
  return new Term(Kind.OTHER, undefined, DISTRIBUTION, NaN, '', sum);
}

/** P(a > b). */
function chanceAbove(a: Quantity, b: Quantity, orEqual: boolean): number {
  if (typeof a !== 'number') return typeof b === 'number' ? a.chanceBeyond(b, 1, orEqual) : a.chanceAbove(b, orEqual);
  return typeof b === 'number' ? +(a > b || (orEqual && a === b)) : b.chanceBeyond(a, -1, orEqual);
}

/** A difference of the tails on whichever side they are small, so that it keeps its digits. */
function chanceBetween(x: Quantity, low: Quantity, high: Quantity): number {
  if (typeof low !== 'number' || typeof high !== 'number') throw new ValueError('The bounds must be numbers');
  const aboveLow = chanceAbove(x, low, false);
  if (aboveLow < 0.5) return Math.max(0, aboveLow - chanceAbove(x, high, true));
  return Math.max(0, chanceAbove(high, x, false) - chanceAbove(low, x, true));
}

export function distributionFunctions(types: ReadonlyMap<string, DistributionType>): Library {
  const quantityOf = (term: Term): Quantity => {
    if (term.datatype === DISTRIBUTION) return (term.detail ??= distributionFrom(term.text, types)) as Distribution;
    if (term.isNumber && !Number.isNaN(term.value)) return term.value;
    throw new ValueError(`${quoted(term.text)} is neither a number nor an rspu:distribution`);
  };
  const define = (least: number, apply: (terms: readonly Term[]) => Term | undefined): Definition => ({
    least,
    make({ constants }) {
      for (const constant of constants) if (constant) quantityOf(constant);
      return apply;
    },
  });
  const comparison = (more: number, orEqual: boolean): Definition =>
    define(2, (terms) => doubleOf(chanceAbove(quantityOf(terms[more]), quantityOf(terms[1 - more]), orEqual)));
  const negated = (x: Quantity): Quantity => (typeof x === 'number' ? -x : x.negated());
  const spelling = (term: Term): string => quantityOf(term).toString();

  return {
    [`${RSPU}add`]: define(2, ([a, b]) => add(a, b) ?? sumOf(quantityOf(a), quantityOf(b))),
    [`${RSPU}subtract`]: define(2, ([a, b]) => subtract(a, b) ?? sumOf(quantityOf(a), negated(quantityOf(b)))),
    [`${RSPU}greaterThan`]: comparison(0, false),
    [`${RSPU}greaterThanOrEqual`]: comparison(0, true),
    [`${RSPU}lessThan`]: comparison(1, false),
    [`${RSPU}lessThanOrEqual`]: comparison(1, true),
    [`${RSPU}between`]: define(3, ([x, low, high]) =>
      doubleOf(chanceBetween(quantityOf(x), quantityOf(low), quantityOf(high))),
    ),
    // Two distributions are equal if their types and parameters are.
    ...equalities((a, b) =>
      a.datatype === DISTRIBUTION && b.datatype === DISTRIBUTION ? spelling(a) === spelling(b) : areEqual(a, b),
    ),
  };
}
