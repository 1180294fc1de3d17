/** A few bytes of Arrow can stand for any number of rows. Its headers say how many, so a body is weighed before it is unpacked. */
import { countUpTo } from '../../operators/front/span.ts';
import { lengthOf, type Pieces } from './log.ts';

const PREFIX_BYTES = 8;
const [SCHEMA, DICTIONARY] = [1, 2];

export interface ArrowSize {
  /** Without compression, and at least one for each value. */
  bytes: number;
  /** Of the schema and the dictionaries, which are unpacked again with each record batch. */
  repeatedBytes: number;
}

type Reader = (start: number, length: number) => Buffer;

function readerOf(pieces: Pieces): Reader {
  let size = 0;
  const ends = Float64Array.from(pieces, ({ length }) => (size += length));
  return (start, length) => {
    const [first, last] = [countUpTo(ends, start, true), countUpTo(ends, start + length, false)];
    const parts = pieces.slice(first, last + 1).map((piece, at) => {
      const offset = ends[first + at] - piece.length;
      return piece.subarray(Math.max(0, start - offset), start + length - offset);
    });
    return Buffer.concat(parts);
  };
}

/** A table of FlatBuffers, whose fields are numbered as in Arrow's Message.fbs. */
class Fields {
  readonly #bytes: Buffer;
  readonly #start: number;

  constructor(bytes: Buffer, pointer: number) {
    this.#bytes = bytes;
    this.#start = pointer + bytes.readUInt32LE(pointer);
  }

  placeOf(field: number): number {
    const index = this.#start - this.#bytes.readInt32LE(this.#start);
    const offset = 4 + 2 * field < this.#bytes.readUInt16LE(index) && this.#bytes.readUInt16LE(index + 4 + 2 * field);
    return offset ? this.#start + offset : 0;
  }

  byte(field: number): number {
    return this.placeOf(field) && this.#bytes[this.placeOf(field)];
  }

  long(field: number): number {
    return this.placeOf(field) && longAt(this.#bytes, this.placeOf(field));
  }

  table(field: number): Fields {
    return new Fields(this.#bytes, this.placeOf(field));
  }

  /** A vector of structs of two longs. */
  pairs(field: number): number[][] {
    const pointer = this.placeOf(field);
    if (!pointer) return [];
    const start = pointer + this.#bytes.readUInt32LE(pointer) + 4;
    const end = start + 16 * this.#bytes.readUInt32LE(start - 4);
    const pairs = [];
    for (let at = start; at < end; at += 16) pairs.push([longAt(this.#bytes, at), longAt(this.#bytes, at + 8)]);
    return pairs;
  }
}

const longAt = (bytes: Buffer, at: number): number => Math.max(0, Number(bytes.readBigInt64LE(at)));

/** A compressed buffer starts with its full length. */
function sizeOfBatch(batch: Fields, read: Reader, body: number): number {
  const isCompressed = batch.placeOf(3) > 0;
  const values = batch.pairs(1).reduce((sum, [length]) => sum + length, 0);
  let bytes = 0;
  for (const [offset, length] of batch.pairs(2))
    bytes += (isCompressed && length > 0 && longAt(read(body + offset, 8), 0)) || length;
  return Math.max(batch.long(0), values, bytes);
}

/** Nothing for a body of another format. What follows damage is not counted, as reading stops there too. */
export function arrowSizeOf(body: Pieces): ArrowSize {
  const size = { bytes: 0, repeatedBytes: 0 };
  const read = readerOf(body);
  const end = lengthOf(body);
  const opening = /^(ï»¿)?(?:(ARROW1..)|(?=ÿÿÿÿ))/s.exec(read(0, 16).toString('latin1'));
  if (!opening) return size;
  let schemaBytes = 0;
  const dictionaries = new Map<number, number>();
  try {
    for (let at = opening[0].length; at < end;) {
      const length = read(at + 4, 4).readUInt32LE();
      // A file has its index after the end of its stream. A stream may be followed by another.
      if (length === 0 && opening[2]) break;
      const header = read(at + PREFIX_BYTES, length);
      at += PREFIX_BYTES + length;
      if (length === 0) continue;
      const message = new Fields(header, 0);
      const [type, content] = [message.byte(1), message.table(2)];
      if (type === SCHEMA) {
        schemaBytes = length;
        dictionaries.clear();
      } else if (type === DICTIONARY) {
        const [id, isDelta, bytes] = [content.long(0), content.byte(2), sizeOfBatch(content.table(1), read, at)];
        dictionaries.set(id, length + bytes + (isDelta ? (dictionaries.get(id) ?? 0) : 0));
        size.bytes += bytes;
      } else {
        size.bytes += sizeOfBatch(content, read, at);
        size.repeatedBytes += [...dictionaries.values()].reduce((sum, bytes) => sum + bytes, schemaBytes);
      }
      at += message.long(3);
    }
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  return size;
}
