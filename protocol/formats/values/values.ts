/** Single values as numbers and dates, in the spellings that people use. Hot loops come here for the unusual ones. */
import type { Value } from '../../columns/columns.ts';
import { longDigits } from '../../columns/digits.ts';
import { spellName } from '../../language/tokens.ts';
import { dateAdvice, readDate, textFromDate } from '../../time/dates.ts';
import { Zone, type ZoneOptions } from '../../time/zone.ts';
import { IsoReader, numberFromBytes } from './bytes.ts';
import type { Reading, Typing } from './rows.ts';

/** A number, NaN for a missing one, or else what is wrong with the value. */
export type Read = number | string;

export type Decimal = '.' | ',' | 'likely ,';

export const NOT_UTF8 = 'is not UTF-8. Name the encoding, as in --encoding windows-1252';

const USUAL_MISSING = ['', 'na', 'n/a', '#n/a', 'nan', 'null'];

export interface ReadingOptions extends ZoneOptions {
  readonly missing?: readonly string[] | undefined;
}

export function readingFrom(options: ReadingOptions, report: Reading['report'] = () => {}): Reading {
  const words = [...USUAL_MISSING, ...(options.missing ?? []).map((word) => word.trim().toLowerCase())];
  return { zone: Zone.of(options), missing: new Set(words), report };
}

export function isMissing(text: string, reading: Reading): boolean {
  return reading.missing.has(text.trim().toLowerCase());
}

/** If not, whatever is a number or a date is not missing. */
export const hasOwnMissing = (reading: Reading): boolean => reading.missing.size > USUAL_MISSING.length;

/** The numbers that stand for a missing one, such as -999. */
export function missingNumbers(reading: Reading): number[] {
  return [...reading.missing].filter((word) => PLAIN.test(word)).map(Number);
}

const PLAIN = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const SHORT = /^-?\d{1,20}(?:\.\d+)?$/;
const WITH_COMMA = /^[+-]?\d*,\d+(?:e[+-]?\d+)?$/i;
const GROUPED = /^[+-]?[1-9]\d{0,2}([,.'’ \u00a0\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?$/;
/** 1,234 and 1.234: a thousand and more, or little more than one. */
const EITHER = /^[+-]?[1-9]\d{0,2}([.,])\d{3}$/;

export function looksLikeNumber(text: string): boolean {
  return typeof numberFromMarks(text.trim().replace('−', '-'), ',') === 'number';
}

/** The decimal mark that `text` proves its column to use, if it does. */
export function decimalOf(text: string): Decimal | undefined {
  if (EITHER.test(text) || !looksLikeNumber(text)) return undefined;
  const marks = text.match(/[.,]/g) ?? [];
  const last = marks.at(-1) as Decimal | undefined;
  if (marks.length < 2 || marks[0] !== last) return last;
  return last === '.' ? ',' : '.';
}

export function numberFromText(spelled: string, decimal?: Decimal | null): Read {
  if (decimal?.at(-1) !== ',' && SHORT.test(spelled)) return Number(spelled);
  const text = spelled.trim().replace('−', '-');
  const either = EITHER.exec(text)?.[1];
  const fix = "Say which is the decimal mark with --decimal ',' or --decimal '.'";
  if (either === ',' && !decimal) return `could have a decimal comma or a thousands mark. ${fix}`;
  if (either === '.' && decimal === 'likely ,')
    return `could have a decimal point, or a thousands mark as the other columns suggest. ${fix}`;
  const own = decimal?.length === 1 ? decimalOf(text) : undefined;
  if (own && own !== decimal) return `has ${own} for its decimal mark, where its column has ${decimal}`;
  return numberFromMarks(text, decimal?.at(-1) ?? '.');
}

function numberFromMarks(spelled: string, decimal: string): Read {
  let text = spelled;
  const isFraction = EITHER.exec(text)?.[1] === decimal;
  const groupMark = isFraction ? undefined : GROUPED.exec(text)?.[1];
  if (groupMark) text = text.replaceAll(groupMark, '');
  if (WITH_COMMA.test(text)) text = text.replace(',', '.');
  if (!PLAIN.test(text)) return 'is not a number. If it marks a missing one, name it with --missing';
  return Number.isFinite(Number(text)) ? Number(text) : 'is too large a number';
}

const POINT = 46;
const BYTES = new Uint8Array(40);

/** Puts a text where the readers of the usual spellings can get at it, if it fits. */
function isPutInBytes(text: string): boolean {
  if (text.length > BYTES.length) return false;
  for (let at = 0; at < text.length; at++) BYTES[at] = Math.min(text.charCodeAt(at), 255);
  return true;
}

export function numberFromValue(value: Value, reading: Reading, decimal?: Decimal | null): Read {
  if (typeof value !== 'string') return value === null ? NaN : Number(value);
  const mayBePlain = (decimal ?? '.') === '.' && !hasOwnMissing(reading) && value !== '' && isPutInBytes(value);
  const plain = mayBePlain ? numberFromBytes(BYTES, 0, value.length, POINT) : NaN;
  if (!Number.isNaN(plain)) return plain;
  if (isMissing(value, reading)) return NaN;
  return /^(true|false)$/i.test(value) ? +/^t/i.test(value) : numberFromText(value, decimal);
}

export function dateFromValue(value: Value, column: string, reading: Reading): Read {
  const mayBeIso = typeof value === 'string' && !hasOwnMissing(reading) && isPutInBytes(value);
  const iso = mayBeIso ? new IsoReader(reading.zone).date(BYTES, 0, value.length) : NaN;
  if (!Number.isNaN(iso)) return iso;
  if (value === null || isMissing(String(value), reading)) return NaN;
  const date = readDate(String(value), reading.zone);
  return Number.isNaN(date) ? dateAdvice(String(value), spellName(column)) : date;
}

/** The number that was read, or NaN once its fault is reported. */
export function settle(read: Read, row: number, column: string, value: Value, reading: Reading): number {
  if (typeof read === 'number') return read;
  reading.report({ row, column, value, problem: read });
  return NaN;
}

/** The number that was read from a value or, if that has lost some of its digits, those as text. */
export function withAllDigits(value: Value, number: number): number | string {
  return (typeof value === 'string' ? longDigits(value) : undefined) ?? number;
}

/** A value as an answer shows it. */
export function typed(value: Value, column: string, typing: Typing | undefined, decimal?: Decimal | null): Value {
  const kind = typing?.kinds.get(column);
  if (!typing || !kind || kind === 'text') return value;
  const read =
    kind === 'number' ? numberFromValue(value, typing.reading, decimal) : dateFromValue(value, column, typing.reading);
  if (typeof read === 'string') return value;
  if (Number.isNaN(read)) return null;
  return kind === 'number' ? withAllDigits(value, read) : textFromDate(read, typing.reading.zone);
}
