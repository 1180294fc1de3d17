/** The streams of an RSP-QL* query, merged by time into one run of batches, so that none gets ahead of the others. */
import type { BaseQuad } from '@rdfjs/types';
import type { Input } from '../../protocol/columns/records.ts';
import { DataError, UsageError, ValueError, didYouMean } from '../../protocol/errors.ts';
import { Assembly } from '../../protocol/formats/rdf/assembly.ts';
import { TextCutter, type Unit } from '../../protocol/formats/rdf/cutting.ts';
import { trigInput } from '../../protocol/formats/rdf/trig.ts';
import type { Query } from '../../protocol/language/sparql/algebra.ts';
import { iriMeantBy } from '../../protocol/terms/iris.ts';
import { Zone } from '../../protocol/time/zone.ts';
import { Parcel } from '../../workers/parcel.ts';
import type { Delivery, SourceContext, Origin } from '../contract/delivery.ts';
import type { QueryOptions } from '../contract/options.ts';
import type { BodyPlace } from './body.ts';
import { isIterable } from './byte-sources.ts';
import { entriesOf } from './named-files.ts';
import { feedsOf, isQuad, withoutByteOrderMark, type Content, type Feed } from './rdf-feeds.ts';
import type { Opened } from './source.ts';

const BODY_BATCH_BYTES = 256 << 10;

/** A unit, after the number of its feed. */
type Tagged = readonly [feed: number, unit: Unit<Content>];

type Source = readonly [stream: string, source: unknown];
type StreamFeed = Feed & { readonly stream: string };

/** One stream's units that have been read, and not yet sent. */
class Queue {
  units: Tagged[] = [];
  hasEnded = false;
  /** Set while a read is under way. */
  reading: Promise<void> | undefined;
  readonly #reads: AsyncGenerator<Tagged[]>;

  constructor(feeds: readonly StreamFeed[], stream: string) {
    this.#reads = (async function* () {
      for (const [number, feed] of feeds.entries())
        if (feed.stream === stream)
          for await (const units of feed.units()) yield units.map((unit): Tagged => [number, unit]);
    })();
  }

  /** Nothing that it has yet to read should be earlier. */
  get reach(): number {
    return this.hasEnded ? Infinity : (this.units.at(-1)?.[1].time ?? -Infinity);
  }

  read(): Promise<void> {
    return (this.reading ??= this.#reads.next().then(({ done, value }) => {
      if (done) this.hasEnded = true;
      else this.units = this.units.concat(value);
      this.reading = undefined;
    }));
  }

  takeThrough(time: number): Tagged[] {
    const later = time >= this.reach ? -1 : this.units.findIndex(([, unit]) => unit.time > time);
    return this.units.splice(0, later < 0 ? Infinity : later);
  }

  close(): void {
    this.#reads.return(undefined).catch(() => {});
  }
}

/** Each list keeps its own order. */
function mergeByTime(first: Tagged[], second: Tagged[]): Tagged[] {
  const all = [];
  let at = 0;
  for (const unit of first) {
    while (at < second.length && second[at][1].time < unit[1].time) all.push(second[at++]);
    all.push(unit);
  }
  return all.concat(second.slice(at));
}

/** Without `waits`, a silent stream does not hold up the others. */
async function* merged(queues: readonly Queue[], waits: boolean): AsyncGenerator<Tagged[]> {
  const isDry = ({ hasEnded, units }: Queue): boolean => !hasEnded && units.length === 0;
  try {
    while (queues.some(({ hasEnded }) => !hasEnded)) {
      const reads = queues.filter(isDry).map((queue) => queue.read());
      await (waits ? Promise.all(reads) : Promise.race(reads));
      if (waits && queues.some(isDry)) continue;
      const reach = waits ? Math.min(...queues.map((queue) => queue.reach)) : Infinity;
      const taken = queues.map((queue) => queue.takeThrough(reach)).filter((units) => units.length > 0);
      if (taken.length > 0) yield taken.reduce(mergeByTime);
    }
  } finally {
    for (const queue of queues) queue.close();
  }
}

function quadsInput(streams: readonly string[], units: readonly Tagged[], origin: Origin): Input {
  const assembly = new Assembly(streams);
  for (const [feed, { content, line }] of units) {
    try {
      for (let at = 0; at < content.length; at++) assembly.add(content[at] as BaseQuad, feed, line + at);
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      throw new DataError(`${origin.locate?.(line * streams.length + feed)}: ${error.message}.`);
    }
    assembly.settle();
  }
  return assembly.finish();
}

/** Gives the function that makes a batch of these feeds' units. */
function batcherFor(name: string, feeds: readonly Pick<StreamFeed, 'name' | 'stream'>[], isText: boolean) {
  const streams = feeds.map(({ stream }) => stream);
  const locate = (place: number): string =>
    `${feeds[place % feeds.length].name}, ${isText ? 'line' : 'quad'} ${Math.floor(place / feeds.length)}`;
  const origin: Origin = { name, unit: 'line', firstLine: 0, locate };
  const sample = { input: new Assembly(streams).finish(), hasAllColumns: true };
  return (units: readonly Tagged[]): Delivery => {
    const text = isText ? trigInput(streams, units as [number, Unit<Buffer>][]) : undefined;
    const parcel = text ? Parcel.inPlace(text, [text.bytes.buffer]) : Parcel.of(quadsInput(streams, units, origin));
    return { parcel, origin, bytes: text?.bytes.length ?? 0, sample };
  };
}

