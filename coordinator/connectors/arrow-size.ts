/** A few bytes of Arrow can stand for any number of rows. Its headers say how many, so a body is weighed before it is unpacked. */
import { countUpTo } from '../../operators/shared/windows/span.ts';
import { TAIL_BYTES, footerFrom, placeOfFooter, type Block } from '../../protocol/formats/arrow/footer.ts';
import { DICTIONARY, PREFIX_BYTES, SCHEMA, headerFrom, longAt } from '../../protocol/formats/arrow/header.ts';
import type { Fields } from '../../protocol/formats/arrow/header.ts';
import { lengthOf, type Pieces } from './pieces.ts';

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

/** Each message's header, with the length of that, and the size of its batch when unpacked. */
function* messagesIn(blocks: readonly Block[], read: Reader) {
  for (const block of blocks) {
    for (let at = block.start; at < block.start + block.length;) {
      const length = read(at + 4, 4).readUInt32LE();
      const header = length > 0 ? headerFrom(read(at + PREFIX_BYTES, length)) : undefined;
      at += PREFIX_BYTES + length;
      if (!header) continue;
      yield { ...header, length, bytes: header.type === SCHEMA ? 0 : sizeOfBatch(header.batch(), read, at) };
      at += header.bodyLength;
    }
  }
}

/** Nothing for a body of another format. What follows damage is not counted, as reading stops there too. */
export function arrowSizeOf(body: Pieces) {
  const size = {
    /** Without compression, and at least one for each value. */
    bytes: 0,
    /** Of the schema and the dictionaries, which are unpacked again with each record batch. */
    repeatedBytes: 0,
  };
  const whole = readerOf(body);
  const [opening, byteOrderMark = '', isFile] = /^(ï»¿)?(?:(ARROW1)|ÿÿÿÿ)/.exec(whole(0, 16).toString('latin1')) ?? [];
  if (!opening) return size;
  const read: Reader = (start, length) => whole(byteOrderMark.length + start, length);
  const end = lengthOf(body) - byteOrderMark.length;
  const dictionaries = new Map<number, number>();
  try {
    const tail = read(Math.max(0, end - TAIL_BYTES), TAIL_BYTES);
    const footer = isFile ? footerFrom(read(...placeOfFooter(tail, end)), end) : undefined;
    const blocks = footer ? [...footer.dictionaries, ...footer.batches] : [{ start: 0, length: end }];
    let schemaBytes = footer?.schema.length ?? 0;
    for (const { type, id, isDelta, length, bytes } of messagesIn(blocks, read)) {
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
