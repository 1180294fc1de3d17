/** One RDF stream, read from whatever holds it, as units of whole elements. */
import type { BaseQuad } from '@rdfjs/types';
import { DataError, UsageError, ValueError, errorFrom, grouped, quoted } from '../../protocol/errors.ts';
import { PATIENCE, QuadCutter, TextCutter, type Cutter, type Unit } from '../../protocol/formats/rdf/cutting.ts';
import { Zone } from '../../protocol/time/zone.ts';
import type { SourceContext } from '../contract/delivery.ts';
import { isPath } from '../contract/resource-options.ts';
import { Gate } from '../waiting/gate.ts';
import { unreadable } from './byte-readers.ts';
import { bytesOrItems, fileSource, isIterable, type ByteSource, type Items } from './byte-sources.ts';

export type Content = Buffer | readonly BaseQuad[];

export interface Feed extends Pick<ByteSource, 'name' | 'canRepeat'> {
  readonly isText: boolean;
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

export const withoutByteOrderMark = (text: Buffer): Buffer =>
  text.toString('utf8', 0, 3) === '\ufeff' ? text.subarray(3) : text;

function textFeed({ name, canRepeat, open }: ByteSource, { options, stopReading }: SourceContext): Feed {
  async function* pieces(): AsyncGenerator<Buffer> {
    const reader = await open({ options, stopReading });
    const buffer = Buffer.allocUnsafeSlow(READ_BYTES);
    try {
      for (let count, isFirst = true; (count = await reader.read(buffer)) > 0; isFirst = false)
        yield isFirst ? withoutByteOrderMark(buffer.subarray(0, count)) : buffer.subarray(0, count);
    } finally {
      await reader.close();
    }
  }
  const units = () => unitsOf(pieces(), new TextCutter(!canRepeat, Zone.of(options)), name);
  return { name, isText: true, canRepeat, units };
}

function* slicesOf(items: readonly unknown[]): Generator<unknown[]> {
  for (let at = 0; at < items.length; at += READ_QUADS) yield items.slice(at, at + READ_QUADS);
}

function quadFeed(name: string, items: Items, context: SourceContext): Feed {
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
async function* inBunches(items: Items, over: AbortSignal): AsyncGenerator<unknown[]> {
  const gate = new Gate();
  const bunch: unknown[] = [];
  let end: { readonly error?: unknown } | undefined;
  const pump = async (): Promise<void> => {
    try {
      for await (const item of items) {
        over.throwIfAborted();
        if (bunch.length === 0) setImmediate(() => gate.check());
        for (const quad of Array.isArray(item) ? item : [item]) bunch.push(quad);
        if (bunch.length >= READ_QUADS) await gate.until(() => bunch.length < READ_QUADS);
      }
      end = {};
    } catch (error) {
      end = { error };
    }
    gate.check();
  };
  void pump();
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
  if (isPath(source)) return [textFeed(await fileSource(source), context)];
  if (Array.isArray(source)) {
    if (!isPath(source[0])) return [quadFeed(stream, Array.isArray(source[0]) ? source.flat() : source, context)];
    return (await Promise.all(source.map((path) => feedsOf(path, stream, context)))).flat();
  }
  if (!isIterable(source))
    throw new UsageError(`Cannot consume ${quoted(source)}. Give a path, a stream of text, or RDF/JS quads.`);
  const name = source === process.stdin ? 'stdin' : stream;
  const input = await bytesOrItems(source, name);
  return ['items' in input ? quadFeed(name, input.items, context) : textFeed(input, context)];
}
