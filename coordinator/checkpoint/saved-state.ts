import { randomBytes } from 'node:crypto';
import { crc32 } from 'node:zlib';
import type { Table } from '../../protocol/columns/columns.ts';
import { ManyworldsError, UsageError } from '../../protocol/errors.ts';
import { Turns } from '../waiting/turns.ts';
import { fromVersion1, type SavedCheckpoint } from './checkpoint.ts';
import { damage, frameAt, frameFrom, numbersOf } from './frames.ts';
import type { EventLog } from './journal.ts';
import type { LateFile } from './late-file.ts';

/** What a state is the state of. Each part is named as a message would name it, and is compared as text. */
export type Identity = Readonly<Record<string, string>>;

export const IDENTITY = 'identity';

type Claim = { readonly identity: Identity; readonly lateBytes: number; readonly id?: string };

/** Named pieces of bytes and a journal, for one process at a time: a folder, or a place on a broker. */
export interface Storage {
  /** As the user gave it. */
  readonly name: string;
  readonly log: EventLog & { sync(): void };
  /** Throws if another process has taken it over, where that can happen. */
  confirm?(): Promise<void>;
  /** All that is there, the journal included. */
  list(): Promise<string[]>;
  read(name: string): Promise<Buffer>;
  /** It is then there whole or not at all, even if the power fails. */
  write(name: string, pieces: readonly Uint8Array[]): Promise<void>;
  /** Absent where each checkpoint takes the place of the one before last. */
  remove?(name: string): Promise<void>;
  close(): Promise<void>;
}

/** `--state`: what the state is of, the last two checkpoints, and a live stream's journal since the older one. */
export class SavedState {
  /** The checkpoint that this run starts from. */
  resumed: SavedCheckpoint | undefined;
  /** Whether an earlier run has saved anything. */
  isUsed = false;
  /** Tells this state from any other. */
  id = randomBytes(8).toString('hex');
  /** Tells its run, with all its restarts, from those of other queries that saved nothing here. */
  run = '';
  /** Whether this process has saved the run's last checkpoint. */
  isFinished = false;
  /** Whether this is a restart, though perhaps of a run that saved nothing. */
  isRestart = false;
  /** Whether the run was begun in format version 1. */
  isFromVersion1 = false;
  readonly storage: Storage;
  readonly #late: LateFile | undefined;
  #isLive = false;
  /** Of the checkpoints that are there, newest first. */
  #numbers: number[] = [];
  readonly #saves = new Turns();
  #closing: Promise<void> | undefined;
  /** The oldest event that the latest saved checkpoint needs. */
  #needed = 0;

  constructor(storage: Storage, late: LateFile | undefined) {
    this.storage = storage;
    this.#late = late;
  }

  get isClosed(): boolean {
    return this.#closing !== undefined;
  }

  get lateBytes(): number {
    return this.#late?.size ?? 0;
  }

  /** Claims a new state, or checks a used one and finds the checkpoint to resume from. */
  async resume(identity: Identity, isLive: boolean, notify: (notice: string) => void): Promise<void> {
    const names = await this.storage.list();
    const first = names.includes(IDENTITY) ? await this.#read<Claim>(IDENTITY) : undefined;
    const claim = first?.table;
    const earlier = claim?.identity ?? {};
    const changed = Object.keys({ ...identity, ...earlier }).find((part) => identity[part] !== earlier[part]);
    this.#isLive = isLive;
    this.isRestart = !changed;
    this.id = claim?.id ?? this.id;
    this.run = `${this.id}-${crc32(JSON.stringify(identity)).toString(16)}`;
    // A run that failed before it saved anything has left nothing to be true to.
    this.isUsed = names.some((name) => name !== IDENTITY);
    const fresh: Claim = { identity, lateBytes: this.lateBytes, id: this.id };
    if (!this.isUsed) return this.storage.write(IDENTITY, frameFrom(fresh));
    if (!first || !claim) throw this.#refusal(`its file ${IDENTITY} is damaged`);
    if (changed)
      throw new UsageError(
        `${this.storage.name} holds the state of a run with another ${changed}. Go back to that, or start afresh with a new --state. It was: ${earlier[changed] ?? 'not given'}`,
      );

    this.#numbers = numbersOf('checkpoint', names).toReversed();
    for (const number of this.#numbers) {
      const { table, version } = (await this.#read<SavedCheckpoint>(`checkpoint-${number}`)) ?? {};
      this.resumed = table && version === 1 ? fromVersion1(table) : table;
      if (this.resumed) break;
      notify(`${this.storage.name}/checkpoint-${number} is damaged, so the run goes back to an earlier point.`);
    }
    this.isFromVersion1 = first.version === 1;
    // Files that have given no answer yet start again, so that all their answers are this release's.
    if (this.isFromVersion1 && !isLive && !this.resumed?.isFinished && !this.resumed?.answers) {
      notify(
        `${this.storage.name} is from an earlier release, which read some rows differently. The files are read again from their start.`,
      );
      [this.resumed, this.isFromVersion1] = [undefined, false];
      await this.#keepNewest(0);
      await this.storage.write(IDENTITY, frameFrom(claim));
    }
    const { replayFrom = 0, position = 0 } = this.resumed?.attempt ?? {};
    this.#needed = replayFrom;
    if (isLive && (this.storage.log.start > replayFrom || this.storage.log.end < position))
      throw this.#refusal('no whole checkpoint has the journal that it needs');
    this.#late?.resumeAt((this.resumed ?? claim).lateBytes);
  }

  save(checkpoint: SavedCheckpoint): Promise<void> {
    return this.#saves.take(async () => (this.isClosed ? undefined : this.#save(checkpoint)));
  }

  async #save(checkpoint: SavedCheckpoint): Promise<void> {
    const log = this.#isLive ? this.storage.log : undefined;
    const number = (this.#numbers[0] ?? 0) + 1;
    log?.sync();
    await this.storage.write(`checkpoint-${number}`, frameFrom(checkpoint));
    this.#numbers.unshift(number);
    this.isFinished = checkpoint.isFinished;
    await this.#keepNewest(2);
    log?.trim(this.#needed);
    this.#needed = checkpoint.attempt?.replayFrom ?? 0;
  }

  async #keepNewest(count: number): Promise<void> {
    for (const old of this.#numbers.splice(count)) await this.storage.remove?.(`checkpoint-${old}`);
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#saves.take(() => this.storage.close()).catch(() => {}));
  }

  /** Says where a failure of the file system happened, and that the folder is still good. */
  explain(error: Error): Error {
    if (!('syscall' in error)) return error;
    return new ManyworldsError(
      `Cannot save the state in ${this.storage.name}: ${error.message}. Once that is put right, the same command resumes.`,
    );
  }

  #refusal(problem: string): Error {
    return damage(`Cannot resume from ${this.storage.name}: ${problem}`);
  }

  async #read<T extends Table>(name: string): Promise<{ table: T; version: number } | undefined> {
    const frame = frameAt<T>(await this.storage.read(name), 0);
    return 'table' in frame ? frame : undefined;
  }
}
