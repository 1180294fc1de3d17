import { closeSync, openSync, readSync, unlinkSync, writevSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stretchesFromTable, tableFromBytes } from '../protocol/columns/codec.ts';
import type { Table } from '../protocol/columns/columns.ts';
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
    const stretches = stretchesFromTable(table);
    const length = stretches.reduce((sum, stretch) => sum + stretch.length, 0);
    const offset = this.#size;
    try {
      const file = (this.#file ??= openNameless());
      if (writevSync(file, stretches, offset) < length) throw new Error('the disk is full');
    } catch (error) {
      throw new ManyworldsError(
        `Cannot write a temporary file in ${tmpdir()} (${errorFrom(error).message}). TMPDIR names another folder.`,
      );
    }
    this.#size += length;
    this.#tickets++;
    return { offset, length };
  }

  read(ticket: Ticket): T {
    const bytes = new Uint8Array(ticket.length);
    readSync(this.#file as number, bytes, 0, ticket.length, ticket.offset);
    return tableFromBytes(bytes) as T;
  }

  /** Gives the table, and uses up the ticket. */
  take(ticket: Ticket): T {
    const table = this.read(ticket);
    this.release(1);
    return table;
  }

  /** Says that this many tickets have been copied, and will each be used once more. */
  retain(tickets: number): void {
    this.#tickets += tickets;
  }

  /** Gives up this many tickets. The file goes once none is left. */
  release(tickets: number): void {
    if ((this.#tickets -= tickets) === 0) this.close();
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    [this.#file, this.#size, this.#tickets] = [undefined, 0, 0];
  }
}

function openNameless(): number {
  const path = join(tmpdir(), `manyworlds-${crypto.randomUUID()}`);
  const file = openSync(path, 'wx+', 0o600);
  unlinkSync(path);
  return file;
}
