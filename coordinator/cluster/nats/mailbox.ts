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
const consumerOf = (term: string, party: string): string => `${term}-${party}`;

export async function beginTerm(link: Link, term: string, parties: readonly string[]): Promise<void> {
  await link.stream({
    name: STREAM,
    subjects: [subjectOf('*', '*')],
    storage: StorageType.Memory,
    retention: RetentionPolicy.Interest,
  });
  const add = (party: string): Promise<unknown> =>
    link.manager.consumers.add(STREAM, {
      name: consumerOf(term, party),
      filter_subject: subjectOf(term, party),
      deliver_subject: doorOf(term, party),
      ack_policy: AckPolicy.None,
      flow_control: true,
      idle_heartbeat: HEARTBEAT,
      inactive_threshold: ABANDONED,
    });
  await Promise.all(parties.map(add));
}

export async function endTerm({ manager }: Link, term: string, parties: readonly string[]): Promise<void> {
  await Promise.allSettled(parties.map((party) => manager.consumers.delete(STREAM, consumerOf(term, party))));
}

export interface Addressee {
  /** `worker` is whom the sender meant, of those that this party stands for. */
  receive(worker: number, bytes: Uint8Array<ArrayBuffer>): void;
  /** Some mail may have been lost. */
  fail(error: Error): void;
}

/** One party's mail in one term. Between any two parties, it arrives in order and exactly once, or `fail` is called. */
export class Mailbox {
  readonly #link: Link;
  readonly #term: string;
  readonly #self: string;
  readonly #addressee: Addressee;
  readonly #unsent: (Piece & { readonly party: string })[] = [];
  /** How many pieces have gone to each party, and have come from each. */
  readonly #sent = new Map<string, number>();
  readonly #senders = new Map<string, { count: number; readonly assembly: Assembly }>();
  readonly #listening: Promise<{ stop(): void } | void>;
  #unconfirmed = 0;
  #isClosed = false;

  constructor(link: Link, term: string, self: string, addressee: Addressee) {
    this.#link = link;
    this.#term = term;
    this.#self = self;
    this.#addressee = addressee;
    this.#listening = this.#listen().catch((error: unknown) => this.#fail(error));
  }

  send(party: string, worker: number, stretches: readonly Uint8Array[]): void {
    if (this.#isClosed) return;
    for (const piece of piecesOf(stretches, this.#link, { From: this.#self, To: worker })) {
      const count = (this.#sent.get(party) ?? 0) + 1;
      this.#sent.set(party, count);
      piece.headers?.set('Count', String(count));
      this.#unsent.push({ ...piece, party });
    }
    this.#publish();
  }

  close(): void {
    this.#isClosed = true;
    this.#unsent.length = 0;
    void this.#listening.then((messages) => messages?.stop());
  }

  #publish(): void {
    for (let piece; this.#unconfirmed < MOST_UNCONFIRMED_BYTES && (piece = this.#unsent.shift());) {
      const { party, headers } = piece;
      const { length } = piece.data;
      // The client would copy shared memory a byte at a time.
      const data = piece.data.buffer instanceof SharedArrayBuffer ? Buffer.concat([piece.data]) : piece.data;
      this.#unconfirmed += length;
      this.#link.js.publish(subjectOf(this.#term, party), data, { headers }).then(
        () => {
          this.#unconfirmed -= length;
          this.#publish();
        },
        (error: unknown) => this.#fail(error),
      );
    }
  }

  async #listen(): Promise<{ stop(): void }> {
    const door = { deliver_subject: doorOf(this.#term, this.#self), idle_heartbeat: HEARTBEAT };
    const consumer = await this.#link.js.consumers.getBoundPushConsumer(door);
    const messages = await consumer.consume({ callback: (message) => this.#take(message) });
    void messages.closed().then((error) => this.#fail(error ?? new LinkLost('the mail stopped')));
    void (async () => {
      for await (const { type } of messages.status()) if (type === 'heartbeats_missed') messages.stop();
    })();
    return messages;
  }

  #take(message: JsMsg): void {
    if (this.#isClosed) return;
    const from = message.headers?.get('From') ?? '';
    const sender = this.#senders.get(from) ?? { count: 0, assembly: new Assembly() };
    this.#senders.set(from, sender);
    if (labelOf(message, 'Count') !== ++sender.count) return this.#fail(new LinkLost('some mail was lost'));
    const bytes = sender.assembly.add(message);
    if (bytes) this.#addressee.receive(labelOf(message, 'To'), bytes);
  }

  #fail(error: unknown): void {
    if (this.#isClosed) return;
    this.close();
    this.#addressee.fail(errorFrom(error));
  }
}
