/**
 * A column has no type until the query gives it one, and comparing it with another column gives it none. So the two
 * are compared by what each value spells: 1.0 is 1, but 007 is a code, and not 7.
 */
import { compareText } from '../../protocol/columns/code-points.ts';
import { mapCoded, type Coded, type Value } from '../../protocol/columns/columns.ts';
import { compareDigits, longDigits } from '../../protocol/columns/digits.ts';
import { numberFromText } from '../../protocol/formats/values/values.ts';
import { dateFromText, textFromDate } from '../../protocol/time/dates.ts';
import type { Zone } from '../../protocol/time/zone.ts';

const [ZERO, NINE] = [48, 57];
/** The usual decimals, which are as JavaScript would print them. */
const SHORTEST = /^-?(?:0|[1-9]\d{0,8})\.\d{0,5}[1-9]$/;
/** With a leading zero, or as likely hexadecimal as a power of ten. */
const CODE = /^\s*(?:[+-]?0\d|\d+e\d+\s*$)/i;
/** To the microsecond, since finer dates would lose digits. */
const ISO_DATE = /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6}0*)?)? ?(?:Z|[+-]\d\d(?::?\d\d)?)?)?$/;

const startsAsWord = (text: string): boolean => text.charCodeAt(0) > NINE && text[0] !== '−';

function isDigits(text: string): boolean {
  let at = 0;
  while (at < text.length && text.charCodeAt(at) >= ZERO && text.charCodeAt(at) <= NINE) at++;
  return at === text.length;
}

/** The one spelling of the number or ISO date that the text spells; or else the text. PATTERN's stored keys are in it. */
export function standardSpelling(text: string, zone: Zone): string {
  if (startsAsWord(text) || isDigits(text) || SHORTEST.test(text)) return text;
  if (ISO_DATE.test(text)) {
    const date = dateFromText(text, zone);
    return Number.isNaN(date) ? text : textFromDate(date);
  }
  const number = CODE.test(text) ? text : numberFromText(text);
  if (typeof number === 'string') return text;
  return longDigits(text) ?? String(number);
}

export function respelledValue(value: Value, zone: Zone): Value {
  return typeof value === 'string' ? standardSpelling(value, zone) : value;
}

/** The column itself, if it has no other spellings. */
export function inStandardSpelling(column: Coded, zone: Zone): Coded {
  return mapCoded(column, (value) => respelledValue(value, zone));
}

/** Below 0 if `a` comes first: by their numbers if both spell one, and otherwise as text. */
export function compareSpelled(a: string, b: string): number {
  if (!startsAsWord(a) && !startsAsWord(b)) {
    const [x, y] = [numberFromText(a), numberFromText(b)];
    if (typeof x === 'number' && typeof y === 'number')
      return x - y || compareDigits(longDigits(a) ?? String(x), longDigits(b) ?? String(y));
  }
  return compareText(a, b);
}
