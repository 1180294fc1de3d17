import { open, type FileHandle } from 'node:fs/promises';
import type { Input } from '../../protocol/columns/records.ts';
import type { OpenFile } from '../../workers/actor.ts';
import { Parcel } from '../../workers/parcel.ts';

/** An open file that this process's workers may read too. It stays open until they have, whatever becomes of its name. */
export class SharedFile {
  readonly handle: FileHandle;
  readonly description: OpenFile;
  /** How many of the batches that were dealt have yet to be read. */
  #unread = 0;
  #isDone = false;
  readonly #over: AbortSignal;

  private constructor(handle: FileHandle, description: OpenFile, over: AbortSignal) {
    [this.handle, this.description, this.#over] = [handle, description, over];
    over.addEventListener('abort', this.#closeIfFree);
  }

  /** Once the query is `over`, no batch is waited for. */
  static async open(path: string, over: AbortSignal): Promise<SharedFile> {
    const handle = await open(path);
    const { ino: inode, size } = await handle.stat();
    return new SharedFile(handle, { path, descriptor: handle.fd, inode, size }, over);
  }

  async read(start: number, length: number): Promise<Uint8Array<ArrayBuffer>> {
    return (await this.handle.read(new Uint8Array(length), 0, length, start)).buffer;
  }

  /** For an input that says where in this file its bytes lie. */
  deal(input: Input): Parcel<Input> {
    this.#unread++;
    return Parcel.inPlace(input, [], () => {
      this.#unread--;
      this.#closeIfFree();
    });
  }

  close(): void {
    this.#isDone = true;
    this.#closeIfFree();
  }

  readonly #closeIfFree = (): void => {
    if (!this.#isDone || (this.#unread > 0 && !this.#over.aborted)) return;
    this.#over.removeEventListener('abort', this.#closeIfFree);
    this.handle.close().catch(() => {});
  };
}
