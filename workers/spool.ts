import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { bytesFromTable, tableFromBytes } from '../protocol/codec.ts';
import type { Table } from '../protocol/columns.ts';
import { ManyworldsError, errorFrom } from '../protocol/errors.ts';

/** Where a table lies in a spool. */
export interface Ticket {
  readonly offset: number;
  readonly length: number;
}

/** Tables put aside in a temporary file. The file has no name, so it goes with the process, however that ends. */
export class Spool<T extends Table> {
  #file: number | undefined;
  #size = 0;
  #tickets = 0;

  put(table: T): Ticket {
    const bytes = bytesFromTable(table);
    const offset = this.#size;
    try {
      const file = (this.#file ??= openNameless());
      for (let at = 0; at < bytes.length;) at += writeSync(file, bytes, at, bytes.length - at, offset + at);
    } catch (error) {
      throw new ManyworldsError(
        `Cannot write a temporary file in ${tmpdir()} (${errorFrom(error).message}). TMPDIR names another folder.`,
      );
    }
    this.#size += bytes.length;
    this.#tickets++;
    return { offset, length: bytes.length };
  }

  read({ offset, length }: Ticket): T {
    const bytes = new Uint8Array(length);
    readSync(this.#file as number, bytes, 0, length, offset);
    return tableFromBytes(bytes) as T;
  }

  /** Reads a table for the last time. */
  take(ticket: Ticket): T {
    const table = this.read(ticket);
    if (--this.#tickets === 0) this.close();
    return table;
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    [this.#file, this.#size, this.#tickets] = [undefined, 0, 0];
  }
}

function openNameless(): number {
  const path = join(tmpdir(), `manyworlds-${randomUUID()}`);
  const file = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  return file;
}
