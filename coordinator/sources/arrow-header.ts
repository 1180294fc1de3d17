/** The header of an Arrow IPC message, which says what follows without any of that being read. */

/** Before a header: a marker, and its length. */
export const PREFIX_BYTES = 8;
export const [SCHEMA, DICTIONARY] = [1, 2];

/** A table of FlatBuffers, whose fields are numbered as in Arrow's Message.fbs. */
export class Fields {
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

export const longAt = (bytes: Buffer, at: number): number => Math.max(0, Number(bytes.readBigInt64LE(at)));

export interface Header {
  readonly type: number;
  readonly bodyLength: number;
  /** Of a dictionary. */
  readonly id: number;
  readonly isDelta: boolean;
  /** The record batch, which a dictionary has too. */
  readonly batch: () => Fields;
}

/** Throws a RangeError if it is damaged. */
export function headerFrom(bytes: Buffer): Header {
  const message = new Fields(bytes, 0);
  const [type, content] = [message.byte(1), message.table(2)];
  const isDictionary = type === DICTIONARY;
  return {
    type,
    bodyLength: message.long(3),
    id: isDictionary ? content.long(0) : 0,
    isDelta: isDictionary && content.byte(2) === 1,
    batch: () => (isDictionary ? content.table(1) : content),
  };
}
