/** One RDF stream, read from whatever holds it, as units of whole elements. */
import type { BaseQuad } from '@rdfjs/types';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { Readable, pipeline } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { DataError, UsageError, ValueError, errorFrom, grouped, quoted } from '../../protocol/errors.ts';
import { PATIENCE, QuadCutter, TextCutter, type Cutter, type Unit } from '../../protocol/formats/rdf/cutting.ts';
import { Zone } from '../../protocol/time/zone.ts';
import type { SourceContext } from '../contract/delivery.ts';
import { Gate } from '../waiting/gate.ts';
import { fileReader, streamReader, transcoded, unreadable, type ByteReader } from './byte-readers.ts';

export type Content = Buffer | readonly BaseQuad[];

export interface Feed {
  /** As messages name it. */
  readonly name: string;
  readonly isText: boolean;
  /** Whether all of it is there already, so that it can be read again. */
  readonly canRepeat: boolean;
  units(): AsyncGenerator<Unit<Content>[]>;
}

const READ_BYTES = 1 << 20;
const READ_QUADS = 2 ** 13;
/** The most that may wait for the end of an element, in multiples of the patience. */
const MOST_HELD = 8;

export function isQuad(item: unknown): item is BaseQuad {
  const { subject, predicate, object, graph } = Object(item) as Partial<BaseQuad>;
  return Boolean(subject?.termType && predicate?.termType && object?.termType && graph?.termType);
}

async function* unitsOf<Piece>(pieces: AsyncIterable<Piece>, cutter: Cutter<Piece>, name: string) {
  const isText = cutter instanceof TextCutter;
  const limit = MOST_HELD * (isText ? PATIENCE.bytes : PATIENCE.quads);
  try {
    for await (const piece of pieces) {
      yield cutter.cut(piece);
      if (cutter.held <= limit) continue;
      const size = isText ? `${limit >> 20} MB` : `${grouped(limit)} quads`;
      throw new ValueError(`no element is whole within ${size}. Each graph needs a prov:generatedAtTime next to it`);
    }
  } catch (error) {
    const where = `${name}, ${isText ? 'line' : 'quad'} ${cutter.line}`;
    if (error instanceof ValueError) throw new DataError(`${where}: ${error.message}.`);
    throw error instanceof Error && 'syscall' in error ? unreadable(name, error) : error;
  }
  yield cutter.cut();
}

type Open = () => Promise<ByteReader> | ByteReader;

function textFeed(name: string, canRepeat: boolean, open: Open, context: SourceContext): Feed {
  async function* pieces(): AsyncGenerator<Buffer> {
    const reader = await open();
    const buffer = Buffer.allocUnsafeSlow(READ_BYTES);
    try {
      for (let count, isFirst = true; (count = await reader.read(buffer)) > 0; isFirst = false) {
        yield buffer.subarray(isFirst && buffer.toString('utf8', 0, 3) === '\ufeff' ? 3 : 0, count);
      }
    } finally {
      await reader.close();
    }
  }
  const units = () => unitsOf(pieces(), new TextCutter(!canRepeat, Zone.of(context.options)), name);
  return { name, isText: true, canRepeat, units };
}

function readerOf(text: AsyncIterable<Uint8Array | string>, context: SourceContext, isLive = true): ByteReader {
  const { encoding } = context.options;
  return streamReader(encoding ? Readable.from(transcoded(text, encoding)) : text, context.stopReading, isLive);
}

async function fileFeed(path: string, context: SourceContext): Promise<Feed> {
  const isRegular = (await stat(path).catch((error: unknown) => Promise.reject(unreadable(path, error)))).isFile();
  const open = async (): Promise<ByteReader> => {
    const gunzip = /\.gz$/i.test(path) && (await import('node:zlib')).createGunzip();
    if (isRegular && !gunzip && !context.options.encoding)
      return fileReader(path, { stopReading: context.stopReading });
    const file = createReadStream(path);
    return readerOf(gunzip ? pipeline(file, gunzip, () => {}) : file, context, !isRegular);
  };
  return textFeed(path, isRegular, open, context);
}

