/** A coordinator's workers on other machines. */
import { KEY_GROUPS } from '../../../operators/shared/keys/key-groups.ts';
import { ManyworldsError } from '../../../protocol/errors.ts';
import { COORDINATOR, RemoteCalls } from '../../../workers/remote-calls.ts';
import { Reshuffle, STOPPED, WorkerDeath, type WorkerPool, type Transport } from '../../contract/worker-pool.ts';
import { isOutage, type Broker } from './broker.ts';
import { Leases, SELF, newId, type PoolLease, type NodeLease } from './leases.ts';
import type { Link } from './link.ts';
import { Mailbox, beginTerm, endTerm } from './mailbox.ts';

/** For nodes that were started just before the coordinator. */
const FIRST_NODE_MS = 5000;
const NO_POOL: PoolLease = { ...SELF, term: '', slots: [] };

/** Every node's first thread, then every node's second, so that all get some key groups even if there are too few. */
function slotsOn(nodes: readonly NodeLease[]): PoolLease['slots'] {
  return nodes
    .flatMap(({ id, life, threads }) => Array.from({ length: threads }, (_, thread) => ({ node: id, life, thread })))
    .toSorted((a, b) => a.thread - b.thread)
    .slice(0, KEY_GROUPS);
}

/** What has become of the nodes that a pool was formed from, unless they are all as they were. */
function changeSince(before: readonly NodeLease[], { nodes, expired }: Leases): WorkerDeath | undefined {
  for (const { id, name, life } of before) {
    const now = nodes.find((node) => node.id === id);
    if (expired.has(`node.${id}`)) return new WorkerDeath(`The node ${name} has stopped renewing its lease`);
    if (!now) return new Reshuffle(`The node ${name} has left`);
    if (now.life === life) continue;
    return now.death
      ? new WorkerDeath(`A worker of the node ${name} died: ${now.death}`)
      : new Reshuffle(`The node ${name} has reconnected`);
  }
  const joined = nodes.find(({ id }) => !before.some((node) => node.id === id));
  return joined && new Reshuffle(`The node ${joined.name} has joined`);
}

/** Each pool has all the nodes that there are, and is lost as soon as that changes. */
export class Nodes implements Transport {
  readonly #broker: Broker;
  readonly #id = newId();
  #joined: { readonly link: Link; readonly leases: Promise<Leases> } | undefined;
  #terms = 0;
  #end: ((reason: Error) => Promise<void>) | undefined;

  private constructor(broker: Broker) {
    this.#broker = broker;
  }

  /** Fails unless there is a node, and all are of this release. */
  static async on(broker: Broker): Promise<Nodes> {
    const nodes = new Nodes(broker);
    const start = performance.now();
    const check = async (link: Link): Promise<void> => {
      const leases = await nodes.#leasesOn(link);
      leases.checkVersions();
      await link.gate.until(() => leases.nodes.length > 0 || performance.now() > start + FIRST_NODE_MS);
      if (leases.nodes.length === 0)
        throw new ManyworldsError(
          `The broker at ${broker.name} has no nodes. Start manyworlds worker --nats URL on each machine.`,
        );
    };
    await broker.persist(check).catch((error: Error) => nodes.close().then(() => Promise.reject(error)));
    return nodes;
  }

  startPool(): Promise<WorkerPool> {
    return this.#broker.persist(async (link) => {
      const leases = await this.#leasesOn(link);
      await link.gate.until(() => leases.nodes.length > 0);
      return this.#slot(link, leases);
    });
  }

  async close(): Promise<void> {
    const ended = this.#end?.(new ManyworldsError(STOPPED));
    await this.#broker.attempt(() => Promise.all([ended, this.#joined?.leases.then((leases) => leases.giveUp())]));
  }

  #leasesOn(link: Link): Promise<Leases> {
    if (this.#joined?.link !== link) this.#joined = { link, leases: Leases.join(link, `pool.${this.#id}`, NO_POOL) };
    return this.#joined.leases;
  }

  async #slot(link: Link, leases: Leases): Promise<WorkerPool> {
    const { nodes } = leases;
    const slots = slotsOn(nodes);
    const term = `${this.#id}-${++this.#terms}`;
    const parties = ['coordinator', ...new Set(slots.map(({ node }) => node))];
    await beginTerm(link, term, parties);
    await leases.hold({ ...SELF, term, slots });
    link.lost.throwIfAborted();

    const life = new AbortController();
    const end = (this.#end = async (reason: Error): Promise<void> => {
      if (life.signal.aborted) return;
      life.abort(reason);
      mailbox.close();
      if (!link.lost.aborted) await Promise.allSettled([leases.hold(NO_POOL), endTerm(link, term, parties)]);
    });
    const calls = new RemoteCalls(COORDINATOR, (to, stretches) => mailbox.send(slots[to].node, to, stretches));
    const mailbox = new Mailbox(link, term, 'coordinator', {
      receive: (_, bytes) => void calls.receive(bytes).catch(end),
      fail: (error) => (isOutage(error) ? link.drop() : void end(this.#broker.refusal(error))),
    });
    const cutOff = (): void => void end(new Reshuffle(`The link to the broker at ${this.#broker.name} was lost`));
    link.lost.addEventListener('abort', cutOff, { signal: life.signal });
    leases.onChange = () => {
      const change = changeSince(nodes, leases);
      if (change) void end(change);
    };
    leases.onChange();
    return {
      actors: slots.map((_, worker) => calls.actorAt(worker)),
      lost: life.signal,
      threads: slots.length,
      isRemote: true,
      bytesAWorker: Math.min(...nodes.map(({ bytesAThread }) => bytesAThread)),
    };
  }
}
