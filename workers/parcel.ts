import { transferHandlers } from 'comlink';
import { bytesFromTable, tableFromBytes } from '../protocol/columns/codec.ts';
import type { Table } from '../protocol/columns/columns.ts';
import { copyBytes } from '../protocol/formats/values/rows.ts';

type Wire = { bytes: Uint8Array<ArrayBuffer> } | { table: Table; transfer: ArrayBuffer[]; isLent?: true };

/** A table in a call between actors. It becomes a protobuf message only if it does leave its thread. */
export class Parcel<T extends Table = Table> {
  #table: T | undefined;
  readonly #wire: Wire | undefined;
  #onReturn: (() => void) | undefined;

  private constructor(table: T | undefined, wire?: Wire, onReturn?: () => void) {
    this.#table = table;
    this.#wire = wire;
    this.#onReturn = onReturn;
  }

  static of<T extends Table>(table: T): Parcel<T> {
    return new Parcel(table);
  }

  /** Encoded at once, so that the table's memory may be used again. */
  static copyOf<T extends Table>(table: T): Parcel<T> {
    return new Parcel<T>(undefined, { bytes: bytesFromTable(table) });
  }

  /** Not encoded at all: for input in shared memory, or in buffers that are handed over. */
  static inPlace<T extends Table>(table: T, transfer: ArrayBuffer[] = [], onReturn?: () => void): Parcel<T> {
    return new Parcel(table, { table, transfer }, onReturn);
  }

  /** For text whose `bytes` are shared memory that will be used again, once the parcel has been given back. */
  static lent<T extends Table>(table: T, onReturn: () => void): Parcel<T> {
    return new Parcel(table, { table, transfer: [], isLent: true }, onReturn);
  }

  /** To be called when the call that it was sent with has settled. */
  giveBack(): void {
    this.#onReturn?.();
    this.#onReturn = undefined;
  }

  /** For whoever needs the table beyond that call: this parcel, or a copy if it is lent. */
  kept(): Parcel<T> {
    if (!this.#wire || !('isLent' in this.#wire)) return this;
    const lent = this.table.bytes as Uint8Array;
    const buffer = copyBytes(lent, Buffer.allocUnsafeSlow(lent.length)).buffer as ArrayBuffer;
    return Parcel.inPlace({ ...this.table, bytes: new Uint8Array(buffer) }, [buffer]);
  }

  /** The same table, in a parcel that can still be used after this one has been sent. */
  spare(): Parcel<T> {
    const wire = this.#wire;
    if (wire && 'bytes' in wire) return new Parcel<T>(undefined, { bytes: wire.bytes.slice() });
    return wire?.transfer.length || wire?.isLent ? Parcel.copyOf(this.table) : this;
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
        return new Parcel('bytes' in wire ? undefined : wire.table, wire);
      },
    });
  }
}
