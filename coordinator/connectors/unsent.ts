import type { Input } from '../../protocol/columns/records.ts';
import { Parcel } from '../../workers/parcel.ts';
import { BATCH_BYTES, borrowBuffer, returnBuffer } from './buffer-pool.ts';
import type { ByteReader } from './byte-readers.ts';
import type { SharedFile } from './shared-file.ts';

/** Smaller, so that the workers share one piece. */
const PIECE_BATCH_BYTES = 1 << 20;

export type RestOfFile = { readonly file: SharedFile; readonly start: number };

/** The bytes that have been read but not yet sent. The sizes of its buffers decide the batches, and so may not change. */
export class Unsent {
  isAll = false;
  #buffer: Buffer;
  #start = 0;
  #end = 0;
  #read = 0;
  #rewrite: ((bytes: Uint8Array) => void) | undefined;
  readonly reader: ByteReader;
  readonly #batchBytes: number;

  constructor(reader: ByteReader) {
    this.reader = reader;
    // Twice a small piece's size, or the buffer would count as crowded.
    this.#batchBytes = reader.size === undefined ? BATCH_BYTES : Math.min(PIECE_BATCH_BYTES, 2 * reader.size + 2);
    this.#buffer = Buffer.allocUnsafeSlow(this.#batchBytes);
  }

  get isPiece(): boolean {
    return this.reader.size !== undefined;
  }

  get bytes(): Buffer {
    return this.#buffer.subarray(this.#start, this.#end);
  }

  /** Where these bytes start, if they are a file's as it stands. */
  get rest(): RestOfFile | undefined {
    const { file } = this.reader;
    return file && !this.#rewrite && !this.isAll ? { file, start: this.#read - this.bytes.length } : undefined;
  }

  /** Has these bytes, and all later ones, changed in place as they are read. */
  rewriteWith(rewrite: (bytes: Uint8Array) => void): void {
    this.#rewrite = rewrite;
    rewrite(this.bytes);
  }

  async readMore(): Promise<void> {
    const isCrowded = 2 * (this.#end - this.#start) > this.#buffer.length;
    const larger = Math.max(2 * this.#buffer.length, (this.reader.size ?? 0) + 2);
    if (isCrowded) this.#replace(Buffer.allocUnsafeSlow(larger));
    else this.#moveTo(this.#buffer);
    const room = this.#buffer.subarray(this.#end, -1);
    const count = await this.reader.read(room);
    this.#rewrite?.(room.subarray(0, count));
    this.#end += count;
    this.#read += count;
    this.isAll = count === 0;
  }

  endWith(newline: number): void {
    if (this.#end > this.#start && this.#buffer[this.#end - 1] !== newline) this.#buffer[this.#end++] = newline;
  }

  /** The first bytes, in a buffer that no one else uses: this one, if they are most of it. */
  take(count: number): Uint8Array<ArrayBuffer> {
    const { buffer } = this.#buffer;
    if (this.#isMost(count) && buffer instanceof ArrayBuffer) {
      this.#leave(count);
      return new Uint8Array(buffer, 0, count);
    }
    return new Uint8Array(this.#buffer.subarray(this.#start, (this.#start += count)));
  }

  /** The first bytes as a batch. Those of a file are only lent. */
  send(count: number, inputOf: (bytes: Uint8Array) => Input): Parcel<Input> {
    const own = this.#buffer;
    if (!this.reader.file || !this.#isMost(count)) {
      const bytes = this.take(count);
      return Parcel.inPlace(inputOf(bytes), [bytes.buffer]);
    }
    this.#leave(count, borrowBuffer);
    const input = inputOf(new Uint8Array(own.buffer, 0, count));
    return own.buffer instanceof ArrayBuffer
      ? Parcel.inPlace(input, [own.buffer])
      : Parcel.lent(input, () => returnBuffer(own));
  }

  /** Lets go of the memory, and of any bytes that are left. */
  close(): void {
    this.#start = this.#end;
    this.#replace(Buffer.alloc(0));
  }

  #isMost(count: number): boolean {
    return this.#start === 0 && 4 * count > this.#buffer.length;
  }

  /** Leaves this buffer to the first `count` bytes. */
  #leave(count: number, borrow?: () => Buffer | undefined): void {
    this.#start = count;
    const size = Math.max(this.#batchBytes, 2 * (this.#end - count));
    this.#moveTo((size === BATCH_BYTES ? borrow?.() : undefined) ?? Buffer.allocUnsafeSlow(size));
  }

  #replace(buffer: Buffer): void {
    const old = this.#buffer;
    this.#moveTo(buffer);
    if (old.buffer instanceof SharedArrayBuffer) returnBuffer(old);
  }

  #moveTo(buffer: Buffer): void {
    if (buffer === this.#buffer && this.#start === 0) return;
    [this.#start, this.#end] = [0, this.bytes.copy(buffer)];
    this.#buffer = buffer;
  }
}
