/** Tells apart the things that a query can consume. */
import { constants, createReadStream, open } from 'node:fs';
import { stat } from 'node:fs/promises';
import { Readable, pipeline } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { UsageError, quoted } from '../../protocol/errors.ts';
import type { Deliver } from '../checkpoint/replay.ts';
import type { Delivery, SourceContext } from '../contract/delivery.ts';
import { fileReader, isStandardInput, streamReader, transcoded, unreadable, type Text } from './byte-readers.ts';
import { deliverBytes } from './bytes.ts';
import { MemorySource, isColumns, type Data } from './memory.ts';
import { entriesOf } from './named-files.ts';

type Path = string | URL;

/** One or more files; rows or columns; the bytes or the stream of any format; or an iterable of rows or of columns. */
export type Source = Path | readonly Path[] | Data | Text | Iterable<Data> | AsyncIterable<Data>;

export type Opened =
  /** `canRepeat` means that all of it is there already, so it can be read again, and its rows may be in any order. */
  | { readonly deliver: Deliver; readonly canRepeat: boolean }
  | { readonly pieces: AsyncIterable<Data> | Iterable<Data> };

const isPath = (source: unknown): source is Path => typeof source === 'string' || source instanceof URL;

export async function openSource(source: Source, context: SourceContext): Promise<Opened> {
  if (context.statement.sparql)
    return (await import('./rdf.ts')).openStreams(source, context.statement.sparql, context);
  const list: unknown[] = Array.isArray(source) ? source : [source];
  if (list.length > 0 && list.every(isPath)) return openFiles(list, context);
  if (source instanceof Uint8Array)
    return { deliver: () => deliverStream(Readable.from([source]), 'input', context, false), canRepeat: true };
  if (typeof source !== 'object' || source === null || ArrayBuffer.isView(source)) throw notASource(source);
  if (source instanceof Readable && !source.readableObjectMode) return openStream(source, context);
  const isWhole = Array.isArray(source)
    ? !Array.isArray(source[0]) && !isColumns(Object(source[0]) as object)
    : isColumns(source);
  if (isWhole) return { deliver: () => new MemorySource(context).deliver(source, true), canRepeat: true };
  const iterator = Symbol.asyncIterator in source ? Symbol.asyncIterator : Symbol.iterator;
  if (!(iterator in source)) throw notASource(source);

  // Only its first item shows whether an iterable holds text or rows.
  const items = (source as Record<symbol, () => Iterator<unknown> | AsyncIterator<unknown>>)[iterator]();
  const peeked = [await items.next()];
  const isText = typeof peeked[0].value === 'string' || peeked[0].value instanceof Uint8Array;
  const rest = { next: () => peeked.pop() ?? items.next(), return: () => items.return?.() ?? { done: true } };
  const all: unknown = { [iterator]: () => rest };
  return isText ? openStream(all as Text, context) : { pieces: all as AsyncIterable<Data> };
}

/** The sources that a query reads besides its input: the files that the option `stream` gives those names. */
export async function openOthers(context: SourceContext): Promise<Deliver[]> {
  const open = async (name: string): Promise<Deliver> => {
    const paths = entriesOf(context.options.stream, 'stream')
      .filter(([own]) => own === name)
      .flatMap(([, path]) => path);
    const opened = paths.length > 0 ? await openSource(paths, context) : undefined;
    if (opened && 'deliver' in opened && opened.canRepeat) return opened.deliver;
    throw new UsageError(`The query reads ${name}. Name a plain file for it, with --stream ${name}=FILE.`);
  };
  return Promise.all(context.statement.others.map(open));
}

function notASource(source: unknown): Error {
  return new UsageError(
    `Cannot consume ${quoted(source)}. Give a path, a stream, an array of rows, columns, or an iterable of those.`,
  );
}

function deliverStream(text: Text, name: string, context: SourceContext, isLive = true): AsyncGenerator<Delivery> {
  const { encoding } = context.options;
  const utf8 = encoding ? Readable.from(transcoded(text, encoding)) : text;
  return deliverBytes(streamReader(utf8, context.stopReading, isLive), name, context);
}

function openStream(text: Text, context: SourceContext): Opened {
  const name = isStandardInput(text) ? 'stdin' : 'input';
  return { deliver: () => deliverStream(text, name, context), canRepeat: false };
}

const isGzip = (path: string): boolean => /\.gz$/i.test(path);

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

async function openFiles(paths: readonly Path[], context: SourceContext): Promise<Opened> {
  const files = await Promise.all(
    paths.map(async (given) => {
      const path = given instanceof URL ? fileURLToPath(given) : given;
      const status = await stat(path).catch((error: unknown) => Promise.reject(unreadable(path, error)));
      if (status.isDirectory()) throw unreadable(path, Object.assign(new Error(), { code: 'EISDIR' }));
      return { path, isRegular: status.isFile(), isFifo: status.isFIFO() };
    }),
  );
  async function* deliver(): AsyncGenerator<Delivery> {
    for (const { path, isRegular, isFifo } of files) {
      try {
        if (isRegular && !isGzip(path) && !context.options.encoding)
          yield* deliverBytes(await fileReader(path, context), path, context);
        else yield* deliverStream(await streamOf(path, isFifo), path, context, !isRegular);
      } catch (error) {
        throw error instanceof Error && 'code' in error ? unreadable(path, error) : error;
      }
    }
  }
  return { deliver, canRepeat: files.every(({ isRegular }) => isRegular) };
}
