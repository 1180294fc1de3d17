import { mkdirSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { open, rename } from 'node:fs/promises';
import { join } from 'node:path';
import type { Table } from '../../protocol/columns.ts';
import { DataError, ManyworldsError, UsageError, errorFrom } from '../../protocol/errors.ts';
import type { SavedCheckpoint } from './checkpoint.ts';
import { FileShelf } from './file-shelf.ts';
import { MAGIC, frameAt, frameFrom } from './frames.ts';
import { bytesOf, type LateFile } from './late-file.ts';
import { lockFolder } from './lock.ts';

/** What a folder's state is the state of. Each part is named as a message would name it, and is compared as text. */
export type Identity = Readonly<Record<string, string>>;

const IDENTITY = 'identity';

/** `--state DIR`: what the state is of, the last two checkpoints, and a live stream's journal since the older one. */
export class StateFolder {
  readonly path: string;
  /** The checkpoint that this run starts from. */
  resumed: SavedCheckpoint | undefined;
  /** Whether an earlier run has used the folder. */
  isUsed = false;
  #shelf: FileShelf | undefined;
  readonly #unlock: () => void;
  readonly #late: LateFile | undefined;
  #number = 0;
  #saving: Promise<void> = Promise.resolve();
  #closing: Promise<void> | undefined;
  /** The oldest event that the latest checkpoint on disk needs. */
  #needed = 0;

  private constructor(path: string, late: LateFile | undefined, unlock: () => void) {
    this.path = path;
    this.#late = late;
    this.#unlock = unlock;
  }

  static async open(path: string, late: LateFile | undefined): Promise<StateFolder> {
    try {
      mkdirSync(path, { recursive: true, mode: 0o700 });
    } catch (error) {
      throw new UsageError(`Cannot keep state in ${path}: ${errorFrom(error).message}`);
    }
    return new StateFolder(path, late, await lockFolder(path));
  }

  get shelf(): FileShelf {
    return (this.#shelf ??= new FileShelf(this.path));
  }

  get isClosed(): boolean {
    return this.#closing !== undefined;
  }

  get lateBytes(): number {
    return this.#late?.size ?? 0;
  }

  /** Claims a new folder, or checks a used one and finds the checkpoint to resume from. */
  async resume(identity: Identity, isLive: boolean, notify: (notice: string) => void): Promise<void> {
    const isOurs = (name: string): boolean =>
      MAGIC.startsWith(bytesOf(join(this.path, name), 0, MAGIC.length).toString());
    const names = readdirSync(this.path).filter(
      (name) => !(name === 'pending' && isOurs(name)) && name !== 'lost+found',
    );
    // A run that failed before it saved anything has left nothing to be true to.
    this.isUsed = names.some((name) => name !== IDENTITY || !isOurs(name));
    if (!this.isUsed) return this.#write(IDENTITY, { identity, lateBytes: this.lateBytes });
    if (!names.includes(IDENTITY) || !isOurs(IDENTITY))
      throw new UsageError(`${this.path} has other files in it. Give --state a new or an empty folder.`);
    const claim = this.#read<{ identity: Identity; lateBytes: number }>(IDENTITY);
    if (!claim) throw this.#refusal(`its file ${IDENTITY} is damaged`);
    const changed = Object.keys({ ...identity, ...claim.identity }).find(
      (part) => identity[part] !== claim.identity[part],
    );
    if (changed) {
      const was = claim.identity[changed] ?? 'not given';
      throw new UsageError(
        `${this.path} holds the state of a run with another ${changed}. Go back to that, or use a new folder. It was: ${was}`,
      );
    }

    const numbers = names.flatMap((name) => /^checkpoint-(\d+)$/.exec(name)?.[1] ?? []).map(Number);
    this.#number = Math.max(0, ...numbers);
    for (const number of numbers.toSorted((a, b) => b - a)) {
      if ((this.resumed = this.#read<SavedCheckpoint>(`checkpoint-${number}`))) break;
      notify(`${join(this.path, `checkpoint-${number}`)} is damaged, so the run goes back to an earlier point.`);
    }
    const { replayFrom = 0, position = 0 } = this.resumed?.run ?? {};
    this.#needed = replayFrom;
    if (isLive && (this.shelf.start > replayFrom || this.shelf.end < position))
      throw this.#refusal('no whole checkpoint has the journal that it needs');
    const { lateBytes } = this.resumed ?? claim;
    this.#late?.resumeAt(lateBytes);
    return undefined;
  }

  /** Saves are made one after another. */
  save(checkpoint: SavedCheckpoint): Promise<void> {
    const saved = this.#saving.then(() => (this.#closing ? undefined : this.#save(checkpoint)));
    this.#saving = saved.catch(() => {});
    return saved;
  }

  async #save(checkpoint: SavedCheckpoint): Promise<void> {
    this.#shelf?.sync();
    await this.#write(`checkpoint-${++this.#number}`, checkpoint);
    for (const name of readdirSync(this.path)) {
      if (Number(/^checkpoint-(\d+)$/.exec(name)?.[1]) < this.#number - 1) rmSync(join(this.path, name));
    }
    this.#shelf?.trim(this.#needed);
    this.#needed = checkpoint.run?.replayFrom ?? 0;
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#saving
      .then(() => this.#shelf?.close())
      .catch(() => {})
      .finally(this.#unlock));
  }

  /** Says where a failure of the file system happened, and that the folder is still good. */
  explain(error: Error): Error {
    if (!('syscall' in error)) return error;
    return new ManyworldsError(
      `Cannot save the state in ${this.path}: ${error.message}. Once that is put right, the same command resumes.`,
    );
  }

  #refusal(problem: string): Error {
    return new DataError(
      `Cannot resume from ${this.path}: ${problem}. Restore the folder from a backup, or start afresh in another.`,
    );
  }

  #read<T extends Table>(name: string): T | undefined {
    const frame = frameAt<T>(readFileSync(join(this.path, name)), 0);
    return 'table' in frame ? frame.table : undefined;
  }

  /** The file is there whole or not at all, even if the power fails. */
  async #write(name: string, table: Table): Promise<void> {
    const pending = join(this.path, 'pending');
    const file = await open(pending, 'w', 0o600);
    try {
      for (const bytes of frameFrom(table)) await file.writeFile(bytes);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(pending, join(this.path, name));
    if (process.platform === 'win32') return;
    const folder = await open(this.path);
    await folder.sync().finally(() => folder.close());
  }
}
