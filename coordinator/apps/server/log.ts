import { mkdirSync, readFileSync, truncateSync } from 'node:fs';
import { open, type FileHandle } from 'node:fs/promises';
import { dirname } from 'node:path';
import { crc32 } from 'node:zlib';
import type { Table } from '../../../protocol/columns/columns.ts';
import { ManyworldsError, errorFrom } from '../../../protocol/errors.ts';
import { syncFolder } from '../../checkpoint/folder.ts';
import { frameAt, frameFrom } from '../../checkpoint/frames.ts';
import { logFilesIn, type LogFiles } from '../../checkpoint/log-files.ts';
import { lengthOf, type Pieces } from '../../connectors/pieces.ts';
import { Turns } from '../../waiting/turns.ts';

export const checksumOf = (pieces: Pieces): number =>
  pieces.reduce((sum, piece) => (piece.length > 0 ? crc32(piece, sum) : sum), 0);

type Heading<Label> = { readonly label: Label; readonly length: number; readonly checksum: number };

export type Entry<Label> = Heading<Label> & {
  /** From 1, without gaps. */
  readonly number: number;
  /** The number of the first entry in its file, and where in that file its bytes are. */
  readonly file: number;
  readonly offset: number;
};

type Appending<Label> = { readonly heading: Heading<Label>; readonly pieces: Pieces };

/**
 * An append-only list that outlasts a power cut. An entry is a frame and then its bytes as they came, and is there
 * whole or not at all. Those that wait while the disk is busy share the next sync.
 */
export class Log<Label extends Table = Table> {
  entries: Entry<Label>[] = [];
  /** The number after the last durable entry's. */
  end = 1;
  readonly #files: LogFiles;
  readonly #fileBytes: number;
  #file: { readonly handle: FileHandle; readonly first: number; size: number } | undefined;
  /** The entries that will share the next write, and its result. */
  readonly #waiting: Appending<Label>[] = [];
  #written: Promise<Entry<Label>[]> = Promise.resolve([]);
  readonly #writes = new Turns();
  #broken: Error | undefined;

  /** A new file is begun after `fileBytes`. Entries are forgotten a file at a time. */
  constructor(folder: string, fileBytes: number) {
    this.#files = logFilesIn(folder, 'log');
    this.#fileBytes = fileBytes;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const firsts = this.#files.list();
    for (const first of firsts) this.#scan(first, first === firsts.at(-1));
  }

  async append(label: Label, pieces: Pieces = [], checksum = checksumOf(pieces)): Promise<Entry<Label>> {
    const at = this.#waiting.push({ heading: { label, length: lengthOf(pieces), checksum }, pieces }) - 1;
    if (at === 0) this.#written = this.#writes.take(() => this.#write(this.#waiting.splice(0)));
    const entries = await this.#written.catch((error: unknown) => {
      throw new ManyworldsError(`Cannot write to ${this.#files.folder}: ${errorFrom(error).message}`);
    });
    return entries[at];
  }

  entry(number: number): Entry<Label> {
    const entry = this.entries[number - this.entries[0]?.number] as Entry<Label> | undefined;
    if (!entry) throw this.#files.refusal(`has lost entry ${number}`);
    return entry;
  }

  async read(number: number): Promise<Buffer> {
    const entry = this.entry(number);
    const bytes = Buffer.allocUnsafeSlow(entry.length);
    const file = await open(this.#files.path(entry.file));
    await file.read(bytes, 0, entry.length, entry.offset).finally(() => file.close());
    if (checksumOf([bytes]) !== entry.checksum) throw this.#files.refusal(`is damaged in entry ${number}`);
    return bytes;
  }

  /** The entries that `forgetBefore` would forget. The last entry is never among them. */
  before(number: number): Entry<Label>[] {
    const kept = this.entries.findLast((entry) => entry.number <= number)?.file ?? 0;
    return this.entries.filter(({ file }) => file < kept);
  }

  forgetBefore(number: number): void {
    const forgotten = this.entries.splice(0, this.before(number).length);
    this.#files.remove(new Set(forgotten.map((entry) => entry.file)));
  }

  async close(): Promise<void> {
    await this.#writes.take(async () => (this.#broken = new ManyworldsError('The server is stopping.')));
    await this.#files.removed();
    await this.#file?.handle.close();
  }

  async #write(group: readonly Appending<Label>[]): Promise<Entry<Label>[]> {
    if (this.#broken) throw this.#broken;
    const file = this.#file && this.#file.size < this.#fileBytes ? this.#file : await this.#begin();
    let { size } = file;
    const frames = group.map(({ heading }) => frameFrom(heading));
    const entries = group.map(({ heading }, at) => {
      const offset = size + lengthOf(frames[at]);
      size = offset + heading.length;
      return { ...heading, number: this.end + at, file: file.first, offset };
    });
    try {
      const { bytesWritten } = await file.handle.writev(group.flatMap(({ pieces }, at) => frames[at].concat(pieces)));
      if (bytesWritten < size - file.size) throw new Error('the disk is full');
      await file.handle.datasync();
    } catch (error) {
      // Nothing may follow half an entry.
      await file.handle.truncate(file.size).catch(() => (this.#broken = errorFrom(error)));
      throw error;
    }
    file.size = size;
    for (const entry of entries) this.entries.push(entry);
    this.end += entries.length;
    return entries;
  }

  async #begin(): Promise<{ handle: FileHandle; first: number; size: number }> {
    const last = this.#file;
    this.#file = undefined;
    await last?.handle.close();
    const handle = await open(this.#files.path(this.end), 'a', 0o600);
    const { folder } = this.#files;
    await Promise.all([folder, dirname(folder), dirname(dirname(folder))].map(syncFolder));
    return (this.#file = { handle, first: this.end, size: 0 });
  }

  #scan(file: number, isLast: boolean): void {
    const bytes = readFileSync(this.#files.path(file));
    if (this.entries.length > 0 && file !== this.end) throw this.#files.refusal(`has lost entry ${this.end}`);
    this.end = file;
    for (let start = 0; start < bytes.length;) {
      const frame = frameAt<Heading<Label>>(bytes, start);
      const end = 'table' in frame ? frame.end + frame.table.length : frame.flaw === 'cut short' ? Infinity : NaN;
      // A crash cut it short, so it was never acknowledged.
      if (isLast && end > bytes.length) return truncateSync(this.#files.path(file), start);
      if ('flaw' in frame || checksumOf([bytes.subarray(frame.end, end)]) !== frame.table.checksum)
        throw this.#files.refusal(`is damaged in entry ${this.end}`);
      this.entries.push({ ...frame.table, number: this.end++, file, offset: frame.end });
      start = end;
    }
  }
}
