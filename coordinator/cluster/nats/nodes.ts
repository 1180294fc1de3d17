/** A coordinator's workers on other machines. */
import { KEY_GROUPS } from '../../../operators/shared/keys/key-groups.ts';
import { ManyworldsError } from '../../../protocol/errors.ts';
import { COORDINATOR, remoteCalls } from '../../../workers/remote-calls.ts';
import { Reshuffle, STOPPED, WorkerDeath, type WorkerPool, type Transport } from '../../contract/worker-pool.ts';
import { isOutage, type Broker } from './broker.ts';
import { SELF, joinLeases, newId, type Leases, type NodeLease, type PoolLease } from './leases.ts';
import type { Link } from './link.ts';
import { beginTerm, openMailbox } from './mailbox.ts';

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
function changeSince(before: readonly NodeLease[], leases: Leases): WorkerDeath | undefined {
  const nodes = leases.nodes();
  for (const { id, name, life } of before) {
    const now = nodes.find((node) => node.id === id);
    if (leases.expired.has(`node.${id}`)) return new WorkerDeath(`The node ${name} has stopped renewing its lease`);
    if (!now) return new Reshuffle(`The node ${name} has left`);
    if (now.life === life) continue;
    if (now.death) return new WorkerDeath(`A worker of the node ${name} died: ${now.death}`);
    return new Reshuffle(`The node ${name} has reconnected`);
  }
  const joined = nodes.find(({ id }) => !before.some((node) => node.id === id));
  return joined && new Reshuffle(`The node ${joined.name} has joined`);
}

/**
 * Each pool has all the nodes that there are, and is lost as soon as that changes. This fails unless there is a node, and
 * all are of this release.
 */
export async function nodesOn(broker: Broker): Promise<Transport> {
  const id = newId();
  const deadline = performance.now() + FIRST_NODE_MS;
  let joined: { readonly link: Link; readonly leases: Promise<Leases> } | undefined;
  let terms = 0;
  let endLatest: ((reason: Error) => Promise<void>) | undefined;

  function leasesOn(link: Link): Promise<Leases> {
    if (joined?.link !== link) joined = { link, leases: joinLeases(link, `pool.${id}`, NO_POOL) };
    return joined.leases;
  }

  async function checkNodes(link: Link): Promise<void> {
    const leases = await leasesOn(link);
    leases.checkVersions();
    await link.gate.until(() => leases.nodes().length > 0 || performance.now() > deadline);
    if (leases.nodes().length === 0)
      throw new ManyworldsError(
        `The broker at ${broker.name} has no nodes. Start manyworlds worker --nats URL on each machine.`,
      );
  }

  async function formPool(link: Link): Promise<WorkerPool> {
    const leases = await leasesOn(link);
    await link.gate.until(() => leases.nodes().length > 0);
    const nodes = leases.nodes();
    const slots = slotsOn(nodes);
    const term = `${id}-${++terms}`;
    const endTerm = await beginTerm(link, term, ['coordinator', ...new Set(slots.map(({ node }) => node))]);
    await leases.hold({ ...SELF, term, slots });
    link.lost.throwIfAborted();

    const life = new AbortController();
    const end = (endLatest = async (reason: Error): Promise<void> => {
      if (life.signal.aborted) return;
      life.abort(reason);
      mailbox.close();
      if (!link.lost.aborted) await Promise.allSettled([leases.hold(NO_POOL), endTerm()]);
    });
    const calls = remoteCalls(COORDINATOR, (to, stretches) => mailbox.send(slots[to].node, to, stretches));
    const mailbox = openMailbox(link, term, 'coordinator', {
      receive: (_, bytes) => void calls.receive(bytes).catch(end),
      fail: (error) => (isOutage(error) ? link.drop() : void end(broker.refusal(error))),
    });
    const cutOff = (): void => void end(new Reshuffle(`The link to the broker at ${broker.name} was lost`));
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

  async function close(): Promise<void> {
    const ended = endLatest?.(new ManyworldsError(STOPPED));
    await broker.attempt(() => Promise.all([ended, joined?.leases.then((leases) => leases.hold(undefined))]));
  }

  await broker.persist(checkNodes).catch((error: Error) => close().then(() => Promise.reject(error)));
  return { startPool: () => broker.persist(formPool), close };
}
