/** Opens files, buffers and streams, whatever their format. Text comes out unzipped, and as UTF-8. */
import { constants, createReadStream, open } from 'node:fs';
import { stat } from 'node:fs/promises';
import { Readable, pipeline } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { SourceContext } from '../contract/delivery.ts';
import type { Path } from '../contract/resource-options.ts';
import { fileReader, streamReader, unreadable, type ByteReader, type Text } from './byte-readers.ts';

type Context = Pick<SourceContext, 'options' | 'dealsRanges' | 'stopReading'>;
export type Items<Item = unknown> = AsyncIterable<Item> | Iterable<Item>;

export interface ByteSource {
  /** As messages name it. */
  readonly name: string;
  /** Whether all of it is there already, so that it can be read again. */
  readonly canRepeat: boolean;
  readonly open: (context: Context) => ByteReader | Promise<ByteReader>;
}

export const isIterable = (source: unknown): source is Items =>
  typeof source === 'object' && source !== null && (Symbol.asyncIterator in source || Symbol.iterator in source);

export const isGzip = (path: string): boolean => /\.gz$/i.test(path);

async function* transcoded(source: Text, encoding: string): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of source) yield typeof chunk === 'string' ? chunk : decoder.decode(chunk, { stream: true });
  yield decoder.decode();
}

function utf8Reader(text: Text, { options: { encoding }, stopReading }: Context, isLive: boolean): ByteReader {
  return streamReader(encoding ? Readable.from(transcoded(text, encoding)) : text, stopReading, isLive);
}

/** A named pipe is read as a socket, since a read of a file cannot be called off, and would keep the process alive. */
async function streamOf(path: string, isFifo: boolean): Promise<Readable> {
  if (isGzip(path)) {
    const { createGunzip } = await import('node:zlib');
    return pipeline(createReadStream(path), createGunzip({ chunkSize: 1 << 18 }), () => {});
  }
  if (!isFifo) return createReadStream(path);
  // Linux can wait for the writer in the socket too.
  const flags = process.platform === 'linux' ? constants.O_RDONLY | constants.O_NONBLOCK : 'r';
  const { Socket } = await import('node:net');
  return new Socket({ fd: await promisify(open)(path, flags), readable: true, writable: false });
}

export async function fileSource(given: Path): Promise<ByteSource> {
  const path = given instanceof URL ? fileURLToPath(given) : given;
  const status = await stat(path).catch((error: unknown) => Promise.reject(unreadable(path, error)));
  if (status.isDirectory()) throw unreadable(path, Object.assign(new Error(), { code: 'EISDIR' }));
  const openFile = async (context: Context): Promise<ByteReader> =>
    status.isFile() && !isGzip(path) && !context.options.encoding
      ? fileReader(path, context)
      : utf8Reader(await streamOf(path, status.isFIFO()), context, !status.isFile());
  return { name: path, canRepeat: status.isFile(), open: openFile };
}

/** A buffer, a stream or another iterable: as bytes if it holds those or text, and otherwise as its items. */
export async function bytesOrItems(source: Items, name: string): Promise<ByteSource | { readonly items: Items }> {
  if (source instanceof Uint8Array)
    return { name, canRepeat: true, open: (context) => utf8Reader(Readable.from([source]), context, false) };
  const live = (text: Text): ByteSource => ({
    name,
    canRepeat: false,
    open: (context) => utf8Reader(text, context, true),
  });
  if (source instanceof Readable && !source.readableObjectMode) return live(source);

  // Only its first item shows what an iterable holds.
  const iterator = Symbol.asyncIterator in source ? Symbol.asyncIterator : Symbol.iterator;
  const items = Symbol.asyncIterator in source ? source[Symbol.asyncIterator]() : source[Symbol.iterator]();
  const peeked = [await items.next()];
  const isText = typeof peeked[0].value === 'string' || peeked[0].value instanceof Uint8Array;
  const rest = { next: () => peeked.pop() ?? items.next(), return: () => items.return?.() ?? { done: true } };
  const all: unknown = { [iterator]: () => rest };
  return isText ? live(all as Text) : { items: all as Items };
}
