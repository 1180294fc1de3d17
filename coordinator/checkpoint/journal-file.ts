import { closeSync, fsync, fsyncSync, openSync, writeFile, writeFileSync } from 'node:fs';
import { promisify } from 'node:util';

const FLUSH_BYTES = 2 << 20;
/** Less than this is written at once, which is quicker than asking another thread. */
const SMALL_BYTES = 64 << 10;

/**
 * A file that is added to, one call at a time, while its thread goes on reading the input. Its bytes go to the disk in the
 * background as they pile up, so that a sync has few to wait for.
 */
export class JournalFile {
  /** Of its own bytes, and of those that they stand for. */
  weight = 0;
  readonly #file: number;
  #flushed = 0;
  #flushing: Promise<unknown> | undefined;
  /** The system reports a failure to write only once, perhaps to a flush. */
  #failure: Error | undefined;

  constructor(path: string) {
    this.#file = openSync(path, 'a', 0o600);
  }

  async add(pieces: readonly Uint8Array[], standsFor: number): Promise<void> {
    if (this.#failure) throw this.#failure;
    for (const bytes of pieces) {
      if (bytes.length < SMALL_BYTES) writeFileSync(this.#file, bytes);
      else await promisify(writeFile)(this.#file, bytes);
    }
    this.weight += pieces.reduce((sum, { length }) => sum + length, standsFor);
    if (this.weight >= this.#flushed + FLUSH_BYTES) this.#flushing ??= this.#flush();
  }

  sync(): void {
    fsyncSync(this.#file);
    if (this.#failure) throw this.#failure;
  }

  /** Makes sure of all that has been added. */
  async seal(): Promise<void> {
    await this.#flushing;
    await this.#flush();
    if (this.#failure) throw this.#failure;
  }

  /** To be called once it is sealed. */
  close(): void {
    closeSync(this.#file);
  }

  async #flush(): Promise<void> {
    this.#flushed = this.weight;
    await promisify(fsync)(this.#file).catch((error: Error) => (this.#failure ??= error));
    this.#flushing = undefined;
  }
}
