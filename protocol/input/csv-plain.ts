/**
 * Finds the ends of fields in plain rows, as most are: on one line, as wide as the header, and with quotes only around
 * whole fields. Any other row is the `RowScanner`'s.
 */
import { QUOTE, RETURN } from './csv-scanner.ts';
import { countLanes, everyLane, firstLane, lanesEqual, viewOf } from './lanes.ts';

export const WINDOW_BYTES = 1 << 16;

// Whole lines are copied here to be read. V8 compiles the address and length of an array that is a constant into the
// code, which saves a quarter of the time. A word can be read from any byte of a line.
const bytes = Buffer.allocUnsafeSlow(WINDOW_BYTES + 4);
const view = viewOf(bytes);
export const WINDOW = { bytes, view };

/** In place of a position. */
const NOT_PLAIN = -1;
const QUOTES = everyLane(QUOTE);

/** The first newline, quote or `other` from here on. */
const next = (start: number, other: number, newline: number): number => {
  const others = everyLane(other);
  const newlines = everyLane(newline);
  for (let at = start; ; at = (at + 4) | 0) {
    const word = view.getInt32(at, true);
    const stops = lanesEqual(word, newlines) | lanesEqual(word, QUOTES) | lanesEqual(word, others);
    if (stops !== 0) return (at + firstLane(stops)) | 0;
  }
};

const endOfQuoted = (quote: number, separator: number, newline: number): number => {
  let at = quote;
  while (bytes[at] === QUOTE) {
    at = next((at + 1) | 0, QUOTE, newline);
    if (bytes[at++] === newline) return NOT_PLAIN;
  }
  if (bytes[at] === separator || bytes[at] === newline) return at;
  return bytes[at] === RETURN && bytes[at + 1] === newline ? at + 1 : NOT_PLAIN;
};

/** Where the field that starts here ends. If that is negative, or no delimiter is there, the row is not plain. */
export const endOfField = (start: number, separator: number, newline: number): number =>
  bytes[start] === QUOTE ? endOfQuoted(start, separator, newline) : next(start, separator, newline);

/** The same for the last of `count` fields. Their separators are counted a word at a time, and not visited. */
export const endOfFields = (start: number, count: number, separator: number, newline: number): number => {
  const separators = everyLane(separator);
  const newlines = everyLane(newline);
  for (let at = start, left = count; at >= 0;) {
    const word = view.getInt32(at, true);
    const stops = lanesEqual(word, newlines) | lanesEqual(word, QUOTES);
    let found = lanesEqual(word, separators) & (stops - 1) & ~stops;
    if (countLanes(found) >= left) {
      while (--left > 0) found &= found - 1;
      return (at + firstLane(found)) | 0;
    }
    left = (left - countLanes(found)) | 0;
    if (stops === 0) at = (at + 4) | 0;
    else {
      at = (at + firstLane(stops)) | 0;
      if (bytes[at] === newline) return left === 1 ? at : NOT_PLAIN;
      at = at === start || bytes[at - 1] === separator ? endOfQuoted(at, separator, newline) : NOT_PLAIN;
    }
  }
  return NOT_PLAIN;
};
