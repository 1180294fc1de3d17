/** A query's input as something that can be played again from any point, which is what recovery needs of it. */
import { crc32 } from 'node:zlib';
import { bytesFromTable } from '../../protocol/columns/codec.ts';
import type { Input } from '../../protocol/columns/records.ts';
import { applyMarks, marksFor, type Marks } from '../../protocol/formats/carry-over.ts';
import type { Delivery, Origin, Sample } from '../contract/delivery.ts';

/** A batch, or a move of the clock by hand. A position is a count of these, over all of a query's sources. */
export type Event = ((Delivery & Provenance) | ClockMove) & {
  /** By default the first. A clock that moves to Infinity says that this source has ended while others go on. */
  readonly source?: number | undefined;
  /** The first event of several sources has the samples of them all. One that is empty has none. */
  readonly samples?: readonly (Sample | undefined)[] | undefined;
  /** Of a whole input's batches up to this one. */
  readonly checksum?: number | undefined;
  /** A journal's events carry them on, so that the last has what the next process must know. */
  readonly marks?: Marks | undefined;
};

/** It has the sample if it comes before the first batch. */
export type ClockMove = { readonly clock: number } & Pick<Delivery, 'sample' | 'bookmark'>;

export type Provenance = Pick<Delivery, 'origin' | 'bytes'> & { readonly startsOrigin: boolean };

export interface ReplayableSource {
  /** Whether it is a stream, and not a whole input that may be in any order. */
  readonly isLive: boolean;
  /** The events from that position to the end of the input. Only the latest of these is read. */
  play(from: number): AsyncIterable<Event>;
}

export type Deliver = () => AsyncIterable<Delivery> | Iterable<Delivery>;

/** Files or arrays, which are simply read again. They come in the same batches each time, and the sources take turns. */
export function wholeInput(sources: readonly Deliver[], hasChecksums: boolean): ReplayableSource {
  async function* play(from: number): AsyncGenerator<Event> {
    const readers = sources.map((deliver, source) => eventsOf(deliver, source, hasChecksums));
    const checksums = readers.map(() => 0);
    try {
      const firsts: (Event | undefined)[] = [];
      for (const reader of readers) firsts.push((await reader.next()).value);
      if (firsts.every((event) => !event)) return;
      const turns = [...readers.keys()];
      for (let position = 0; turns.length > 0; position++) {
        const source = turns.shift() as number;
        const event = position < readers.length ? firsts[source] : (await readers[source].next()).value;
        if (event) turns.push(source);
        else if (turns.length === 0) break;
        checksums[source] = event?.checksum ?? checksums[source];
        const checksum = checksums.reduce((sum, own, at) => sum + (at + 1) * own);
        const samples = position === 0 ? firsts.map((first) => first?.sample) : undefined;
        if (position >= from) yield { ...(event ?? { clock: Infinity, source }), checksum, samples };
      }
    } finally {
      for (const reader of readers) await reader.return(undefined);
    }
  }
  return { isLive: false, play };
}

async function* eventsOf(deliver: Deliver, source: number, hasChecksums: boolean): AsyncGenerator<Event, undefined> {
  let checksum = 0;
  let origin: Origin | undefined;
  let marks: Marks | undefined;
  for await (const delivery of deliver()) {
    if (hasChecksums) checksum = checksumWith(delivery.parcel.table, checksum);
    const startsOrigin = delivery.origin !== origin;
    origin = delivery.origin;
    if (startsOrigin) marks = marksFor(delivery.parcel.table, delivery.sample?.input, marks, false);
    applyMarks(delivery.parcel.table, marks);
    yield { ...delivery, startsOrigin, source, checksum };
  }
}

function checksumWith(input: Input, earlier: number): number {
  const text = input.bytes instanceof Uint8Array ? input.bytes : undefined;
  const rest = { ...input, source: undefined, metadata: undefined, bytes: text ? undefined : input.bytes };
  const checksum = crc32(bytesFromTable(rest), earlier);
  return text ? crc32(text, checksum) : checksum;
}
