/** Arithmetic, with XPath's promotion from integer to decimal, float and double. */
import { difference, floor, negative, product, quotient, sum, type Decimal } from '../decimal.ts';
import { Kind, doubleOf, exactOf, integerOf, numberOf, type Term } from '../term.ts';
import { binary, plain, unary, type Definition, type Library } from './definition.ts';

type Operation = (a: Term, b: Term) => Term | undefined;

function operation(
  floating: (a: number, b: number) => number,
  exact: (a: Decimal, b: Decimal) => Decimal | undefined,
  least: number = Kind.INTEGER,
): Operation {
  return (a, b) => {
    if (!a.isNumber || !b.isNumber) return undefined;
    const kind = Math.max(a.kind, b.kind, least);
    const value = floating(a.value, b.value);
    if (kind > Kind.DECIMAL) return numberOf(kind, value);
    const isSafe = Math.max(Math.abs(a.value), Math.abs(b.value), Math.abs(value)) <= Number.MAX_SAFE_INTEGER;
    if (kind === Kind.INTEGER && isSafe) return integerOf(value + 0);
    const result = exact(a.exact, b.exact);
    return result && exactOf(kind, result);
  };
}

export const add = operation((a, b) => a + b, sum);
export const subtract = operation((a, b) => a - b, difference);
const multiply = operation((a, b) => a * b, product);
export const divide = operation((a, b) => a / b, quotient, Kind.DECIMAL);

const HALF: Decimal = { digits: 5n, scale: 1 };

function ofOne(floating: (value: number) => number, exact: (value: Decimal) => Decimal): Definition {
  return unary((term) => {
    if (!term.isNumber) return undefined;
    return term.kind > Kind.DECIMAL ? numberOf(term.kind, floating(term.value)) : exactOf(term.kind, exact(term.exact));
  });
}

export const NUMBERS: Library = {
  '+': binary(add),
  '-': binary(subtract),
  '*': binary(multiply),
  '/': binary(divide),
  uplus: ofOne(Number, (value) => value),
  uminus: ofOne((value) => -value, negative),
  abs: ofOne(Math.abs, (value) => (value.digits < 0 ? negative(value) : value)),
  floor: ofOne(Math.floor, floor),
  ceil: ofOne(Math.ceil, (value) => negative(floor(negative(value)))),
  round: ofOne(Math.round, (value) => floor(sum(value, HALF))),
  rand: plain(0, (_, moment) => doubleOf(moment.random())),
};
