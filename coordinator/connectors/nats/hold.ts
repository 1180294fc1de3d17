import { AckPolicy } from '@nats-io/jetstream';
import type { SavedState } from '../../checkpoint/saved-state.ts';
import type { Broker } from '../../cluster/nats/broker.ts';
import { STATES, type Link } from '../../cluster/nats/link.ts';

const RECORD_MS = 1000;

type Need = { readonly from: number; readonly state: string };

export interface Holder {
  readonly stream: string;
  readonly store: SavedState;
  /** Whether it also removes the messages that no one needs. */
  readonly trims: boolean;
  /** The first message that a restart could need. It only rises. */
  readonly needed: () => number;
}

/** The need stays on record, unless the query will never use the stream again. */
export type EndHold = (isForGood: boolean) => Promise<void>;

/**
 * Keeps on record how much of a stream a saved query still needs, so that it is not trimmed, running or not. It settles
 * once the need is on record.
 */
export async function hold(broker: Broker, holder: Holder, signal: AbortSignal | undefined): Promise<EndHold> {
  const { stream, store, trims, needed } = holder;
  const key = `needs.${stream}.${store.id}`;
  let recorded = 0;
  let trimmed = 1;

  async function record(link: Link): Promise<void> {
    const from = needed();
    if (from > recorded) {
      if (trims) store.storage.log.sync();
      await (await link.states()).put(key, JSON.stringify({ from, state: store.storage.name } satisfies Need));
      recorded = from;
    }
    if (!trims || from <= trimmed) return;
    const seq = await firstNeeded(link, stream, from);
    if (seq <= trimmed) return;
    await link.manager.streams.purge(stream, { seq });
    trimmed = seq;
  }

  await broker.persist(record, signal);
  const timer = setInterval(() => void broker.attempt(record), RECORD_MS).unref();
  return async (isForGood) => {
    clearInterval(timer);
    if (!isForGood) return;
    await broker.attempt(async (link) => {
      await record(link);
      await (await link.states()).delete(key);
    });
  };
}

/** By any saved query, or by any consumer that the stream has now. */
async function firstNeeded(link: Link, stream: string, atMost: number): Promise<number> {
  const { streams, consumers } = link.manager;
  const states = await link.states();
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
