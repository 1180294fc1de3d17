import { setMaxListeners } from 'node:events';
import { appendFile } from 'node:fs/promises';
import type { AnswerOf } from '../../operators/plan/answers.ts';
import { ManyworldsError, UsageError } from '../../protocol/errors.ts';
import type { WorkerStats } from '../../workers/actor.ts';
import { LateFile } from '../checkpoint/late-file.ts';
import type { SavedState } from '../checkpoint/saved-state.ts';
import type { Credentials } from '../cluster/nats/access.ts';
import type { Broker } from '../cluster/nats/broker.ts';
import { Threads } from '../cluster/threads.ts';
import { checkOptions, type QueryOptions } from '../contract/options.ts';
import { STOPPED, type WorkerPool, type Transport } from '../contract/worker-pool.ts';
import type { Job } from '../runtime/job.ts';
import { unlessAborted } from '../waiting/gate.ts';
import type { Query } from './query.ts';

const OUTAGE_SECONDS = 3;

export interface ClusterOptions {
  /** The number of worker threads: by default one a core. With 0, all the work is done in the calling thread. */
  readonly workers?: number | undefined;
}

export interface ConnectOptions extends Credentials {
  /** Has this many threads here do the work. The broker is then only for subjects and state, and needs no nodes. */
  readonly workers?: number | undefined;
}

export interface ClusterStats {
  /** How many are running. */
  readonly queries: number;
  readonly workers: readonly WorkerStats[];
}

/** A set of workers that any number of queries share. */
export class Cluster {
  readonly #transport: Transport;
  readonly #broker: Broker | undefined;
  #pool: Promise<WorkerPool>;
  /** The latest that there has been. */
  #current: WorkerPool | undefined;
  #isStarting = false;
  readonly #running = new Set<Job>();
  #givesUpOnOutage = false;
  readonly #life = new AbortController();
  readonly #stores = new Set<SavedState>();

