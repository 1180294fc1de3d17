/** `manyworlds worker`: a machine's threads, offered to every coordinator on a broker. */
import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { errorFrom, plural } from '../../../protocol/errors.ts';
import { COORDINATOR } from '../../../workers/remote-calls.ts';
import type { Outgoing, TaskSlot } from '../../../workers/task-slot.ts';
import { memoryForEach, startThread } from '../threads.ts';
import { isOutage, type Broker } from './broker.ts';
import { SELF, joinLeases, newId, type Leases, type NodeLease, type PoolLease } from './leases.ts';
import type { Link } from './link.ts';
import { openMailbox } from './mailbox.ts';

export interface NodeOptions {
  readonly threads: number;
  /** The URLs of the modules that queries may use. */
  readonly extensions: readonly string[];
  readonly notify: (notice: string) => void;
}

/**
 * Works until the signal aborts, and then leaves. The main thread only renews the lease and carries the mail, so that no
 * work can make it miss either.
 */
export async function runNode(broker: Broker, options: NodeOptions, signal: AbortSignal): Promise<void> {
  const { threads, extensions, notify } = options;
  // A thread's death is heard of through its tasks.
  const running = Array.from({ length: threads }, () => startThread('#task-slot').on('error', () => {}));
  const id = newId();
  let lives = 0;
  let death: string | undefined;
  let joined: Leases | undefined;

  /** Any trouble ends the link, and with it every slot. The node then comes back in a new life, with no state. */
  async function live(link: Link): Promise<void> {
    const life = ++lives;
    const own: NodeLease = { ...SELF, id, life, death, threads, bytesAThread: memoryForEach(threads) };
    const isFirst = !joined;
    const leases = (joined = await joinLeases(link, `node.${id}`, own));
    if (isFirst) leases.checkVersions();
    death = undefined;
    notify(`${isFirst ? 'Joined' : 'Rejoined'} ${broker.name} as ${SELF.name}, with ${plural(threads, 'worker')}.`);

    const terms = new Map<string, () => void>();
    leases.onChange = () => {
      const pools = leases.pools().filter(({ slots }) => slots.some((slot) => slot.node === id && slot.life === life));
      for (const [term, leave] of terms) if (!pools.some((pool) => pool.term === term) && terms.delete(term)) leave();
      for (const pool of pools) if (!terms.has(pool.term)) terms.set(pool.term, fillSlots(link, pool));
    };
    leases.onChange();
    await link.gate.failure().finally(() => {
      leases.onChange = () => {};
      for (const leave of terms.values()) leave();
      if (!signal.aborted) notify(`Lost the link to ${broker.name}, and trying again.`);
    });
  }

  /** Takes this node's slots in a pool, and gives the function that leaves them. */
  function fillSlots(link: Link, { term, slots }: PoolLease): () => void {
    const ports = new Map<number, MessagePort>();
    const receive = (worker: number, bytes: Uint8Array<ArrayBuffer>): void =>
      ports.get(worker)?.postMessage(bytes, [bytes.buffer]);
    const fail = (error: Error): void => {
      if (link.lost.aborted) return;
      if (!isOutage(error)) death = error.message;
      notify(`Starting afresh: ${error.message}.`);
      link.drop();
    };
    const mailbox = openMailbox(link, term, id, { receive, fail });
    const route = ([to, bytes]: Outgoing): void =>
      ports.has(to)
        ? receive(to, bytes)
        : mailbox.send(to === COORDINATOR ? 'coordinator' : slots[to].node, to, [bytes]);
    for (const [worker, { node, thread }] of slots.entries()) {
      if (node !== id) continue;
      const { port1, port2: port } = new MessageChannel();
      ports.set(worker, port1.on('message', route));
      running[thread]
        .run({ port, worker, workers: slots.length, extensions } satisfies TaskSlot, { transferList: [port] as never })
        .catch((error: unknown) => fail(new Error(errorFrom(error).message.replace(/\.$/, ''))));
    }
    return () => {
      mailbox.close();
      for (const port of ports.values()) port.close();
    };
  }

  try {
    await broker.persist(live, signal);
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    await broker.attempt(async () => joined?.hold(undefined));
    broker.close();
    await Promise.all(running.map((thread) => thread.destroy()));
  }
}