function* slicesOf(items: readonly unknown[]): Generator<unknown[]> {
  for (let at = 0; at < items.length; at += READ_QUADS) yield items.slice(at, at + READ_QUADS);
}

function quadFeed(name: string, items: AsyncIterable<unknown> | unknown[], context: SourceContext): Feed {
  const canRepeat = Array.isArray(items);
  async function* pieces(): AsyncGenerator<readonly BaseQuad[]> {
    for await (const quads of canRepeat ? slicesOf(items) : inBunches(items, context.stopReading)) {
      const bad = quads.findIndex((quad) => !isQuad(quad));
      if (bad >= 0) throw new UsageError(`${name} must hold RDF/JS quads, or else text, not ${quoted(quads[bad])}.`);
      yield quads as BaseQuad[];
    }
  }
  const units = () => unitsOf(pieces(), new QuadCutter(!canRepeat, Zone.of(context.options)), name);
  return { name, isText: false, canRepeat, units };
}

/** Quads that come in one turn of the event loop go together, and none waits longer than that. */
async function* inBunches(items: AsyncIterable<unknown>, over: AbortSignal): AsyncGenerator<unknown[]> {
  const gate = new Gate();
  const bunch: unknown[] = [];
  let end: { readonly error?: unknown } | undefined;
  const pump = async (): Promise<void> => {
    for await (const item of items) {
      over.throwIfAborted();
      if (bunch.length === 0) setImmediate(() => gate.check());
      for (const quad of Array.isArray(item) ? item : [item]) bunch.push(quad);
      if (bunch.length >= READ_QUADS) await gate.until(() => bunch.length < READ_QUADS);
    }
  };
  void pump()
    .then(
      () => (end = {}),
      (error: unknown) => (end = { error }),
    )
    .finally(() => gate.check());
  try {
    while (!end || bunch.length > 0) {
      await gate.until(() => bunch.length > 0 || end !== undefined);
      const some = bunch.splice(0);
      gate.check();
      yield some;
    }
    if ('error' in end) throw errorFrom(end.error);
  } finally {
    gate.fail(new Error('No more quads are wanted.'));
  }
}

/** The feeds of one stream, which are read one after the other. */
export async function feedsOf(source: unknown, stream: string, context: SourceContext): Promise<Feed[]> {
  if (source === '-') return feedsOf(process.stdin, 'stdin', context);
  if (typeof source === 'string' || source instanceof URL)
    return [await fileFeed(source instanceof URL ? fileURLToPath(source) : source, context)];
  if (Array.isArray(source)) {
    if (typeof source[0] !== 'string' && !(source[0] instanceof URL))
      return [quadFeed(stream, Array.isArray(source[0]) ? source.flat() : source, context)];
    return (await Promise.all(source.map((path) => feedsOf(path, stream, context)))).flat();
  }
  if (source instanceof Uint8Array)
    return [textFeed(stream, true, () => readerOf(Readable.from([source]), context, false), context)];
  const name = source === process.stdin ? 'stdin' : stream;
  if (source instanceof Readable && !source.readableObjectMode)
    return [textFeed(name, false, () => readerOf(source, context), context)];
  if (!isIterable(source))
    throw new UsageError(`Cannot consume ${quoted(source)}. Give a path, a stream of text, or RDF/JS quads.`);

  const items = (async function* () {
    yield* source;
  })();
  const first = await items.next();
  const all = (async function* () {
    if (!first.done) yield first.value;
    yield* items;
  })();
  if (typeof first.value !== 'string' && !(first.value instanceof Uint8Array)) return [quadFeed(name, all, context)];
  return [textFeed(name, false, () => readerOf(all as AsyncIterable<string>, context), context)];
}

export function isIterable(source: unknown): source is AsyncIterable<unknown> | Iterable<unknown> {
  return typeof source === 'object' && source !== null && (Symbol.asyncIterator in source || Symbol.iterator in source);
}
