/** A few bytes of Arrow can stand for any number of rows. Its headers say how many, so a body is weighed before it is unpacked. */
import { countUpTo } from '../../operators/front/span.ts';
import { DICTIONARY, PREFIX_BYTES, SCHEMA, headerFrom, longAt, type Fields } from './arrow-header.ts';
import { lengthOf, type Pieces } from './pieces.ts';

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
      const { type, bodyLength, id, isDelta, batch } = headerFrom(header);
      if (type === SCHEMA) {
        schemaBytes = length;
        dictionaries.clear();
      } else if (type === DICTIONARY) {
        const bytes = sizeOfBatch(batch(), read, at);
        dictionaries.set(id, length + bytes + (isDelta ? (dictionaries.get(id) ?? 0) : 0));
        size.bytes += bytes;
      } else {
        size.bytes += sizeOfBatch(batch(), read, at);
        size.repeatedBytes += [...dictionaries.values()].reduce((sum, bytes) => sum + bytes, schemaBytes);
      }
      at += bodyLength;
    }
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  return size;
}
