/** Who is there, and who holds which key groups: entries in the key-value store that their holders keep renewing. */
import { randomBytes } from 'node:crypto';
import { createRequire } from 'node:module';
import { hostname } from 'node:os';
import { StorageType } from '@nats-io/jetstream';
import { Kvm, type KV } from '@nats-io/kv';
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
export class Leases {
  /** The keys that ran out, where others were given up. */
  readonly expired = new Set<string>();
  /** Hears of every renewal and every end. */
  onChange = (): void => {};
  readonly #link: Link;
  readonly #bucket: KV;
  readonly #key: string;
  readonly #all = new Map<string, { readonly lease: Lease; missed: number }>();
  #own: Lease | undefined;
  /** How many of its own renewals in a row have yet to come back. */
  #unheard = 0;
  #renewedAt = performance.now();

  private constructor(link: Link, bucket: KV, key: string) {
    this.#link = link;
    this.#bucket = bucket;
    this.#key = key;
  }

  /** Resolves once it has seen every lease that is older than its own. */
  static async join(link: Link, key: `${'node' | 'pool'}.${string}`, own: Lease): Promise<Leases> {
    const options = { storage: StorageType.Memory, replicas: link.replicas, ttl: LEASE_RENEWALS * RENEW_MS };
    const leases = new Leases(link, await new Kvm(link.js).create('manyworlds-leases', options), key);
    await leases.hold(own);
    await leases.#watch();
    await link.gate.until(() => leases.#all.has(key));
    return leases;
  }

  get nodes(): NodeLease[] {
    return this.#ofKind('node.') as NodeLease[];
  }

  get pools(): PoolLease[] {
    return this.#ofKind('pool.') as PoolLease[];
  }

  /** Throws if anyone else runs another release. Later ones are only passed over, since they will refuse themselves. */
  checkVersions(): void {
    const other = [...this.#all.values()].find(({ lease }) => lease.version !== VERSION)?.lease;
    if (other)
      throw new UsageError(
        `This is manyworlds ${VERSION}, but ${other.name} runs ${other.version}. All that share a broker need the same release.`,
      );
  }

  async hold(own: Lease): Promise<void> {
    this.#own = own;
    await this.#bucket.put(this.#key, JSON.stringify(own));
  }

  async giveUp(): Promise<void> {
    this.#own = undefined;
    await this.#bucket.delete(this.#key);
  }

  #ofKind(prefix: string): Lease[] {
    return [...this.#all].flatMap(([key, { lease }]) =>
      key.startsWith(prefix) && lease.version === VERSION ? lease : [],
    );
  }

  async #watch(): Promise<void> {
    const link = this.#link;
    const entries = await this.#bucket.watch();
    link.lost.throwIfAborted();
    const timer = setInterval(() => this.#renew(), RENEW_MS);
    link.lost.addEventListener('abort', () => {
      clearInterval(timer);
      entries.stop();
    });
    const follow = async (): Promise<void> => {
      for await (const entry of entries) {
        if (entry.operation === 'PUT') this.#all.set(entry.key, { lease: entry.json(), missed: 0 });
        else this.#all.delete(entry.key);
        if (entry.key === this.#key) this.#unheard = 0;
        this.#changed();
      }
    };
    follow().catch(() => link.drop());
  }

  /** Others' silence is counted in renewals, not by the clock, so that a pause of this process is not held against them. */
  #renew(): void {
    const pause = performance.now() - this.#renewedAt;
    this.#renewedAt += pause;
    // The nodes may have given this coordinator up by now, or the watch has gone deaf.
    if (pause > (POOL_RENEWALS / 2) * RENEW_MS || this.#unheard > 2 * LEASE_RENEWALS) return this.#link.drop();
    // While its own renewals do not come back, it is the broker that is slow, and not the others.
    for (const [key, entry] of this.#unheard++ > 0 ? [] : this.#all) {
      if (++entry.missed <= (key.startsWith('pool.') ? POOL_RENEWALS : LEASE_RENEWALS)) continue;
      this.#all.delete(key);
      this.expired.add(key);
    }
    if (this.#own) this.hold(this.#own).catch(() => this.#link.drop());
    this.#changed();
    this.expired.clear();
  }

  #changed(): void {
    this.onChange();
    this.#link.gate.check();
  }
}
