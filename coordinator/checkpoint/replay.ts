/** A query's input as something that can be played again from any point, which is what recovery needs of it. */
import { crc32 } from 'node:zlib';
import { bytesFromTable } from '../../protocol/columns/codec.ts';
import type { Delivery, Origin } from '../contract/delivery.ts';
import { applyMarks, marksFor, type Marks } from './decimal-marks.ts';

/** A batch, or a move of the clock by hand. A position on the source is a count of these. */
export type Event = ((Delivery & Provenance) | ClockMove) & {
  /** A journal's events carry them on, so that the last has what the next process must know. */
  readonly marks?: Marks | undefined;
};

/** It has the sample if it comes before the first batch. */
export type ClockMove = { readonly clock: number } & Pick<Delivery, 'sample' | 'bookmark'>;

export interface Provenance extends Pick<Delivery, 'origin' | 'bytes'> {
  readonly startsOrigin: boolean;
  /** Of a whole input's batches up to this one. */
  readonly checksum?: number | undefined;
}

export interface ReplayableSource {
  /** Whether it is a stream, and not a whole input that may be in any order. */
  readonly isLive: boolean;
  /** The events from that position to the end of the input. Only the latest of these is read. */
  play(from: number): AsyncIterable<Event>;
}

export type Deliver = () => AsyncIterable<Delivery> | Iterable<Delivery>;

/** Files or arrays, which are simply read again. They come in the same batches each time. */
export function wholeInput(deliver: Deliver, hasChecksums: boolean): ReplayableSource {
  return {
    isLive: false,
    async *play(from) {
      let origin: Origin | undefined;
      let marks: Marks | undefined;
      let position = 0;
      let checksum = 0;
      for await (const delivery of deliver()) {
        if (hasChecksums) {
          const { table } = delivery.parcel;
          const text = table.bytes instanceof Uint8Array ? table.bytes : undefined;
          checksum = crc32(
            bytesFromTable({ ...table, source: undefined, metadata: undefined, bytes: text ? undefined : table.bytes }),
            checksum,
          );
          if (text) checksum = crc32(text, checksum);
        }
        const startsOrigin = delivery.origin !== origin;
        origin = delivery.origin;
        if (startsOrigin) marks = marksFor(delivery, marks, false);
        applyMarks(delivery, marks);
        if (position++ >= from) yield { ...delivery, startsOrigin, checksum };
      }
    },
  };
}