/** The batches of a request's or a message's body. */
export function cutBody(body: Buffer, { name, stream, offset }: BodyPlace, query: Query, options: QueryOptions) {
  const feeds = query.streams.map((iri) => ({ name, stream: iri }));
  const batchOf = batcherFor(name, feeds, true);
  const cutter = new TextCutter(false, Zone.of(options));
  const text = withoutByteOrderMark(body);
  const batches: Delivery[] = [];
  try {
    for (let start = 0; start < text.length; start += BODY_BATCH_BYTES) {
      const units = cutter.cut(text.subarray(start, start + BODY_BATCH_BYTES));
      if (start + BODY_BATCH_BYTES >= text.length) units.push(...cutter.cut());
      if (units.length === 0) continue;
      batches.push(batchOf(units.map((unit) => [stream, { ...unit, offset: offset + (unit.offset ?? 0) }])));
    }
  } catch (error) {
    throw error instanceof ValueError ? new DataError(`${name}, line ${cutter.line}: ${error.message}.`) : error;
  }
  return batches;
}

async function* deliver(feeds: readonly StreamFeed[], { options }: SourceContext): AsyncGenerator<Delivery> {
  const isText = feeds.some((feed) => feed.isText);
  if (isText && !feeds.every((feed) => feed.isText))
    throw new UsageError('Give all the streams as text, or all as quads.');
  const batchOf = batcherFor('input', feeds, isText);
  const queues = [...new Set(feeds.map(({ stream }) => stream))].map((stream) => new Queue(feeds, stream));
  const waits = options.clock !== 'wall' || feeds.every(({ canRepeat }) => canRepeat);
  for await (const all of merged(queues, waits)) {
    const size = options.batchRows ?? all.length;
    for (let start = 0; start < all.length; start += size) yield batchOf(all.slice(start, start + size));
  }
}

/** Each source with the IRI of its stream. A query with one stream takes a source by itself. */
function sourcesIn(source: unknown, query: Query, named: Source[]): Source[] {
  const { streams } = query;
  const isByName =
    typeof source === 'object' && source !== null && !isIterable(source) && !isQuad(source) && !(source instanceof URL);
  const isNothing = source === undefined || (Array.isArray(source) && source.length === 0);
  const list = streams.map((iri) => `<${iri}>`).join(', ');
  if (streams.length === 0 && !(isNothing && named.length === 0))
    throw new UsageError('This query has no window, so it reads no stream. Give its data with --data.');
  if (streams.length > 1 && !isByName && !isNothing)
    throw new UsageError(`This query reads ${list}. Name each input: --stream IRI=FILE.`);
  const all = [...named];
  if (isByName) all.push(...Object.entries(source));
  else if (!isNothing) all.push([streams[0], isQuad(source) ? [source] : source]);
  return all.map(([name, each]) => {
    const iri = streams.includes(name) ? name : iriMeantBy(name, query);
    if (!streams.includes(iri))
      throw new UsageError(`The query has no window on ${name}. ${didYouMean(iri, streams)}It reads ${list}.`);
    return [iri, each];
  });
}

/** In the order of the query's streams. */
async function feedsFor(sources: readonly Source[], query: Query, context: SourceContext): Promise<StreamFeed[]> {
  const opened = await Promise.all(sources.map(([iri, source]) => feedsOf(source, `<${iri}>`, context)));
  const feeds = opened.flatMap((own, at) => own.map((feed) => ({ ...feed, stream: sources[at][0] })));
  return query.streams.flatMap((iri) => feeds.filter(({ stream }) => stream === iri));
}

/** A query without a window is given one empty element, whose date is its NOW(). */
function* deliverNow(): Generator<Delivery> {
  const assembly = new Assembly(['']);
  assembly.addEmpty(new Date());
  const input = assembly.finish();
  const origin: Origin = { name: 'input', unit: 'row', firstLine: 1 };
  yield { parcel: Parcel.of(input), origin, bytes: 0, sample: { input, hasAllColumns: true } };
}

export async function openStreams(source: unknown, query: Query, context: SourceContext): Promise<Opened> {
  const sources = sourcesIn(source, query, entriesOf(context.options.stream, 'stream'));
  const missing = query.streams.find((iri) => !sources.some(([given]) => given === iri));
  if (missing !== undefined)
    throw new UsageError(`The stream <${missing}> has no input. Give it with --stream ${missing}=FILE.`);
  if (query.streams.length === 0) return { deliver: deliverNow, canRepeat: false };
  const feeds = await feedsFor(sources, query, context);
  return { deliver: () => deliver(feeds, context), canRepeat: feeds.every(({ canRepeat }) => canRepeat) };
}

/** What is pushed is whole elements: an array of quads, or for several streams an object of arrays. */
export async function* deliverPushed(data: object, query: Query, context: SourceContext): AsyncGenerator<Delivery> {
  const sources = sourcesIn(data, query, []);
  if (!sources.every(([, quads]) => Array.isArray(quads) && (quads.length === 0 || isQuad(quads[0]))))
    throw new UsageError('Push arrays of RDF/JS quads that hold whole elements. Text goes to consume.');
  yield* deliver(await feedsFor(sources, query, context), context);
}
