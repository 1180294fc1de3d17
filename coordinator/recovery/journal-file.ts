import { closeSync, fsync, fsyncSync, openSync, writeFileSync } from 'node:fs';

const FLUSH_BYTES = 2 << 20;

/** A file that is added to. Its bytes go to the disk in the background as they pile up, so that `sync` has few to wait for. */
export class JournalFile {
  /** Of its own bytes, and of those that they stand for. */
  weight = 0;
  readonly #file: number;
  #flushed = 0;
  #isFlushing = false;
  #isClosed = false;
  /** The system reports a failure to write only once, perhaps to a flush. */
  #failure: Error | null = null;

  constructor(path: string) {
    this.#file = openSync(path, 'a', 0o600);
  }

  add(pieces: readonly Uint8Array[], standsFor: number): void {
    for (const bytes of pieces) writeFileSync(this.#file, bytes);
    this.weight += pieces.reduce((sum, { length }) => sum + length, standsFor);
    if (this.#isFlushing || this.weight < this.#flushed + FLUSH_BYTES) return;
    [this.#isFlushing, this.#flushed] = [true, this.weight];
    fsync(this.#file, (error) => {
      this.#isFlushing = false;
      this.#failure ??= error;
      if (this.#isClosed) closeSync(this.#file);
    });
  }

  sync(): void {
    fsyncSync(this.#file);
    if (this.#failure) throw this.#failure;
  }

  close(): void {
    try {
      this.sync();
    } finally {
      this.#isClosed = true;
      if (!this.#isFlushing) closeSync(this.#file);
    }
  }
}
