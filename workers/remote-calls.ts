/** Actors on other machines: each call, and each reply, is one protobuf table. */
import { stretchesFromTable, tableFromBytes } from '../protocol/columns/codec.ts';
import type { Field, Table } from '../protocol/columns/columns.ts';
import { errorFrom } from '../protocol/errors.ts';
import type { Actor } from './actor.ts';
import { Parcel } from './parcel.ts';

/** Workers are numbered from 0. */
export const COORDINATOR = -1;

/** Nothing else can be called from outside. */
const METHODS = Object.keys({
  open: true,
  fork: true,
  load: true,
  delivered: true,
  screen: true,
  release: true,
  gather: true,
  accept: true,
  produce: true,
  advance: true,
  more: true,
  snapshot: true,
  close: true,
  stats: true,
} satisfies Record<keyof Actor, true>);

type Enclosure = { readonly parcel?: Table; readonly value?: Field };
type Call = { readonly id: number; readonly from: number; readonly method: keyof Actor; readonly given: Enclosure[] };
type Reply = { readonly id: number; readonly result?: Enclosure; readonly error?: { name: string; message: string } };

const enclose = (item: unknown): Enclosure =>
  item instanceof Parcel ? { parcel: item.table } : { value: item as Field };
const unwrap = ({ parcel, value }: Enclosure): unknown => (parcel ? Parcel.of(parcel) : value);

/** The stretches are views of the sender's memory. Those of a call stay as they are until it settles. */
export type Send = (to: number, stretches: Uint8Array[]) => void;

/** One party's end of the calls within a pool. What it sends to any one other must arrive in order. */
export function remoteCalls(self: number, send: Send) {
  const waiting = new Map<number, (reply: Reply) => void>();
  let calls = 0;

  async function call(worker: number, method: string, given: unknown[]): Promise<unknown> {
    const id = ++calls;
    const stretches = stretchesFromTable({ id, from: self, method, given: given.map(enclose) });
    const { result = {}, error } = await new Promise<Reply>((resolve) => {
      waiting.set(id, resolve);
      send(worker, stretches);
    });
    waiting.delete(id);
    if (error) throw Object.assign(new Error(), error);
    return unwrap(result);
  }

  function actorAt(worker: number): Actor {
    const methods = METHODS.map((method) => [method, (...given: unknown[]) => call(worker, method, given)]);
    return Object.fromEntries(methods) as Actor;
  }

  /** Takes a reply, or a call for `actor`. */
  async function receive(bytes: Uint8Array, actor?: Actor): Promise<void> {
    const message = tableFromBytes(bytes) as Call | Reply;
    if (!('method' in message)) return waiting.get(message.id)?.(message);
    const { id, from, method, given } = message;
    try {
      if (!actor || !METHODS.includes(method)) throw new RangeError(`There is no call ${method} here`);
      const result = await (actor[method] as (...given: unknown[]) => Promise<unknown>)(...given.map(unwrap));
      return send(from, stretchesFromTable({ id, result: enclose(result) }));
    } catch (thrown) {
      const error = errorFrom(thrown);
      return send(from, stretchesFromTable({ id, error: { name: error.name, message: error.message } }));
    }
  }

  return { actorAt, receive };
}
