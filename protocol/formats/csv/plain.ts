/**
 * Finds the ends of fields in plain rows, as most are: as wide as the header, and with quotes only around whole fields.
 * Any other row is the `RowScanner`'s.
 */
import { bytes, shownEnd, view } from '../text/window.ts';
import { countLanes, everyLane, firstLane, lanesEqual } from '../values/lanes.ts';
import { QUOTE, RETURN } from './scanner.ts';

/** Goes up with every line break that is passed inside quotes, also in a row that then turns out not to be plain. */
export let quotedBreaks = 0;

/** In place of a position. */
const NOT_PLAIN = -1;
const QUOTES = everyLane(QUOTE);

/** 0 only if every byte comes after the quote in ASCII, and so is neither that nor a newline. */
const lanesUpToQuote = (word: number): number => (word - 0x23232323) & ~word & 0x80808080;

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
  let at = (quote + 1) | 0;
  for (; ; at = (at + 1) | 0) {
    at = next(at, QUOTE, newline);
    if (bytes[at] === QUOTE) {
      if (bytes[++at] !== QUOTE) break;
    } else if (at + 1 < shownEnd) quotedBreaks = (quotedBreaks + 1) & 0xfffffff;
    else return NOT_PLAIN;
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
    for (; left > 8; at = (at + 8) | 0) {
      const low = view.getInt32(at, true);
      const high = view.getInt32(at + 4, true);
      if ((lanesUpToQuote(low) | lanesUpToQuote(high)) !== 0) break;
      left = (left - countLanes(lanesEqual(low, separators)) - countLanes(lanesEqual(high, separators))) | 0;
    }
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
