/** Shared buffers that batches of a file are read into, again and again. Fresh ones would pile up for the collector. */
import { availableParallelism } from 'node:os';

export const BATCH_BYTES = 4 << 20;

/** More than are ever on their way at once. The collector does not weigh shared memory, so it must have a limit. */
const MOST_BUFFERS = 4 * availableParallelism() + 4;

let existing = 0;
const collected = new FinalizationRegistry(() => existing--);
const idle: WeakRef<Buffer>[] = [];

/** Undefined if too many have not been given back. */
export function borrowBuffer(): Buffer | undefined {
  while (idle.length > 0) {
    const buffer = idle.pop()?.deref();
    if (buffer) return buffer;
  }
  if (existing === MOST_BUFFERS) return undefined;
  existing++;
  const memory = new SharedArrayBuffer(BATCH_BYTES);
  collected.register(memory, undefined);
  return Buffer.from(memory);
}

export function returnBuffer(buffer: Buffer): void {
  idle.push(new WeakRef(buffer));
}
