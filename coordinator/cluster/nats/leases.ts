/** Who is there, and who holds which key groups: entries in the key-value store that their holders keep renewing. */
import { randomBytes } from 'node:crypto';
import { createRequire } from 'node:module';
import { hostname } from 'node:os';
import { StorageType } from '@nats-io/jetstream';
import { Kvm } from '@nats-io/kv';
import { UsageError } from '../../../protocol/errors.ts';
import type { Link } from './link.ts';

export const RENEW_MS = 1000;
/** A lease ends when it has missed this many renewals. */
export const LEASE_RENEWALS = 5;
/** A coordinator gets longer, as its program may keep it busy, and waiting for it costs only memory. */
const POOL_RENEWALS = 30;

const { version: VERSION } = createRequire(import.meta.url)('#package') as { version: string };

export const SELF: Holder = { version: VERSION, name: `${hostname()}/${process.pid}` };

export const newId = (): string => randomBytes(8).toString('hex');

/** Every release will have these two fields, so that it can tell the others what it is. */
interface Holder {
  readonly version: string;
  /** Its machine and process. */
  readonly name: string;
}

export interface NodeLease extends Holder {
  readonly id: string;
  /** Goes up whenever the node has lost its state. */
  readonly life: number;
  /** What ended the last life, if a worker died. */
  readonly death?: string | undefined;
  readonly threads: number;
  readonly bytesAThread: number;
}

/** Key group g is leased to `slots[ownerOf(g, slots.length)]`, for as long as the term stays the same. */
export interface PoolLease extends Holder {
  readonly term: string;
  readonly slots: readonly { readonly node: string; readonly life: number; readonly thread: number }[];
}

type Lease = NodeLease | PoolLease;

/** One holder's own lease, and its view of all the others, for as long as a link lasts. */
export type Leases = Awaited<ReturnType<typeof joinLeases>>;

/** Resolves once it has seen every lease that is older than its own. */
export async function joinLeases(link: Link, ownKey: `${'node' | 'pool'}.${string}`, first: Lease) {
  const options = { storage: StorageType.Memory, replicas: link.replicas, ttl: LEASE_RENEWALS * RENEW_MS };
  const bucket = await new Kvm(link.js).create('manyworlds-leases', options);
  const all = new Map<string, { readonly lease: Lease; missed: number }>();
  let own: Lease | undefined;
  /** How many of its own renewals in a row have yet to come back. */
  let unheard = 0;
  let renewedAt = performance.now();

  const ofKind = (prefix: string): Lease[] =>
    [...all].flatMap(([key, { lease }]) => (key.startsWith(prefix) && lease.version === VERSION ? lease : []));

  const leases = {
    /** The keys that ran out, as opposed to being given up. It has them only during `onChange`. */
    expired: new Set<string>(),
    /** Hears of every renewal and every end. */
    onChange: (): void => {},
    nodes: () => ofKind('node.') as NodeLease[],
    pools: () => ofKind('pool.') as PoolLease[],

    /** Throws if anyone else runs another release. Later ones are only passed over, since they will refuse themselves. */
    checkVersions(): void {
      const other = [...all.values()].find(({ lease }) => lease.version !== VERSION)?.lease;
      if (other)
        throw new UsageError(
          `This is manyworlds ${VERSION}, but ${other.name} runs ${other.version}. All that share a broker need the same release.`,
        );
    },

    /** With no lease, it gives up the one that it has. */
    async hold(lease: Lease | undefined): Promise<void> {
      own = lease;
      await (lease ? bucket.put(ownKey, JSON.stringify(lease)) : bucket.delete(ownKey));
    },
  };

  /** Others' silence is counted in renewals, not by the clock, so that a pause of this process is not held against them. */
  function renew(): void {
    const pause = performance.now() - renewedAt;
    renewedAt += pause;
    // The nodes may have given this coordinator up by now, or the watch has gone deaf.
    if (pause > (POOL_RENEWALS / 2) * RENEW_MS || unheard > 2 * LEASE_RENEWALS) return link.drop();
    // While its own renewals do not come back, it is the broker that is slow, and not the others.
    for (const [key, entry] of unheard++ > 0 ? [] : all) {
      if (++entry.missed <= (key.startsWith('pool.') ? POOL_RENEWALS : LEASE_RENEWALS)) continue;
      all.delete(key);
      leases.expired.add(key);
    }
    if (own) leases.hold(own).catch(() => link.drop());
    leases.onChange();
    link.gate.check();
    leases.expired.clear();
  }

  async function follow(): Promise<void> {
    for await (const entry of entries) {
      if (entry.operation === 'PUT') all.set(entry.key, { lease: entry.json(), missed: 0 });
      else all.delete(entry.key);
      if (entry.key === ownKey) unheard = 0;
      leases.onChange();
      link.gate.check();
    }
  }

  await leases.hold(first);
  const entries = await bucket.watch();
  link.lost.throwIfAborted();
  const timer = setInterval(renew, RENEW_MS);
  link.lost.addEventListener('abort', () => {
    clearInterval(timer);
    entries.stop();
  });
  follow().catch(() => link.drop());
  await link.gate.until(() => all.has(ownKey));
  return leases;
}
