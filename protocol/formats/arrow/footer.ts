/** The footer of an Arrow file, which has its schema and says where its batches lie. What stands before those may be anything. */
import { Fields, PREFIX_BYTES, SCHEMA, longAt } from './header.ts';

export const FILE_MAGIC = 'ARROW1';
/** The footer's length, and the magic word again. */
export const TAIL_BYTES = 4 + FILE_MAGIC.length;

/** A message of the file. */
export interface Block {
  readonly start: number;
  readonly length: number;
}

/** Where the footer lies in a file of this size. Like the next, it throws a RangeError if the file is damaged. */
export function placeOfFooter(tail: Buffer, size: number): [start: number, length: number] {
  const length = tail.toString('latin1', 4) === FILE_MAGIC ? tail.readUInt32LE() : Infinity;
  if (length > size - TAIL_BYTES) throw new RangeError('it has no footer, so it may have been cut short');
  return [size - TAIL_BYTES - length, length];
}

/** The schema is given as a message of a stream. */
export function footerFrom(bytes: Buffer, size: number) {
  const footer = new Fields(bytes, 0);
  const [dictionaries, batches] = [2, 3].map((field) =>
    footer
      .structs(field, 24)
      .map((at): Block => ({ start: longAt(bytes, at), length: bytes.readUInt32LE(at + 8) + longAt(bytes, at + 16) })),
  );
  let end = 0;
  for (const { start, length } of [...dictionaries, ...batches].toSorted((a, b) => a.start - b.start)) {
    if (start < end || length < PREFIX_BYTES || (end = start + length) > size)
      throw new RangeError('its footer points outside its batches');
  }
  return { schema: schemaMessage(bytes, footer), dictionaries, batches };
}

/** FlatBuffers point forward, so a message can stand before the footer's bytes and take its schema from there. */
function schemaMessage(footerBytes: Buffer, footer: Fields): Uint8Array {
  const [INDEX, TABLE, FOOTER] = [4, 16, 32];
  const header = Buffer.alloc(FOOTER + 8 * Math.ceil(footerBytes.length / 8));
  header.writeUInt32LE(TABLE, 0);
  // The index: its size, the table's size, and where the version, the type and the content are in the table.
  [10, 12, 8, 10, 4].forEach((number, at) => header.writeUInt16LE(number, INDEX + 2 * at));
  header.writeInt32LE(TABLE - INDEX, TABLE);
  header.writeUInt32LE(FOOTER + footer.targetOf(1) - (TABLE + 4), TABLE + 4);
  header.writeUInt16LE(footer.byte(0), TABLE + 8);
  header.writeUInt8(SCHEMA, TABLE + 10);
  footerBytes.copy(header, FOOTER);
  return new Uint8Array(Buffer.concat([new Uint8Array(Int32Array.of(-1, header.length).buffer), header]));
}
