import { setTimeout as sleep } from 'node:timers/promises';
import { ManyworldsError, UsageError } from '../../../protocol/errors.ts';
import { Turns } from '../../waiting/turns.ts';
import type { Broker } from './broker.ts';
import { LEASE_RENEWALS, RENEW_MS, SELF, newId } from './leases.ts';
import { hasCode, type Link } from './link.ts';

const LEASE_MS = LEASE_RENEWALS * RENEW_MS;
const POLL_MS = 250;

type Holding = { readonly id: string; readonly name: string };

/**
 * Keeps a state to one coordinator at a time. Each renewal names the revision that it replaces, so one that wakes after
 * another has taken over cannot renew, and stops before it writes.
 */
export type Lock = Awaited<ReturnType<typeof takeLock>>;

/** If it is held, this waits to see whether the holder is still there. */
export async function takeLock(broker: Broker, state: string, name: string) {
  const key = `lock.${name}`;
  const own: Holding = { id: newId(), name: SELF.name };
  const turns = new Turns();
  let renewedAt = -Infinity;

  const inUse = (holder: string): Error =>
    new UsageError(`Another run, ${holder}, is using ${state}. Stop it first, or give this one a name of its own.`);

  async function take(link: Link): Promise<void> {
    const states = await link.states();
    const first = await states.get(key);
    const until = performance.now() + LEASE_MS;
    let entry = first;
    while (entry?.length && entry.json<Holding>().id !== own.id && performance.now() < until) {
      if (entry.revision !== first?.revision) throw inUse(entry.json<Holding>().name);
      await sleep(POLL_MS);
      entry = await states.get(key);
    }
    const previousSeq = entry?.length ? first?.revision : (entry?.revision ?? 0);
    await states.put(key, JSON.stringify(own), { previousSeq }).catch((error: unknown) => {
      throw hasCode(error, 'StreamWrongLastSequence') ? inUse('another process') : error;
    });
  }

  async function replace(link: Link, value: string): Promise<void> {
    const states = await link.states();
    const entry = await states.get(key);
    if (!entry?.length || entry.json<Holding>().id !== own.id)
      throw new ManyworldsError(`Another run has taken over ${state}, as this one was silent for too long.`);
    await states.put(key, value, { previousSeq: entry.revision });
  }

  const renew = (link: Link, unlessWithin: number): Promise<void> =>
    turns.take(async () => {
      const now = performance.now();
      if (now < renewedAt + unlessWithin) return;
      await link.gate.during(replace(link, JSON.stringify(own)));
      renewedAt = now;
    });

  await broker.persist(take);
  const timer = setInterval(() => void broker.attempt((link) => renew(link, RENEW_MS / 2)), RENEW_MS).unref();
  return {
    /** Throws unless no one else can take over for a while yet. */
    confirm: (link: Link): Promise<void> => renew(link, LEASE_MS / 2),
    async release(): Promise<void> {
      clearInterval(timer);
      await broker.attempt((link) => turns.take(() => replace(link, '')));
    },
  };
}
