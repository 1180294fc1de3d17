/** Bytes of any length, as messages that each fit the broker's cap. */
import { headers, type MsgHdrs } from '@nats-io/transport-node';
import { lengthOf } from '../../connectors/pieces.ts';
import type { Link } from './link.ts';

const HEADER_ROOM = 1024;
/** A message costs about as much as 64 KB of its data, so the fewer the better. */
const PIECE_BYTES = 1 << 20;
const LONG_BYTES = 256 << 10;

export interface Piece {
  readonly data: Uint8Array;
  readonly headers?: MsgHdrs | undefined;
}

type Labels = Readonly<Record<string, string | number>>;

export function headersFrom(labels: Labels): MsgHdrs {
  const all = headers();
  for (const [name, value] of Object.entries(labels)) all.set(name, String(value));
  return all;
}

export const labelOf = (piece: Piece, name: string): number => Number(piece.headers?.get(name) || NaN);

/** The most data in a message that has headers of ours. */
export const roomIn = (link: Link): number => link.maxPayload() - HEADER_ROOM;

/** Short stretches are joined, and long ones are sent from where they lie. */
function joinShort(stretches: readonly Uint8Array[]): Uint8Array[] {
  const groups: Uint8Array[][] = [[]];
  for (const stretch of stretches) {
    if (stretch.length < LONG_BYTES) groups[groups.length - 1].push(stretch);
    else groups.push([stretch], []);
  }
  return groups.map((group) => (group.length === 1 ? group[0] : Buffer.concat(group)));
}

export function piecesOf(stretches: readonly Uint8Array[], link: Link, labels: Labels): Piece[] {
  const most = Math.min(roomIn(link), PIECE_BYTES);
  const size = lengthOf(stretches);
  const pieces: Piece[] = [];
  let offset = 0;
  for (const bytes of joinShort(stretches)) {
    for (let start = 0; start < bytes.length; start += most) {
      const data = bytes.subarray(start, start + most);
      pieces.push({ data, headers: headersFrom({ ...labels, Offset: offset, Size: size }) });
      offset += data.length;
    }
  }
  return pieces;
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
