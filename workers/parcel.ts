import { transferHandlers } from 'comlink';
import { bytesFromTable, tableFromBytes } from '../protocol/codec.ts';
import type { Table } from '../protocol/columns.ts';

type Wire = { bytes: Uint8Array<ArrayBuffer> } | { table: Table; transfer: ArrayBuffer[] };

/** A table in a call between actors. It becomes a protobuf message only if it does leave its thread. */
export class Parcel<T extends Table = Table> {
  #table: T | undefined;
  readonly #wire: Wire | undefined;

  private constructor(table: T | undefined, wire?: Wire) {
    this.#table = table;
    this.#wire = wire;
  }

  static of<T extends Table>(table: T): Parcel<T> {
    return new Parcel(table);
  }

  /** Encoded at once, so that the table's memory may be used again. */
  static copyOf<T extends Table>(table: T): Parcel<T> {
    return new Parcel<T>(undefined, { bytes: bytesFromTable(table) });
  }

  /** Not encoded at all: for input in shared memory, or in buffers that are handed over. */
  static inPlace<T extends Table>(table: T, transfer: ArrayBuffer[] = []): Parcel<T> {
    return new Parcel(table, { table, transfer });
  }

  /** The same table, in a parcel that can still be used after this one has been sent. */
  spare(): Parcel<T> {
    const wire = this.#wire;
    if (wire && 'bytes' in wire) return new Parcel<T>(undefined, { bytes: wire.bytes.slice() });
    return wire?.transfer.length ? Parcel.copyOf(this.table) : this;
  }

  get table(): T {
    return (this.#table ??= tableFromBytes((this.#wire as { bytes: Uint8Array }).bytes) as T);
  }

  static {
    transferHandlers.set('parcel', {
      canHandle: (value): value is Parcel => value instanceof Parcel,
      serialize(value) {
        const parcel = value as Parcel;
        const wire = parcel.#wire ?? { bytes: bytesFromTable(parcel.table) };
        // Workers copy what they send. Once a thread has given up any buffer, V8 checks every access to every typed
        // array there, and the loops over rows take a third longer.
        return [wire, 'bytes' in wire ? (parcel.#wire ? [wire.bytes.buffer] : []) : wire.transfer];
      },
      deserialize(value) {
        const wire = value as Wire;
        return 'bytes' in wire ? new Parcel(undefined, wire) : new Parcel(wire.table);
      },
    });
  }
}
