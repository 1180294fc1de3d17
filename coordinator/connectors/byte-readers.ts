/** Files and streams, read straight into the buffers that go to the workers. */
import { Readable } from 'node:stream';
import { ManyworldsError, UsageError, errorFrom } from '../../protocol/errors.ts';
import { Paused, type SourceContext } from '../contract/delivery.ts';
import { Gate } from '../waiting/gate.ts';
import { drain } from './pieces.ts';
import { SharedFile } from './shared-file.ts';

const TOP_BYTES = 1 << 18;

export type Text = AsyncIterable<Uint8Array | string>;

export interface ByteReader {
  /** Set for one piece of a longer stream, which is all in memory. */
  readonly size?: number;
  /** Set for a plain file, which can be read in any order. */
  readonly file?: SharedFile;
  /** Waits for some bytes, and gives as many as come promptly and fit. 0 is the end. */
  read(into: Uint8Array): Promise<number>;
  close(): Promise<void>;
}

/** If the workers may read the rest for themselves, the first read is only of the top of the file. */
export async function fileReader(path: string, context: Pick<SourceContext, 'dealsRanges' | 'stopReading'>) {
  let limit = context.dealsRanges ? TOP_BYTES : Infinity;
  const file = await SharedFile.open(path, context.stopReading);
  const read = async (into: Uint8Array): Promise<number> => {
    const length = Math.min(into.length, limit);
    limit = Infinity;
    return (await file.handle.read(into, 0, length, null)).bytesRead;
  };
  return { file, read, close: async () => file.close() } satisfies ByteReader;
}

export function unreadable(path: string, error: unknown): Error {
  const { code, message } = errorFrom(error) as NodeJS.ErrnoException;
  const why = { ENOENT: 'there is no such file', EISDIR: 'it is a folder', EACCES: 'permission is denied' }[code ?? ''];
  return why ? new UsageError(`Cannot read ${path}: ${why}.`) : new ManyworldsError(`Cannot read ${path}: ${message}.`);
}

export const isStandardInput = (source: object): boolean => (source as { fd?: unknown }).fd === 0;

/** A fast stream's small chunks are joined for this long, so that they do not each become a batch. */
const LINGER_MS = 2;
const READ_AHEAD_BYTES = 4 << 20;

/** Unless it `isLive`, a read waits until it is full, so that the same bytes always make the same batches. */
export function streamReader(source: Text, over: AbortSignal, isLive: boolean): ByteReader {
  const gate = new Gate();
  const chunks: Uint8Array[] = [];
  let size = 0;
  let end: { readonly error?: unknown } | undefined;
  const close = async (): Promise<void> => {
    over.removeEventListener('abort', stop);
    gate.fail(errorFrom(over.reason));
    if (!end && source instanceof Readable) source.destroy();
  };
  const add = (chunk: Uint8Array | string): void => {
    // A copy, as a source may use its buffer again. Standard input never does.
    const bytes = isStandardInput(source) && typeof chunk !== 'string' ? chunk : Buffer.from(chunk);
    if (bytes.length > 0) size += chunks[chunks.push(bytes) - 1].length;
    gate.check();
  };
  const stop = (): void => {
    if (!(over.reason instanceof Paused && isLive)) return void close();
    if (source instanceof Readable) for (let chunk; !end && (chunk = source.read() as Buffer | null);) add(chunk);
    end ??= { error: over.reason };
    if (source instanceof Readable) source.destroy();
    return gate.check();
  };
  over.addEventListener('abort', stop);
  if (over.aborted) stop();

  const pump = async (): Promise<void> => {
    try {
      for await (const chunk of source) {
        if (end) break;
        add(chunk);
        await gate.until(() => size < READ_AHEAD_BYTES);
      }
      end ??= {};
    } catch (error) {
      end ??= { error };
    }
    gate.check();
  };
  void pump();

  const read = async (into: Uint8Array): Promise<number> => {
    await gate.until(() => size > 0 || end !== undefined);
    if (size === 0 && end && 'error' in end) throw errorFrom(end.error);
    let hasLingered = false;
    const timer = setTimeout(() => {
      hasLingered = isLive;
      gate.check();
    }, LINGER_MS);
    const room = into.subarray(0, READ_AHEAD_BYTES);
    await gate.until(() => hasLingered || size >= room.length || end !== undefined);
    clearTimeout(timer);
    const filled = drain(chunks, room);
    size -= filled;
    gate.check();
    return filled;
  };
  return { read, close };
}
