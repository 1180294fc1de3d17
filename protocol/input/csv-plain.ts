/** The quick way through delimited text that has no quotes and no row of the wrong width, as most has. */
import { withRoom } from '../columns.ts';
import { QUOTE, SPACE, isBlank, type Delimiters, type Fields } from './csv-scanner.ts';
import { lanesEqual } from './lanes.ts';

const BLOCK = 32;

/** Undefined if the text is not that plain. A row's end is the next one's start, so the stride is the width. */
export function scanPlainFields(
  bytes: Buffer,
  delimiters: Delimiters,
  width: number,
  room: Int32Array,
): Fields | undefined {
  if (delimiters.separator === SPACE || bytes.byteOffset % 4 !== 0 || bytes.includes(QUOTE)) return undefined;
  const words = new Int32Array(bytes.buffer, bytes.byteOffset, Math.floor(bytes.length / BLOCK) * (BLOCK / 4));
  const found = { fields: 0, lines: 0, words: 0 };
  let starts = withRoom(room, 2 * BLOCK);
  starts[0] = 0;
  while (found.words < words.length) {
    starts = withRoom(starts, found.fields + 3 * BLOCK);
    findDelimiters(words, delimiters, starts, found);
  }
  let { fields, lines } = found;
  for (let at = 4 * words.length; at < bytes.length; at++) {
    lines += +(bytes[at] === delimiters.newline);
    if (bytes[at] === delimiters.newline || bytes[at] === delimiters.separator) starts[++fields] = at + 1;
  }
  const isPlain = fields === lines * width && areRowsWhole(bytes, starts, lines, width, delimiters);
  return isPlain ? { rows: lines, lines, starts, stride: width, faults: [] } : undefined;
}

/** Goes on until `starts` is nearly full. Each block of bytes becomes a word of flags, whose bits are then visited. */
function findDelimiters(
  words: Int32Array,
  { separator, newline }: Delimiters,
  starts: Int32Array,
  found: Record<'fields' | 'lines' | 'words', number>,
): void {
  const separators = Math.imul(separator, 0x01010101);
  const newlines = Math.imul(newline, 0x01010101);
  let { fields, lines, words: word } = found;
  for (const most = starts.length - 2 * BLOCK; word < words.length && fields < most; word += BLOCK / 4) {
    let flags = 0;
    let ends = 0;
    for (let i = 0; i < BLOCK / 4; i++) {
      const bytes = words[word + i];
      const isNewline = lanesEqual(bytes, newlines) >>> 7;
      ends = (ends + isNewline) | 0;
      flags = (flags << 4) | (Math.imul(isNewline | (lanesEqual(bytes, separators) >>> 7), 0x80402010) >>> 28);
    }
    lines = (lines + (Math.imul(ends, 0x01010101) >>> 24)) | 0;
    for (const first = (word << 2) | 1; flags !== 0;) {
      const at = Math.clz32(flags);
      starts[(fields = (fields + 1) | 0)] = first + at;
      flags ^= 0x80000000 >>> at;
    }
  }
  found.fields = fields;
  found.lines = lines;
  found.words = word;
}

function areRowsWhole(
  bytes: Buffer,
  starts: Int32Array,
  rows: number,
  width: number,
  { separator, newline }: Delimiters,
): boolean {
  for (let at = width, start = 0; at <= rows * width; at += width) {
    const end = starts[at];
    if (bytes[end - 1] !== newline || isBlank(bytes, start, end, separator)) return false;
    start = end;
  }
  return true;
}
