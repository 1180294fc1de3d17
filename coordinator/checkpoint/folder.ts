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

export function makeStateFolder(path: string): void {
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new UsageError(`Cannot keep state in ${path}: ${errorFrom(error).message}`);
  }
}

/** `--state DIR`. */
export async function openFolder(path: string): Promise<Storage> {
  makeStateFolder(path);
  const unlock = await lockFolder(path);
  const isOurs = (name: string): boolean => MAGIC.startsWith(bytesOf(join(path, name), 0, MAGIC.length).toString());
  let log: FileLog | undefined;
  const closeLog = async (): Promise<void> => log?.seal().finally(() => log?.close());
  return {
    name: path,
    get log() {
      return (log ??= new FileLog(path));
    },
    async list() {
      const names = readdirSync(path).filter((name) => !(name === PENDING && isOurs(name)) && name !== 'lost+found');
      if (names.length === 0 || (names.includes(IDENTITY) && isOurs(IDENTITY))) return names;
      throw new UsageError(`${path} has other files in it. Give --state a new or an empty folder.`);
    },
    read: async (name) => readFileSync(join(path, name)),
    write: (name, pieces) => writeWhole(path, name, pieces),
    remove: async (name) => rmSync(join(path, name)),
    close: () => closeLog().finally(unlock),
  };
}

async function writeWhole(path: string, name: string, pieces: readonly Uint8Array[]): Promise<void> {
  const pending = join(path, PENDING);
  const file = await open(pending, 'w', 0o600);
  try {
    for (const bytes of pieces) await file.writeFile(bytes);
    await file.sync();
  } finally {
    await file.close();
  }
  await rename(pending, join(path, name));
  await syncFolder(path);
}

/** Makes the names in it durable. */
export async function syncFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const folder = await open(path);
  await folder.sync().finally(() => folder.close());
}
