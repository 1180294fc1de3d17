/** A few bytes of Arrow can stand for any number of rows. Its headers say how many, so a body is weighed before it is unpacked. */
import { countUpTo } from '../../operators/shared/windows/span.ts';
import { TAIL_BYTES, footerFrom, placeOfFooter } from '../../protocol/formats/arrow/footer.ts';
import {
  DICTIONARY,
  PREFIX_BYTES,
  SCHEMA,
  headerFrom,
  longAt,
  type Fields,
  type Header,
} from '../../protocol/formats/arrow/header.ts';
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

/** A message's header, its length, and where its body starts. */
type Message = Pick<Header, 'type'> & Partial<Header> & { readonly length: number; readonly body: number };

function* streamMessages(read: Reader, start: number, end: number): Generator<Message> {
  for (let at = start; at < end;) {
    const length = read(at + 4, 4).readUInt32LE();
    const header = length > 0 ? headerFrom(read(at + PREFIX_BYTES, length)) : undefined;
    at += PREFIX_BYTES + length;
    if (header) yield { ...header, length, body: at };
    at += header?.bodyLength ?? 0;
  }
}

function* fileMessages(read: Reader, size: number): Generator<Message> {
  const place = placeOfFooter(read(Math.max(0, size - TAIL_BYTES), TAIL_BYTES), size);
  const { schema, dictionaries, batches } = footerFrom(read(...place), size);
  yield { type: SCHEMA, length: schema.length, body: 0 };
  for (const { start, length } of [...dictionaries, ...batches]) yield* streamMessages(read, start, start + length);
}

/** Nothing for a body of another format. What follows damage is not counted, as reading stops there too. */
export function arrowSizeOf(body: Pieces): ArrowSize {
  const size = { bytes: 0, repeatedBytes: 0 };
  const opening = /^(ï»¿)?(?:(ARROW1)|ÿÿÿÿ)/.exec(readerOf(body)(0, 16).toString('latin1'));
  if (!opening) return size;
  const [whole, skipped] = [readerOf(body), opening.at(1)?.length ?? 0];
  const read: Reader = (start, length) => whole(skipped + start, length);
  const end = lengthOf(body) - skipped;
  let schemaBytes = 0;
  const dictionaries = new Map<number | undefined, number>();
  try {
    for (const { type, id, isDelta, batch, length, body: at } of opening[2]
      ? fileMessages(read, end)
      : streamMessages(read, 0, end)) {
      const bytes = batch && type !== SCHEMA ? sizeOfBatch(batch(), read, at) : 0;
      size.bytes += bytes;
      if (type === SCHEMA) {
        schemaBytes = length;
        dictionaries.clear();
      } else if (type === DICTIONARY)
        dictionaries.set(id, length + bytes + (isDelta ? (dictionaries.get(id) ?? 0) : 0));
      else size.repeatedBytes += [...dictionaries.values()].reduce((sum, each) => sum + each, schemaBytes);
    }
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  return size;
}
