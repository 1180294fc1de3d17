/** xsd:integer(…) and its like. */
import { decimalFromText, textFromDecimal, type Decimal } from '../decimal.ts';
import { DATATYPES, DATE_PARTS, Kind, booleanOf, exactOf, literalOf, numberOf, stringOf, type Term } from '../term.ts';
import { unary, type Library } from './definition.ts';

/** Of a number or a boolean. */
function exactIn(term: Term): Decimal | undefined {
  if (term.kind <= Kind.DECIMAL) return term.exact;
  return Number.isFinite(term.value) ? decimalFromText(String(term.shortest)) : undefined;
}

function asString(term: Term): Term | undefined {
  if (term.kind === Kind.BOOLEAN) return stringOf(String(term.value === 1));
  if (!term.isNumber) return term.isLiteral || term.kind === Kind.IRI ? stringOf(term.text) : undefined;
  const size = Math.abs(term.value);
  const isPlain = term.kind <= Kind.DECIMAL || size === 0 || (size >= 1e-6 && size < 1e6);
  return stringOf(isPlain ? textFromDecimal(exactIn(term) as Decimal) : numberOf(term.kind, term.value).text);
}

function asDate(term: Term, kind: number): Term | undefined {
  if (term.kind !== Kind.DATE && term.kind !== Kind.DATE_TIME) return undefined;
  if (term.kind === kind) return term;
  const { 1: year, 2: month, 3: day, 7: zone = '' } = DATE_PARTS.exec(term.text.trim()) ?? [];
  return literalOf(`${year}-${month}-${day}${kind === Kind.DATE ? '' : 'T00:00:00'}${zone}`, DATATYPES[kind]);
}

function cast(term: Term, kind: number): Term | undefined {
  if (kind === Kind.STRING) return asString(term);
  if (term.kind === Kind.STRING) {
    const read = literalOf(term.text.trim(), DATATYPES[kind]);
    return read.kind === kind ? cast(read, kind) : undefined;
  }
  if (kind > Kind.BOOLEAN) return asDate(term, kind);
  if (!term.isNumber && term.kind !== Kind.BOOLEAN) return undefined;
  if (kind === Kind.BOOLEAN) return booleanOf(Boolean(term.value));
  if (kind > Kind.DECIMAL) return numberOf(kind, term.value);
  const exact = exactIn(term);
  return exact && exactOf(kind, kind === Kind.INTEGER ? decimalFromText(textFromDecimal(exact).split('.')[0]) : exact);
}

export const CASTS: Library = Object.fromEntries(
  DATATYPES.flatMap((datatype, kind) => (datatype ? [[datatype, unary((term) => cast(term, kind))]] : [])),
);
