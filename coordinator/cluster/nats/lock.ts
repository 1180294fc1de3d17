import { setTimeout as sleep } from 'node:timers/promises';
import { Kvm, type KV } from '@nats-io/kv';
import { ManyworldsError, UsageError, errorFrom } from '../../../protocol/errors.ts';
import { Turns } from '../../waiting/turns.ts';
import type { Broker } from './broker.ts';
import { LEASE_RENEWALS, RENEW_MS, SELF, newId } from './leases.ts';
import { hasCode, type Link } from './link.ts';

const LEASE_MS = LEASE_RENEWALS * RENEW_MS;
const POLL_MS = 250;

/** The bucket of what outlasts a restart of the broker: who holds each state, and how far each has read. */
export const STATES = 'manyworlds-states';

const buckets = new WeakMap<Link, Promise<KV>>();

export function statesOn(link: Link): Promise<KV> {
  if (!buckets.has(link))
    buckets.set(link, new Kvm(link.js).create(STATES, { allow_direct: false, replicas: link.replicas }));
  return buckets.get(link) as Promise<KV>;
}

type Holding = { readonly id: string; readonly name: string };

/**
 * Keeps a state to one coordinator at a time. Each renewal names the revision that it replaces, so one that wakes after
 * another has taken over cannot renew, and stops before it writes.
 */
export class Lock {
  readonly #broker: Broker;
  readonly #state: string;
  readonly #key: string;
  readonly #own: Holding = { id: newId(), name: SELF.name };
  readonly #turns = new Turns();
  #timer: NodeJS.Timeout | undefined;
  #renewedAt = -Infinity;

  private constructor(broker: Broker, state: string, name: string) {
    this.#broker = broker;
    this.#state = state;
    this.#key = `lock.${name}`;
  }

  /** If it is held, this waits to see whether the holder is still there. */
  static async take(broker: Broker, state: string, name: string): Promise<Lock> {
    const lock = new Lock(broker, state, name);
    await broker.persist((link) => lock.#take(link));
    lock.#timer = setInterval(() => void broker.attempt((link) => lock.#renew(link, RENEW_MS / 2)), RENEW_MS).unref();
    return lock;
  }

  /** Throws unless no one else can take over for a while yet. */
  confirm(link: Link): Promise<void> {
    return this.#renew(link, LEASE_MS / 2);
  }

  async release(): Promise<void> {
    clearInterval(this.#timer);
    await this.#broker.attempt((link) => this.#turns.take(() => this.#replace(link, '')));
  }

  async #take(link: Link): Promise<void> {
    const states = await statesOn(link);
    const first = await states.get(this.#key);
    const until = performance.now() + LEASE_MS;
    let entry = first;
    while (entry?.length && entry.json<Holding>().id !== this.#own.id && performance.now() < until) {
      if (entry.revision !== first?.revision) throw this.#inUse(entry.json<Holding>().name);
      await sleep(POLL_MS);
      entry = await states.get(this.#key);
    }
    await states
      .put(this.#key, JSON.stringify(this.#own), {
        previousSeq: entry?.length ? first?.revision : (entry?.revision ?? 0),
      })
      .catch((error: unknown) =>
        Promise.reject(hasCode(error, 'StreamWrongLastSequence') ? this.#inUse('another process') : errorFrom(error)),
      );
  }

  #renew(link: Link, unlessWithin: number): Promise<void> {
    return this.#turns.take(async () => {
      const now = performance.now();
      if (now < this.#renewedAt + unlessWithin) return;
      await link.gate.during(this.#replace(link, JSON.stringify(this.#own)));
      this.#renewedAt = now;
    });
  }

  async #replace(link: Link, value: string): Promise<void> {
    const states = await statesOn(link);
    const entry = await states.get(this.#key);
    if (!entry?.length || entry.json<Holding>().id !== this.#own.id)
      throw new ManyworldsError(`Another run has taken over ${this.#state}, as this one was silent for too long.`);
    await states.put(this.#key, value, { previousSeq: entry.revision });
  }

  #inUse(holder: string): Error {
    return new UsageError(
      `Another run, ${holder}, is using ${this.#state}. Stop it first, or give this one a name of its own.`,
    );
  }
}
