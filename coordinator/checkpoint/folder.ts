import { mkdirSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { open, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { UsageError, errorFrom } from '../../protocol/errors.ts';
import { FileLog } from './file-log.ts';
import { MAGIC } from './frames.ts';
import { bytesOf } from './late-file.ts';
import { lockFolder } from './lock.ts';
import { IDENTITY, type Storage } from './saved-state.ts';

const PENDING = 'pending';

/** `--state DIR`. */
export class Folder implements Storage {
  readonly name: string;
  readonly #unlock: () => void;
  #log: FileLog | undefined;

  private constructor(path: string, unlock: () => void) {
    this.name = path;
    this.#unlock = unlock;
  }

  static async open(path: string): Promise<Folder> {
    try {
      mkdirSync(path, { recursive: true, mode: 0o700 });
    } catch (error) {
      throw new UsageError(`Cannot keep state in ${path}: ${errorFrom(error).message}`);
    }
    return new Folder(path, await lockFolder(path));
  }

  get log(): FileLog {
    return (this.#log ??= new FileLog(this.name));
  }

  async list(): Promise<string[]> {
    const isOurs = (name: string): boolean =>
      MAGIC.startsWith(bytesOf(join(this.name, name), 0, MAGIC.length).toString());
    const names = readdirSync(this.name).filter((name) => !(name === PENDING && isOurs(name)) && name !== 'lost+found');
    if (names.length === 0 || (names.includes(IDENTITY) && isOurs(IDENTITY))) return names;
    throw new UsageError(`${this.name} has other files in it. Give --state a new or an empty folder.`);
  }

  async read(name: string): Promise<Buffer> {
    return readFileSync(join(this.name, name));
  }

  async write(name: string, pieces: readonly Uint8Array[]): Promise<void> {
    const pending = join(this.name, PENDING);
    const file = await open(pending, 'w', 0o600);
    try {
      for (const bytes of pieces) await file.writeFile(bytes);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(pending, join(this.name, name));
    if (process.platform === 'win32') return;
    const folder = await open(this.name);
    await folder.sync().finally(() => folder.close());
  }

  async remove(name: string): Promise<void> {
    rmSync(join(this.name, name));
  }

  async close(): Promise<void> {
    try {
      await this.#log?.seal().finally(() => this.#log?.close());
    } finally {
      this.#unlock();
    }
  }
}
