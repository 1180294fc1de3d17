/**
 * Calls, batches and parts on their way between machines. A pool has a **term**, and in it one consumer for each node and
 * for the coordinator. The stream keeps a message only until its consumer has it, and one that has no consumer not at all.
 * So once a term is over, whatever a late node still sends in it is dropped by the broker: the term is the fencing token.
 */
import { AckPolicy, RetentionPolicy, StorageType, type JsMsg } from '@nats-io/jetstream';
import { nanos } from '@nats-io/transport-node';
import { errorFrom } from '../../../protocol/errors.ts';
import { LinkLost, type Link } from './link.ts';
import { Assembly, labelOf, piecesOf, type Piece } from './pieces.ts';

const STREAM = 'manyworlds-mail';
const HEARTBEAT = nanos(2000);
/** A consumer that no one listens to is removed after this, and its messages with it. */
const ABANDONED = nanos(15_000);
const MOST_UNCONFIRMED_BYTES = 8 << 20;

const subjectOf = (term: string, party: string): string => `manyworlds.mail.${term}.${party}`;
const doorOf = (term: string, party: string): string => `manyworlds.door.${term}.${party}`;

/** Gives the function that ends it. */
export async function beginTerm(link: Link, term: string, parties: readonly string[]) {
  await link.ensureStream({
    name: STREAM,
    subjects: [subjectOf('*', '*')],
    storage: StorageType.Memory,
    retention: RetentionPolicy.Interest,
  });
  const { consumers } = link.manager;
  const add = (party: string) =>
    consumers.add(STREAM, {
      name: `${term}-${party}`,
      filter_subject: subjectOf(term, party),
      deliver_subject: doorOf(term, party),
      ack_policy: AckPolicy.None,
      flow_control: true,
      idle_heartbeat: HEARTBEAT,
      inactive_threshold: ABANDONED,
    });
  const added = await Promise.all(parties.map(add));
  return () => Promise.allSettled(added.map(({ name }) => consumers.delete(STREAM, name)));
}

export interface Addressee {
  /** `worker` is whom the sender meant, of those that this party stands for. */
  receive(worker: number, bytes: Uint8Array<ArrayBuffer>): void;
  /** Some mail may have been lost. */
  fail(error: Error): void;
}

/** One party's mail in one term. Between any two parties, it arrives in order and exactly once, or `fail` is called. */
export function openMailbox(link: Link, term: string, self: string, addressee: Addressee) {
  const unsent: (Piece & { readonly party: string })[] = [];
  /** How many pieces have gone to each party, and have come from each. */
  const sent = new Map<string, number>();
  const senders = new Map<string, { count: number; readonly assembly: Assembly }>();
  const listening = listen().catch(fail);
  let unconfirmed = 0;
  let isClosed = false;

  function send(party: string, worker: number, stretches: readonly Uint8Array[]): void {
    if (isClosed) return;
    for (const piece of piecesOf(stretches, link, { From: self, To: worker })) {
      const count = (sent.get(party) ?? 0) + 1;
      sent.set(party, count);
      piece.headers?.set('Count', String(count));
      unsent.push({ ...piece, party });
    }
    publish();
  }

  function publish(): void {
    for (let piece; unconfirmed < MOST_UNCONFIRMED_BYTES && (piece = unsent.shift());) {
      const { length } = piece.data;
      // The client would copy shared memory a byte at a time.
      const data = piece.data.buffer instanceof SharedArrayBuffer ? Buffer.concat([piece.data]) : piece.data;
      unconfirmed += length;
      link.js.publish(subjectOf(term, piece.party), data, { headers: piece.headers }).then(() => {
        unconfirmed -= length;
        publish();
      }, fail);
    }
  }

  async function listen(): Promise<{ stop(): void }> {
    const door = { deliver_subject: doorOf(term, self), idle_heartbeat: HEARTBEAT };
    const consumer = await link.js.consumers.getBoundPushConsumer(door);
    const messages = await consumer.consume({ callback: take });
    void messages.closed().then((error) => fail(error ?? new LinkLost('the mail stopped')));
    void (async () => {
      for await (const { type } of messages.status()) if (type === 'heartbeats_missed') messages.stop();
    })();
    return messages;
  }

  function take(message: JsMsg): void {
    if (isClosed) return;
    const from = message.headers?.get('From') ?? '';
    const sender = senders.get(from) ?? { count: 0, assembly: new Assembly() };
    senders.set(from, sender);
    if (labelOf(message, 'Count') !== ++sender.count) return fail(new LinkLost('some mail was lost'));
    const bytes = sender.assembly.add(message);
    if (bytes) addressee.receive(labelOf(message, 'To'), bytes);
  }

  function close(): void {
    isClosed = true;
    unsent.length = 0;
    void listening.then((messages) => messages?.stop());
  }

  function fail(error: unknown): void {
    if (isClosed) return;
    close();
    addressee.fail(errorFrom(error));
  }

  return { send, close };
}
