/** Where a JSON value ends, found without making it. 0 means that it is not valid. The bytes end in a line feed. */
import { longDigits } from '../../columns/digits.ts';
import { firstLane, lanesEqual } from '../values/lanes.ts';

export const OPEN_OBJECT = 123;
const [QUOTE, BACKSLASH, OPEN_LIST] = [34, 92, 91];
const MAX_DEPTH = 32;
const WORDS = ['null', 'true', 'false', 'NaN'].map((word) => Buffer.from(word));
const ESCAPES = new Set(Buffer.from('"\\/bfnrt'));

const isDigit = (byte: number): boolean => (byte - 48) >>> 0 <= 9;

/** Python and others write a missing number as NaN, which JSON lacks, so that is a value too. */
export function endOfValue(bytes: Uint8Array, view: DataView, start: number, depth: number): number {
  const first = bytes[start];
  if (first === QUOTE) return endOfText(bytes, view, start + 1);
  if (isDigit(first)) return endOfNumber(bytes, view, start);
  if (first === 45) return endOfNumber(bytes, view, start + 1);
  if (first === OPEN_LIST || first === OPEN_OBJECT) return endOfItems(bytes, view, start, depth + 1);
  return endOfWord(bytes, start);
}

function endOfText(bytes: Uint8Array, view: DataView, start: number): number {
  const lastWord = bytes.length - 4;
  for (let at = start; ; at++) {
    for (; at <= lastWord; at += 4) {
      const word = view.getInt32(at, true);
      const marks = lanesEqual(word, 0x22222222) | lanesEqual(word, 0x5c5c5c5c) | lanesEqual(word & 0xe0e0e0e0, 0);
      if (marks === 0) continue;
      at += firstLane(marks);
      break;
    }
    const byte = bytes[at];
    if (byte === QUOTE) return at + 1;
    if (!(byte >= 32) || (byte === BACKSLASH && !isEscape(bytes, ++at))) return 0;
  }
}

function isEscape(bytes: Uint8Array, at: number): boolean {
  if (bytes[at] !== 117) return ESCAPES.has(bytes[at]);
  for (let digit = at + 1; digit <= at + 4; digit++)
    if (!isDigit(bytes[digit]) && ((bytes[digit] | 32) - 97) >>> 0 > 5) return false;
  return true;
}

function endOfDigits(bytes: Uint8Array, view: DataView, start: number): number {
  let at = start;
  for (const lastWord = bytes.length - 4; at <= lastWord; at += 4) {
    const digits = view.getInt32(at, true) ^ 0x30303030;
    const others = ((digits + 0x76767676) | digits) & 0x80808080;
    if (others !== 0) return (at += firstLane(others)) > start ? at : 0;
  }
  while (isDigit(bytes[at])) at++;
  return at > start ? at : 0;
}

function endOfNumber(bytes: Uint8Array, view: DataView, start: number): number {
  let at = bytes[start] === 48 ? start + 1 : endOfDigits(bytes, view, start);
  if (at > 0 && bytes[at] === 46) at = endOfDigits(bytes, view, at + 1);
  if (at === 0 || (bytes[at] | 32) !== 101) return at;
  return endOfDigits(bytes, view, bytes[at + 1] === 43 || bytes[at + 1] === 45 ? at + 2 : at + 1);
}

function endOfWord(bytes: Uint8Array, start: number): number {
  for (const word of WORDS) {
    let length = 0;
    while (length < word.length && bytes[start + length] === word[length]) length++;
    if (length === word.length) return start + length;
  }
  return 0;
}

function afterSpaces(bytes: Uint8Array, start: number): number {
  let at = start;
  while (bytes[at] === 32 || bytes[at] === 9 || bytes[at] === 13) at++;
  return at;
}

/** An object that is not inside a list counts only if it is empty, since its fields are columns. */
function endOfItems(bytes: Uint8Array, view: DataView, start: number, depth: number): number {
  const isObject = bytes[start] === OPEN_OBJECT;
  const close = bytes[start] + 2;
  let at = afterSpaces(bytes, start + 1);
  if (bytes[at] === close) return at + 1;
  if (depth > MAX_DEPTH || (isObject && depth === 1)) return 0;
  for (; ; at = afterSpaces(bytes, at + 1)) {
    if (isObject) {
      if (bytes[at] !== QUOTE || (at = endOfText(bytes, view, at + 1)) === 0) return 0;
      if (bytes[(at = afterSpaces(bytes, at))] !== 58) return 0;
      at = afterSpaces(bytes, at + 1);
    }
    if ((at = endOfValue(bytes, view, at, depth)) === 0) return 0;
    if (bytes[(at = afterSpaces(bytes, at))] !== 44) return bytes[at] === close ? at + 1 : 0;
  }
}

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\bNaN\b|-?\d[\d.eE+-]*/g;
/** A number of 16 digits or more, or text that has such digits. */
const MAY_BE_LONG = /\d[\d.]{15}/;

function mended(token: string): string {
  const digits = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/.test(token) ? longDigits(token) : undefined;
  return token === 'NaN' ? 'null' : digits === undefined ? token : `"${digits}"`;
}

/**
 * What `JSON.parse` makes of a text, or undefined if that is nothing. NaN is null, and a number that a double would
 * round is its digits, as text.
 */
export function parsedJson(text: string): unknown {
  return (MAY_BE_LONG.test(text) ? undefined : attempt(text)) ?? attempt(text.replaceAll(TOKEN, mended));
}

function attempt(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
