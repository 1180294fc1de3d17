/** `manyworlds worker`: a machine's threads, offered to every coordinator on a broker. */
import { MessageChannel, type MessagePort } from 'node:worker_threads';
import type { Piscina } from 'piscina';
import { errorFrom, plural } from '../../../protocol/errors.ts';
import { COORDINATOR } from '../../../workers/remote-calls.ts';
import type { Outgoing, TaskSlot } from '../../../workers/task-slot.ts';
import { WorkerDeath } from '../../contract/worker-pool.ts';
import { startThread } from '../thread.ts';
import { memoryForEach } from '../threads.ts';
import { isOutage, type Broker } from './broker.ts';
import { Leases, SELF, newId, type PoolLease, type NodeLease } from './leases.ts';
import type { Link } from './link.ts';
import { Mailbox } from './mailbox.ts';

export interface NodeOptions {
  readonly threads: number;
  /** The URLs of the modules that queries may use. */
  readonly extensions: readonly string[];
  readonly notify: (notice: string) => void;
}

/** The main thread only renews the lease and carries the mail, so that no work can make it miss either. */
export class Node {
  readonly #broker: Broker;
  readonly #options: NodeOptions;
  readonly #threads: Piscina[];
  readonly #id = newId();
  #life = 0;
  #death: string | undefined;
  #leases: Leases | undefined;

  constructor(broker: Broker, options: NodeOptions) {
    this.#broker = broker;
    this.#options = options;
    // A thread's death is heard of through its tasks.
    this.#threads = Array.from({ length: options.threads }, () => startThread('#task-slot').on('error', () => {}));
  }

  /** Works until the signal aborts, and then leaves. */
  async work(signal: AbortSignal): Promise<void> {
    try {
      await this.#broker.persist((link) => this.#live(link, signal), signal);
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      await this.#broker.attempt(async () => this.#leases?.giveUp());
      this.#broker.close();
      await Promise.all(this.#threads.map((thread) => thread.destroy()));
    }
  }

  /** Any trouble ends the link, and with it every slot. The node then comes back in a new life, with no state. */
  async #live(link: Link, signal: AbortSignal): Promise<void> {
    const { threads, notify } = this.#options;
    const life = ++this.#life;
    const own: NodeLease = {
      ...SELF,
      id: this.#id,
      life,
      death: this.#death,
      threads,
      bytesAThread: memoryForEach(threads),
    };
    const isFirst = !this.#leases;
    const leases = (this.#leases = await Leases.join(link, `node.${this.#id}`, own));
    if (isFirst) leases.checkVersions();
    this.#death = undefined;
    notify(
      `${isFirst ? 'Joined' : 'Rejoined'} ${this.#broker.name} as ${SELF.name}, with ${plural(threads, 'worker')}.`,
    );

    const terms = new Map<string, () => void>();
    leases.onChange = () => {
      const pools = leases.pools.filter(({ slots }) =>
        slots.some((slot) => slot.node === this.#id && slot.life === life),
      );
      for (const [term, leave] of terms) if (!pools.some((pool) => pool.term === term) && terms.delete(term)) leave();
      for (const pool of pools) if (!terms.has(pool.term)) terms.set(pool.term, this.#fillSlot(link, pool));
    };
    leases.onChange();
    await link.gate
      .until(() => false)
      .finally(() => {
        leases.onChange = () => {};
        for (const leave of terms.values()) leave();
        if (!signal.aborted) notify(`Lost the link to ${this.#broker.name}, and trying again.`);
      });
  }

  /** Takes this node's slots in a pool, and gives the function that leaves them. */
  #fillSlot(link: Link, { term, slots }: PoolLease): () => void {
    const ports = new Map<number, MessagePort>();
    const receive = (worker: number, bytes: Uint8Array<ArrayBuffer>): void =>
      ports.get(worker)?.postMessage(bytes, [bytes.buffer]);
    const fail = (error: Error): void => {
      if (link.lost.aborted) return;
      if (!isOutage(error)) this.#death = error.message;
      this.#options.notify(`Starting afresh: ${error.message}.`);
      link.drop();
    };
    const mailbox = new Mailbox(link, term, this.#id, { receive, fail });
    for (const [worker, { node, thread }] of slots.entries()) {
      if (node !== this.#id) continue;
      const { port1, port2: port } = new MessageChannel();
      ports.set(worker, port1);
      port1.on('message', ([to, bytes]: Outgoing) =>
        ports.has(to)
          ? receive(to, bytes)
          : mailbox.send(to === COORDINATOR ? 'coordinator' : slots[to].node, to, [bytes]),
      );
      const slot: TaskSlot = { port, worker, workers: slots.length, extensions: this.#options.extensions };
      this.#threads[thread]
        .run(slot, { transferList: [port] as never })
        .catch((error: unknown) => fail(new WorkerDeath(errorFrom(error).message.replace(/\.$/, ''))));
    }
    return () => {
      mailbox.close();
      for (const port of ports.values()) port.close();
    };
  }
}
