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

  /** Where a field that is a table or a vector points. */
  targetOf(field: number): number {
    return this.placeOf(field) + this.#bytes.readUInt32LE(this.placeOf(field));
  }

  /** Where each struct of a vector starts. */
  structs(field: number, size: number): number[] {
    if (!this.placeOf(field)) return [];
    const start = this.targetOf(field) + 4;
    const length = this.#bytes.readUInt32LE(start - 4);
    if (start + size * length > this.#bytes.length) throw new RangeError('a header is cut short');
    return Array.from({ length }, (_, at) => start + size * at);
  }

  text(field: number): string {
    const start = this.targetOf(field) + 4;
    return this.#bytes.toString('utf8', start, start + this.#bytes.readUInt32LE(start - 4));
  }

  tables(field: number): Fields[] {
    return this.structs(field, 4).map((pointer) => new Fields(this.#bytes, pointer));
  }

  /** A vector of structs of two longs. */
  pairs(field: number): number[][] {
    return this.structs(field, 16).map((at) => [longAt(this.#bytes, at), longAt(this.#bytes, at + 8)]);
  }
}

export const longAt = (bytes: Buffer, at: number): number => Math.max(0, Number(bytes.readBigInt64LE(at)));

/** Throws a RangeError if it is damaged. */
export function headerFrom(bytes: Buffer) {
  const message = new Fields(bytes, 0);
  const [type, content] = [message.byte(1), message.table(2)];
  const isDictionary = type === DICTIONARY;
  return {
    type,
    bodyLength: message.long(3),
    id: isDictionary ? content.long(0) : 0,
    isDelta: isDictionary && content.byte(2) === 1,
    /** The record batch, which a dictionary has too. */
    batch: (): Fields => (isDictionary ? content.table(1) : content),
  };
}

const DURATION = 18;

/** The columns of a schema message that are durations, each with Arrow's number for its unit. */
export function durationsIn(message: Buffer): Map<string, number> {
  const fields = new Fields(message.subarray(PREFIX_BYTES), 0).table(2).tables(1);
  const unitOf = (type: Fields): number => (type.placeOf(0) ? type.byte(0) : 1);
  const durations = fields.filter((field) => field.byte(2) === DURATION);
  return new Map(durations.map((field) => [field.text(0), unitOf(field.table(3))]));
}
