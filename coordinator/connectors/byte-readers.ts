/** Files and streams, read straight into the buffers that go to the workers. */
import type { SourceContext } from '../contract/delivery.ts';
import { SharedFile } from './shared-file.ts';
import { Readable } from 'node:stream';
import { ManyworldsError, UsageError, errorFrom } from '../../protocol/errors.ts';
import { Paused } from '../contract/delivery.ts';
import { Gate } from '../waiting/gate.ts';

const TOP_BYTES = 1 << 18;

export interface ByteReader {
  /** Set for one piece of a longer stream, which is all in memory. */
  readonly size?: number;
  readonly file?: SharedFile;
  /** Waits for some bytes, and gives as many as come promptly and fit. 0 is the end. */
  read(into: Uint8Array): Promise<number>;
  close(): Promise<void>;
}

/** If the workers may read the rest for themselves, the first read is only of the top of the file. */
export async function fileReader(
  path: string,
  { dealsRanges, stopReading }: Pick<SourceContext, 'dealsRanges' | 'stopReading'>,
): Promise<ByteReader> {
  const limits = dealsRanges ? [TOP_BYTES] : [];
  const file = await SharedFile.open(path, stopReading);
  return {
    file,
    read: async (into) =>
      (await file.handle.read(into, 0, Math.min(into.length, limits.pop() ?? Infinity), null)).bytesRead,
    close: async () => file.close(),
  };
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
export function streamReader(source: AsyncIterable<Uint8Array | string>, over: AbortSignal, isLive = true): ByteReader {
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
    for await (const chunk of source) {
      if (end) return;
      add(chunk);
      await gate.until(() => size < READ_AHEAD_BYTES);
    }
  };
  pump()
    .then(
      () => (end ??= {}),
      (error: unknown) => (end ??= { error }),
    )
    .finally(() => gate.check())
    .catch(() => {});

  const read = async (into: Uint8Array): Promise<number> => {
    await gate.until(() => size > 0 || end !== undefined);
    if (size === 0 && end && 'error' in end) throw errorFrom(end.error);
    let hasLingered = false;
    const timer = setTimeout(() => {
      hasLingered = isLive;
      gate.check();
    }, LINGER_MS);
    await gate.until(() => hasLingered || size >= Math.min(into.length, READ_AHEAD_BYTES) || end !== undefined);
    clearTimeout(timer);
    const most = Math.min(into.length, READ_AHEAD_BYTES);
    let filled = 0;
    let used = 0;
    for (; used < chunks.length && filled < most; used++) {
      const part = chunks[used].subarray(0, most - filled);
      into.set(part, filled);
      filled += part.length;
      if (part.length < chunks[used].length) chunks[used] = chunks[used--].subarray(part.length);
    }
    chunks.splice(0, used);
    size -= filled;
    gate.check();
    return filled;
  };
  return { read, close };
}

/** Text in any encoding, as UTF-8. */
export async function* transcoded(
  source: AsyncIterable<Uint8Array | string>,
  encoding: string,
): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of source) yield typeof chunk === 'string' ? chunk : decoder.decode(chunk, { stream: true });
  yield decoder.decode();
}
