/** RDF terms as expressions see them, with their values worked out. */
import { POWERS } from '../../protocol/formats/values/bytes.ts';
import { doubleFromFloat32 } from '../../protocol/formats/values/floats.ts';
import { isBlank, isLiteral, spellKey, spellTripleTerm, taggedKey, typedKey } from '../../protocol/terms/keys.ts';
import { RDF, XSD } from '../../protocol/terms/vocabulary.ts';
import { wallFromDay } from '../../protocol/time/dates.ts';
import { decimalFromText, textFromDecimal, type Decimal } from './decimal.ts';

/** In the order of ORDER BY. The numbers are in the order of promotion. `OTHER` takes in ill-formed literals. */
export const Kind = {
  BLANK: 0,
  IRI: 1,
  INTEGER: 2,
  DECIMAL: 3,
  FLOAT: 4,
  DOUBLE: 5,
  BOOLEAN: 6,
  DATE_TIME: 7,
  DATE: 8,
  STRING: 9,
  TAGGED: 10,
  OTHER: 11,
  TRIPLE: 12,
} as const;

const XSD_NAMES = ['', '', 'integer', 'decimal', 'float', 'double', 'boolean', 'dateTime', 'date', 'string'];
/** By kind. */
export const DATATYPES = XSD_NAMES.map((name) => name && XSD + name);

export class Term {
  readonly kind: number;
  /** Empty but for a literal. */
  readonly datatype: string;
  /** A number, 1 or 0 for a boolean, or a date in milliseconds. */
  readonly value: number;
  /** A language, with `--` and a direction if there is one. */
  readonly tag: string;
  /** A triple term's parts; or what the text has been read as, a `Decimal` or a distribution. */
  detail: object | undefined;
  /** Its id, if a dictionary made it. */
  id = 0;
  #text: string | undefined;

  /** A computed term need not have its text until someone asks. */
  constructor(kind: number, text: string | undefined, datatype: string, value = NaN, tag = '', detail?: object) {
    this.kind = kind;
    this.#text = text;
    this.datatype = datatype;
    this.value = value;
    this.tag = tag;
    this.detail = detail;
  }

