/**
 * The form of everything in a state folder. A frame is a table's protobuf bytes after 16 of its own: "MWST", then as
 * little-endian 32-bit numbers the format's version, the table's length, and a CRC-32 of those twelve bytes and the table.
 */
import { crc32 } from 'node:zlib';
import { bytesFromTable, tableFromBytes } from '../../protocol/columns/codec.ts';
import type { Table } from '../../protocol/columns/columns.ts';
import { DataError, UsageError } from '../../protocol/errors.ts';

const STATE_VERSION = 2;
export const MAGIC = 'MWST';
const HEADER = 16;

export const damage = (problem: string): Error =>
  new DataError(`${problem}. Restore the folder from a backup, or start afresh in another.`);

/** The numbers of the files that are called `prefix-NUMBER`, lowest first. */
export function numbersOf(prefix: string, names: readonly string[]): number[] {
  const numbered = new RegExp(`^${prefix}-(\\d+)$`);
  const numbers = names.flatMap((name) => numbered.exec(name)?.[1] ?? []).map(Number);
  return numbers.toSorted((a, b) => a - b);
}

export function frameFrom(table: Table): Uint8Array[] {
  const body = bytesFromTable(table);
  const header = Buffer.alloc(HEADER, MAGIC);
  header.writeUInt32LE(STATE_VERSION, 4);
  header.writeUInt32LE(body.length, 8);
  header.writeUInt32LE(crc32(body, crc32(header.subarray(0, 12))), 12);
  return [header, body];
}

export type Frame<T> =
  { readonly table: T; readonly version: number; readonly end: number } | { readonly flaw: 'cut short' | 'damaged' };

export function frameAt<T extends Table>(bytes: Buffer, start: number): Frame<T> {
  if (start + HEADER > bytes.length) return { flaw: 'cut short' };
  // A power cut can leave zeros where the end of a file was to be.
  const isWritten = (from: number): boolean => bytes.subarray(from).some(Boolean);
  if (bytes.toString('latin1', start, start + 4) !== MAGIC) return { flaw: isWritten(start) ? 'damaged' : 'cut short' };
  const end = start + HEADER + bytes.readUInt32LE(start + 8);
  // A length that was damaged points past the end too, but then frames follow.
  if (end > bytes.length)
    return { flaw: bytes.includes(bytes.subarray(start, start + 8), start + 8) ? 'damaged' : 'cut short' };
  const body = bytes.subarray(start + HEADER, end);
  if (crc32(body, crc32(bytes.subarray(start, start + 12))) !== bytes.readUInt32LE(start + 12))
    return { flaw: 'damaged' };
  const version = bytes.readUInt32LE(start + 4);
  if (version > STATE_VERSION)
    throw new UsageError(`The saved state has format version ${version}. Use a newer release of manyworlds.`);
  return { table: tableFromBytes(new Uint8Array(body)) as T, version, end };
}
