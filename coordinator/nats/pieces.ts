/** Bytes of any length, as messages that each fit the broker's cap. */
import { headers, type MsgHdrs } from '@nats-io/transport-node';
import type { Link } from './link.ts';

const HEADER_ROOM = 1024;
const PIECE_BYTES = 1 << 20;

export interface Piece {
  readonly data: Uint8Array;
  readonly headers?: MsgHdrs | undefined;
}

export type Labels = Readonly<Record<string, string | number>>;

export function headersFrom(labels: Labels): MsgHdrs {
  const all = headers();
  for (const [name, value] of Object.entries(labels)) all.set(name, String(value));
  return all;
}

export const labelOf = ({ headers: all }: Pick<Piece, 'headers'>, name: string): number =>
  Number(all?.get(name) || NaN);

/** The most data in a message that has headers of ours. */
export const roomIn = ({ maxPayload }: Link): number => maxPayload - HEADER_ROOM;

export function piecesOf(bytes: Uint8Array, link: Link, labels: Labels): Piece[] {
  const size = Math.min(roomIn(link), PIECE_BYTES);
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) => ({
    data: bytes.subarray(at * size, (at + 1) * size),
    headers: headersFrom({ ...labels, Offset: at * size, Size: bytes.length }),
  }));
}

/** Joins one sender's pieces. Bytes that it never finished are dropped when it starts on the next. */
export class Assembly {
  #bytes = new Uint8Array(0);

  /** Gives the whole, in a buffer of its own, with its last piece. */
  add(piece: Piece): Uint8Array<ArrayBuffer> | undefined {
    const [offset, size] = [labelOf(piece, 'Offset'), labelOf(piece, 'Size')];
    if (offset === 0) this.#bytes = new Uint8Array(Buffer.allocUnsafeSlow(size).buffer);
    const bytes = this.#bytes;
    bytes.set(piece.data, offset);
    if (offset + piece.data.length < size) return undefined;
    this.#bytes = new Uint8Array(0);
    return bytes;
  }
}