  /** The IRI, the label or the lexical form. */
  get text(): string {
    return (this.#text ??= canonicalText(this));
  }

  get isLiteral(): boolean {
    return this.datatype !== '';
  }

  get isNumber(): boolean {
    return this.kind >= Kind.INTEGER && this.kind <= Kind.DOUBLE;
  }

  get parts(): readonly Term[] {
    return this.detail as Term[];
  }

  /** Of an integer or a decimal. */
  get exact(): Decimal {
    return (this.detail ??= decimalFromText(this.text.trim())) as Decimal;
  }

  /** A number's value, without the digits that a float gains by being held as a double. */
  get shortest(): number {
    return this.kind === Kind.FLOAT ? doubleFromFloat32(this.value) : this.value;
  }

  /** Of any term but a triple term. */
  get key(): string {
    if (!this.isLiteral) return this.kind === Kind.BLANK ? `_:${this.text}` : this.text;
    return this.tag ? taggedKey(this.text, this.tag) : typedKey(this.text, this.datatype);
  }

  /** As N-Triples writes it. */
  toString(): string {
    return this.kind === Kind.TRIPLE ? spellTripleTerm(this.parts.map(String)) : spellKey(this.key);
  }
}

function canonicalText(term: Term): string {
  const { kind, value, detail } = term;
  if (kind === Kind.TRIPLE) return term.toString();
  if (kind === Kind.FLOAT || kind === Kind.DOUBLE) {
    if (!Number.isFinite(value)) return String(value).replace('Infinity', 'INF');
    const [mantissa, exponent] = term.shortest.toExponential().split('e');
    return `${Object.is(value, -0) ? '-' : ''}${mantissa}${mantissa.includes('.') ? '' : '.0'}E${Number(exponent)}`;
  }
  if (kind === Kind.OTHER) return (detail as { toString(): string }).toString();
  const text = detail ? textFromDecimal(detail as Decimal) : String(value);
  return kind === Kind.DECIMAL && !text.includes('.') ? `${text}.0` : text;
}

export const TRUE = new Term(Kind.BOOLEAN, 'true', DATATYPES[Kind.BOOLEAN], 1);
export const FALSE = new Term(Kind.BOOLEAN, 'false', DATATYPES[Kind.BOOLEAN], 0);

export const booleanOf = (value: boolean): Term => (value ? TRUE : FALSE);
export const iriOf = (text: string): Term => new Term(Kind.IRI, text, '');
export const blankOf = (label: string): Term => new Term(Kind.BLANK, label, '');
export const tripleOf = (parts: readonly Term[]): Term => new Term(Kind.TRIPLE, undefined, '', NaN, '', parts);
export const doubleOf = (value: number): Term => numberOf(Kind.DOUBLE, value);
export const integerOf = (value: number): Term => numberOf(Kind.INTEGER, value);

/** An integer must be safe. For other integers and for decimals there is `exactOf`. */
export function numberOf(kind: number, value: number): Term {
  return new Term(kind, undefined, DATATYPES[kind], kind === Kind.FLOAT ? Math.fround(value) : value);
}

export function exactOf(kind: number, exact: Decimal): Term {
  const [digits, isSmall] = [Number(exact.digits), exact.scale <= 22];
  const value = isSmall && Number.isSafeInteger(digits) ? digits / POWERS[exact.scale] : Number(textFromDecimal(exact));
  return new Term(kind, undefined, DATATYPES[kind], value, '', exact);
}

export function stringOf(text: string, tag = ''): Term {
  if (!tag) return new Term(Kind.STRING, text, DATATYPES[Kind.STRING]);
  const datatype = RDF + (tag.includes('--') ? 'dirLangString' : 'langString');
  return new Term(Kind.TAGGED, text, datatype, NaN, tag.toLowerCase());
}

/** Year, month, day, hour, minute, second and zone. */
export const DATE_PARTS = /^(-?\d{4,})-(\d\d)-(\d\d)(?:T(\d\d):([0-5]\d):([0-5]\d(?:\.\d+)?))?(Z|[+-]\d\d:[0-5]\d)?$/;

export function offsetMinutes(zone = 'Z'): number {
  return zone === 'Z' ? 0 : Number(`${zone[0]}1`) * (60 * +zone.slice(1, 3) + +zone.slice(4));
}

/** One without a zone is in UTC. */
function dateIn(text: string, hasClock: boolean): number | undefined {
  const [, year, month, day, hour, minute = 0, second = 0, zone] = DATE_PARTS.exec(text) ?? [];
  const clock = ((+(hour ?? 0) * 60 + +minute) * 60 + +second) * 1000;
  const date = wallFromDay(+year, +month, +day) + clock - offsetMinutes(zone) * 60_000;
  return Number.isNaN(date) || clock > 86_400_000 || hasClock !== (hour !== undefined) ? undefined : date;
}

/** Undefined for text that is not of the datatype. */
type Reader = readonly [kind: number, read: (text: string) => number | undefined];

function integerWithin(least: number, most: number): Reader {
  return [Kind.INTEGER, (text) => (/^[+-]?\d+$/.test(text) && +text >= least && +text <= most ? +text + 0 : undefined)];
}

const FLOATING = /^([+-]?((\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?|INF)|NaN)$/;
const floating: Reader[1] = (text) => (FLOATING.test(text) ? +text.replace('INF', 'Infinity') : undefined);

const READERS = new Map<string, Reader>(
  Object.entries<Reader>({
    integer: integerWithin(-Infinity, Infinity),
    nonNegativeInteger: integerWithin(0, Infinity),
    positiveInteger: integerWithin(1, Infinity),
    nonPositiveInteger: integerWithin(-Infinity, 0),
    negativeInteger: integerWithin(-Infinity, -1),
    ...Object.fromEntries(
      ['Byte', 'Short', 'Int', 'Long'].flatMap((name, at) => [
        [name.toLowerCase(), integerWithin(-(2 ** ((8 << at) - 1)), 2 ** ((8 << at) - 1) - 1)],
        [`unsigned${name}`, integerWithin(0, 2 ** (8 << at) - 1)],
      ]),
    ),
    decimal: [Kind.DECIMAL, (text) => (/^[+-]?(\d+(\.\d*)?|\.\d+)$/.test(text) ? +text + 0 : undefined)],
    float: [Kind.FLOAT, floating],
    double: [Kind.DOUBLE, floating],
    boolean: [Kind.BOOLEAN, (text) => (/^(true|1)$/.test(text) ? 1 : /^(false|0)$/.test(text) ? 0 : undefined)],
    dateTime: [Kind.DATE_TIME, (text) => dateIn(text, true)],
    dateTimeStamp: [Kind.DATE_TIME, (text) => dateIn(text, true)],
    date: [Kind.DATE, (text) => dateIn(text, false)],
    string: [Kind.STRING, () => NaN],
  }).map(([name, reader]) => [XSD + name, reader]),
);

export function literalOf(text: string, datatype: string): Term {
  const [kind, read] = READERS.get(datatype) ?? [Kind.OTHER];
  const value = read?.(text.trim());
  if (value === undefined) return new Term(Kind.OTHER, text, datatype);
  return new Term(kind, text, datatype, kind === Kind.FLOAT ? Math.fround(value) : value);
}

export function termFromKey(key: string): Term {
  if (!isLiteral(key)) return isBlank(key) ? blankOf(key.slice(2)) : iriOf(key);
  const end = key.lastIndexOf('"');
  const text = key.slice(1, end);
  return key[end + 1] === '^' ? literalOf(text, key.slice(end + 3)) : stringOf(text, key.slice(end + 2));
}
