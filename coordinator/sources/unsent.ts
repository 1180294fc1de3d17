import type { ByteReader } from './byte-readers.ts';

const BATCH_BYTES = 4 << 20;
/** Smaller, so that the workers share one piece. */
const PIECE_BATCH_BYTES = 1 << 20;

/** The bytes that have been read but not yet sent. */
export class Unsent {
  isAll = false;
  #buffer: Buffer<ArrayBuffer>;
  #start = 0;
  #end = 0;
  #rewrite: ((bytes: Uint8Array) => void) | undefined;
  readonly #reader: ByteReader;
  readonly #batchBytes: number;

  constructor(reader: ByteReader) {
    this.#reader = reader;
    // Twice a small piece's size, or the buffer would count as crowded.
    this.#batchBytes = reader.size === undefined ? BATCH_BYTES : Math.min(PIECE_BATCH_BYTES, 2 * reader.size + 2);
    this.#buffer = Buffer.allocUnsafeSlow(this.#batchBytes);
  }

  get isPiece(): boolean {
    return this.#reader.size !== undefined;
  }

  get bytes(): Buffer {
    return this.#buffer.subarray(this.#start, this.#end);
  }

  /** Has these bytes, and all later ones, changed in place as they are read. */
  rewriteWith(rewrite: (bytes: Uint8Array) => void): void {
    this.#rewrite = rewrite;
    rewrite(this.bytes);
  }

  async readMore(): Promise<void> {
    const isCrowded = 2 * (this.#end - this.#start) > this.#buffer.length;
    const larger = Math.max(2 * this.#buffer.length, (this.#reader.size ?? 0) + 2);
    this.#moveTo(isCrowded ? Buffer.allocUnsafeSlow(larger) : this.#buffer);
    const room = this.#buffer.subarray(this.#end, -1);
    const count = await this.#reader.read(room);
    this.#rewrite?.(room.subarray(0, count));
    this.#end += count;
    this.isAll = count === 0;
  }

  endWith(newline: number): void {
    if (this.#end > this.#start && this.#buffer[this.#end - 1] !== newline) this.#buffer[this.#end++] = newline;
  }

  /** The first bytes, in a buffer that no one else uses: this one, if they are most of it. */
  take(count: number): Uint8Array<ArrayBuffer> {
    const isMost = this.#start === 0 && 4 * count > this.#buffer.length;
    const taken = isMost
      ? new Uint8Array(this.#buffer.buffer, 0, count)
      : new Uint8Array(this.bytes.subarray(0, count));
    this.#start += count;
    if (isMost) this.#moveTo(Buffer.allocUnsafeSlow(Math.max(this.#batchBytes, 2 * (this.#end - count))));
    return taken;
  }

  #moveTo(buffer: Buffer<ArrayBuffer>): void {
    if (buffer === this.#buffer && this.#start === 0) return;
    [this.#start, this.#end] = [0, this.bytes.copy(buffer)];
    this.#buffer = buffer;
  }
}
