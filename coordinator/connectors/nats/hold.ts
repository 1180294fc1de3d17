import { AckPolicy } from '@nats-io/jetstream';
import type { SavedState } from '../../checkpoint/saved-state.ts';
import type { Broker } from '../../cluster/nats/broker.ts';
import type { Link } from '../../cluster/nats/link.ts';
import { STATES, statesOn } from '../../cluster/nats/lock.ts';

const RECORD_MS = 1000;

type Need = { readonly from: number; readonly state: string };

export interface Holder {
  readonly stream: string;
  readonly store: SavedState;
  /** Whether it also removes the messages that no one needs. */
  readonly trims: boolean;
  /** The first message that a restart could need. It only rises. */
  needed(): number;
}

/** Keeps on record how much of a stream a saved query still needs, so that it is not trimmed, running or not. */
export class Hold {
  readonly #broker: Broker;
  readonly #holder: Holder;
  readonly #key: string;
  #recorded = 0;
  #trimmed = 1;
  #timer: NodeJS.Timeout | undefined;

  private constructor(broker: Broker, holder: Holder) {
    this.#broker = broker;
    this.#holder = holder;
    this.#key = `needs.${holder.stream}.${holder.store.id}`;
  }

  /** Settles once the need is on record. */
  static async take(broker: Broker, holder: Holder, signal: AbortSignal | undefined): Promise<Hold> {
    const hold = new Hold(broker, holder);
    await broker.persist((link) => hold.#record(link), signal);
    hold.#timer = setInterval(() => void broker.attempt((link) => hold.#record(link)), RECORD_MS).unref();
    return hold;
  }

  /** The need stays on record, unless the query will never use the stream again. */
  async stop(isForGood: boolean): Promise<void> {
    clearInterval(this.#timer);
    if (!isForGood) return;
    await this.#broker.attempt(async (link) => {
      await this.#record(link);
      await (await statesOn(link)).delete(this.#key);
    });
  }

  async #record(link: Link): Promise<void> {
    const { stream, store, trims } = this.#holder;
    const from = this.#holder.needed();
    if (from > this.#recorded) {
      if (trims) store.log.sync();
      await (await statesOn(link)).put(this.#key, JSON.stringify({ from, state: store.path } satisfies Need));
      this.#recorded = from;
    }
    if (!trims || from <= this.#trimmed) return;
    const seq = await firstNeeded(link, stream, from);
    if (seq <= this.#trimmed) return;
    await link.manager.streams.purge(stream, { seq });
    this.#trimmed = seq;
  }
}

/** By any saved query, or by any consumer that the stream has now. */
async function firstNeeded(link: Link, stream: string, atMost: number): Promise<number> {
  const { streams, consumers } = link.manager;
  const states = await statesOn(link);
  // Asking the bucket for its keys would leave a consumer behind each time.
  const prefix = `$KV.${STATES}.`;
  const { state } = await streams.info(`KV_${STATES}`, { subjects_filter: `${prefix}needs.${stream}.*` });
  let first = atMost;
  for (const subject of Object.keys(state.subjects ?? {})) {
    const entry = await states.get(subject.slice(prefix.length));
    if (entry?.operation === 'PUT') first = Math.min(first, entry.json<Need>().from);
  }
  for await (const { config, delivered, ack_floor: acknowledged } of consumers.list(stream))
    first = Math.min(first, (config.ack_policy === AckPolicy.None ? delivered : acknowledged).stream_seq + 1);
  return first;
}
