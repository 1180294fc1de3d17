/**
 * The one buffer that a thread reads lines of text from. V8 compiles the address and length of an array that is a
 * constant into the code, which saves a quarter of the time.
 */
import { viewOf } from '../values/lanes.ts';
import { copyBytes } from '../values/rows.ts';

/** Text that lies elsewhere is copied in pieces of this size, which stay in the cache. */
const PIECE_BYTES = 1 << 18;
/** Words are read ahead by up to this many bytes, from any byte of a line. */
const SLACK = 64;
const MORSEL_START = PIECE_BYTES + SLACK;
const MOST_MORSEL_BYTES = (16 << 20) + (1 << 16);

export const bytes = Buffer.allocUnsafeSlow(MORSEL_START + MOST_MORSEL_BYTES + SLACK);
export const view = viewOf(bytes);

/** Text that is read into this needs no copying. It lasts until the next is. */
export const MORSEL = bytes.subarray(MORSEL_START, -SLACK);

/** Where the lines that were last shown end, in the window. */
export let shownEnd = 0;

/** Some lines of a text. What is at `at` in the window is at `base + at` in the text, up to `end` there. */
export type Piece = { readonly base: number; readonly end: number };

/** Has as many lines from `start` on in the window as make a piece, which may be none. */
export function showLines(text: Buffer, start: number, newline: number): Piece {
  const isInPlace = text.buffer === bytes.buffer;
  const end = isInPlace ? text.length : text.lastIndexOf(newline, start + PIECE_BYTES - 1) + 1;
  if (!isInPlace) copyBytes(text.subarray(start, end), bytes);
  const base = isInPlace ? -text.byteOffset : start;
  shownEnd = end - base;
  return { base, end };
}
