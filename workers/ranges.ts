/** A worker reads its own ranges of a file, so that none of the bytes pass through the coordinator. */
import { fstatSync, readSync } from 'node:fs';
import { allocate } from '../protocol/columns/arena.ts';
import type { Table } from '../protocol/columns/columns.ts';
import type { Input } from '../protocol/columns/records.ts';
import { DataError, errorFrom } from '../protocol/errors.ts';
import { MORSEL } from '../protocol/formats/text/window.ts';
import { Miscut, bufferFrom } from '../protocol/formats/values/rows.ts';
import type { FileRange, FileStretch, OpenFile } from './actor.ts';

/** How far past a range's end its last line is looked for, at first and at most. */
const OVERHANGS = [1 << 12, 1 << 16];

/** The input with the lines that start in its range. Unless they are to be `kept`, they last only until the next are read. */
export function withRangeRead(input: Input, isKept: boolean): Input {
  const { range, ...rest } = input as Input & { range?: FileRange };
  if (!range) return input;
  const { size, newline } = range;
  // The byte before the range tells whether a line starts with it.
  const [from, length] = [range.start - 1, range.end - range.start];
  const room = length + OVERHANGS[1];
  const bytes = isKept ? bufferFrom(allocate(Uint8Array, room)) : MORSEL.subarray(0, room);
  let filled = 0;
  for (const overhang of OVERHANGS) {
    const wanted = Math.min(length + overhang - 1, size - from);
    readInto(bytes.subarray(filled, wanted), range, from + filled);
    filled = wanted;
    if (from + filled === size && bytes[filled - 1] !== newline) bytes[filled++] = newline;
    const end = bytes.subarray(0, filled).indexOf(newline, length) + 1;
    if (end > 0) return { ...rest, bytes: bytes.subarray(bytes.indexOf(newline) + 1, end) };
  }
  throw new Miscut();
}

/** The input with the bytes of its `stretches`, if those only say where in a `file` they lie. */
export function withStretchesRead<I extends Input>(input: I): I {
  const { file, stretches } = input as I & { file?: OpenFile; stretches: FileStretch[] };
  if (!file) return input;
  const read = ({ start, length }: FileStretch): Table => {
    const bytes = allocate(Uint8Array, length);
    readInto(bytes, file, start);
    return { start, bytes };
  };
  return { ...input, stretches: stretches.map(read) };
}

function readInto(bytes: Uint8Array, { path, descriptor, inode }: OpenFile, position: number): void {
  try {
    if (fstatSync(descriptor).ino !== inode || readSync(descriptor, bytes, 0, bytes.length, position) < bytes.length)
      throw new Error('it was cut short while it was being read');
  } catch (error) {
    throw new DataError(`Cannot read ${path}: ${errorFrom(error).message}.`);
  }
}