  private constructor(transport: Transport, broker?: Broker) {
    this.#transport = transport;
    this.#broker = broker;
    this.#pool = this.#startPool();
    setMaxListeners(0, this.#life.signal);
    if (broker) this.#watchForOutages(broker);
  }

  /** On threads of this machine, which finish starting in the background. */
  static async start({ workers }: ClusterOptions = {}): Promise<Cluster> {
    return new Cluster(new Threads(workers)).#ready();
  }

  /** On the nodes that `manyworlds worker` has started on a NATS broker, and any that join later. */
  static async connect(url: string, { workers, ...credentials }: ConnectOptions = {}): Promise<Cluster> {
    const threads = workers === undefined ? undefined : new Threads(workers);
    const [{ reachBroker }, { nodesOn }] = await Promise.all([
      import('../cluster/nats/broker.ts'),
      import('../cluster/nats/nodes.ts'),
    ]);
    const broker = await reachBroker(url, credentials);
    try {
      return await new Cluster(threads ?? (await nodesOn(broker)), broker).#ready();
    } catch (error) {
      broker.close();
      throw error;
    }
  }

  /** How many threads there are, on all the machines. */
  get workers(): number {
    return this.#current?.threads ?? 0;
  }

  /** Fails at once for bad syntax. Whether the query fits the columns shows with the first rows. */
  async query<const Text extends string>(text: Text, options: QueryOptions = {}): Promise<Query<AnswerOf<Text>>> {
    checkOptions(options);
    // These load while the threads start.
    const [{ prepareQuery }, { Job }, { Query }] = await Promise.all([
      import('../connectors/resources.ts'),
      import('../runtime/job.ts'),
      import('./query.ts'),
    ]);
    const statement = await prepareQuery(text, options);
    this.#checkOpen();
    options.signal?.throwIfAborted();
    const { state, late, subscribe, publish } = options;
    if (typeof late === 'string')
      await appendFile(late, '').catch((error: Error) =>
        Promise.reject(new UsageError(`Cannot keep late rows in ${late}: ${error.message}`)),
      );
    const lateFile = typeof late === 'string' ? new LateFile(late) : undefined;
    const subjects =
      (subscribe ?? publish) === undefined
        ? undefined
        : await (await import('../connectors/nats/subjects.ts')).subjectsOf(this.#brokerFor('A subject'), options);
    const store = state === undefined ? undefined : await this.#openState(state, lateFile);
    const isLocal = this.#transport instanceof Threads;
    const home = { pool: () => this.#livePool(), isLocal, closed: this.#life.signal, store, lateFile };
    const sink = subjects?.publisher ?? options.sink;
    const job = new Job(text, statement, home, { ...options, sink, keeper: subjects?.subscription ?? options.keeper });
    if (!job.over.aborted) this.#running.add(job);
    job.over.addEventListener('abort', () => this.#running.delete(job));
    return new Query(job, subjects);
  }

  /** There are no workers to tell of while a new pool is awaited. */
  async stats(): Promise<ClusterStats> {
    this.#checkOpen();
    const pool = this.#livePool();
    pool.catch(() => {});
    const current = this.#broker ? this.#current : await pool;
    const asked = current && !current.lost.aborted ? current.actors.map((actor) => actor.stats()) : [];
    const workers = await unlessAborted(Promise.all(asked), current?.lost).catch(() => []);
    return { queries: this.#running.size, workers };
  }

  /** @internal For a process that has been told to stop: it closes the cluster rather than wait for a broker or a node. */
  giveUpOnOutage(): void {
    this.#givesUpOnOutage = true;
  }

  /** Stops the threads, or leaves the broker. Queries that are still running end with an error. */
  async close(): Promise<void> {
    this.#life.abort(new ManyworldsError(STOPPED));
    if (!this.#broker) await this.#pool.catch(() => {});
    await this.#transport.close();
    // A save that waits for a broker which has gone is ended by closing that.
    const saved = Promise.all([...this.#stores].map((store) => store.close()));
    await this.#broker?.attempt(() => saved);
    this.#broker?.close();
    await saved;
  }

  /** Tells the queries when they have been waiting a few seconds for the broker or for a node. */
  #watchForOutages(broker: Broker): void {
    let seconds = 0;
    const timer = setInterval(() => {
      seconds = broker.isAway || this.#isStarting ? seconds + 1 : 0;
      const what = broker.isAway ? `the broker at ${broker.name}` : 'a node';
      if (seconds === OUTAGE_SECONDS) for (const job of this.#running) job.notify(`Waiting for ${what}.`);
      if (seconds < OUTAGE_SECONDS || !this.#givesUpOnOutage) return;
      const message = `Stopped without a last checkpoint, for want of ${what}. The same command goes on from the one before.`;
      this.#life.abort(new ManyworldsError(message));
      void this.close();
    }, 1000).unref();
    this.#life.signal.addEventListener('abort', () => clearInterval(timer));
  }

  async #ready(): Promise<this> {
    await this.#pool;
    return this;
  }

  #checkOpen(): void {
    if (this.#life.signal.aborted) throw new UsageError(STOPPED);
  }

  #brokerFor(what: string): Broker {
    if (this.#broker) return this.#broker;
    throw new UsageError(`${what} needs a broker: give --nats URL, or use Cluster.connect.`);
  }

  async #openState(state: string, lateFile: LateFile | undefined): Promise<SavedState> {
    const storage = state.startsWith('nats:')
      ? await (await import('../cluster/nats/storage.ts')).openBrokerStorage(this.#brokerFor(state), state)
      : await (await import('../checkpoint/folder.ts')).openFolder(state);
    const store = new (await import('../checkpoint/saved-state.ts')).SavedState(storage, lateFile);
    for (const earlier of this.#stores) if (earlier.isClosed) this.#stores.delete(earlier);
    this.#stores.add(store);
    return store;
  }

  async #startPool(): Promise<WorkerPool> {
    this.#checkOpen();
    this.#isStarting = true;
    const pool = await this.#transport.startPool().finally(() => (this.#isStarting = false));
    setMaxListeners(0, pool.lost);
    return (this.#current = pool);
  }

  async #livePool(): Promise<WorkerPool> {
    this.#checkOpen();
    const next = (pool?: WorkerPool): WorkerPool | Promise<WorkerPool> =>
      pool && !pool.lost.aborted ? pool : this.#startPool();
    return (this.#pool = this.#pool.then(next, () => next()));
  }
}
