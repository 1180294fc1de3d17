import { setMaxListeners } from 'node:events';
import { appendFile } from 'node:fs/promises';
import type { AnswerOf } from '../operators/answers.ts';
import { ManyworldsError, UsageError } from '../protocol/errors.ts';
import type { WorkerStats } from '../workers/actor.ts';
import { STOPPED, WorkerDeath, type Crew, type Transport } from './crew.ts';
import type { Execution } from './execution.ts';
import { Gate } from './gate.ts';
import type { Credentials } from './nats/access.ts';
import type { Broker } from './nats/broker.ts';
import { checkOptions, type QueryOptions } from './options.ts';
import { Outages } from './outages.ts';
import type { Query } from './query.ts';
import { LateFile } from './recovery/late-file.ts';
import type { SavedState } from './recovery/saved-state.ts';
import { Threads } from './threads.ts';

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
  #crew: Promise<Crew>;
  /** The latest that there has been. */
  #current: Crew | undefined;
  #isHiring = false;
  readonly #running = new Set<Execution>();
  readonly #outages: Outages | undefined;
  readonly #life = new AbortController();
  readonly #stores = new Set<SavedState>();

  private constructor(transport: Transport, broker?: Broker) {
    this.#transport = transport;
    this.#broker = broker;
    this.#crew = this.#startCrew();
    setMaxListeners(0, this.#life.signal);
    const missing = (): string | undefined =>
      broker?.isAway ? `the broker at ${broker.name}` : this.#isHiring ? 'a node' : undefined;
    this.#outages = broker && new Outages(missing, this.#running, this.#life.signal);
  }

  /** On threads of this machine, which finish starting in the background. */
  static async start({ workers }: ClusterOptions = {}): Promise<Cluster> {
    return new Cluster(new Threads(workers)).#ready();
  }

  /** On the nodes that `manyworlds worker` has started on a NATS broker, and any that join later. */
  static async connect(url: string, { workers, ...credentials }: ConnectOptions = {}): Promise<Cluster> {
    const threads = workers === undefined ? undefined : new Threads(workers);
    const [{ Broker }, { Nodes }] = await Promise.all([import('./nats/broker.ts'), import('./nats/nodes.ts')]);
    const broker = await Broker.reach(url, credentials);
    try {
      return await new Cluster(threads ?? (await Nodes.on(broker)), broker).#ready();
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
    const [{ prepareQuery }, { Execution }, { Query }] = await Promise.all([
      import('./resources.ts'),
      import('./execution.ts'),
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
        : await (await import('./nats/subjects.ts')).subjectsOf(this.#brokerFor('A subject'), options);
    const store = state === undefined ? undefined : await this.#openState(state, lateFile);
    const execution = new Execution(
      text,
      statement,
      { crew: () => this.#liveCrew(), closed: this.#life.signal, store, lateFile },
      { ...options, sink: subjects?.publisher ?? options.sink, keeper: subjects?.subscription ?? options.keeper },
    );
    if (!execution.over.aborted) this.#running.add(execution);
    execution.over.addEventListener('abort', () => this.#running.delete(execution));
    return new Query(execution, subjects);
  }

  /** There are no workers to tell of while a new crew is awaited. */
  async stats(): Promise<ClusterStats> {
    this.#checkOpen();
    const crew = this.#liveCrew();
    crew.catch(() => {});
    const current = this.#broker ? this.#current : await crew;
    const gate = new Gate();
    const fail = (): void => gate.fail(new WorkerDeath());
    current?.lost.addEventListener('abort', fail);
    const asked = current && !current.lost.aborted ? current.actors.map((actor) => actor.stats()) : [];
    const workers = await gate.during(Promise.all(asked)).catch(() => []);
    current?.lost.removeEventListener('abort', fail);
    return { queries: this.#running.size, workers };
  }

  /** @internal For a process that has been told to stop: it closes the cluster rather than wait for a broker or a node. */
  giveUpOnOutage(): void {
    this.#outages?.onNext((what) => {
      this.#life.abort(
        new ManyworldsError(
          `Stopped without a last checkpoint, for want of ${what}. The same command goes on from the one before.`,
        ),
      );
      void this.close();
    });
  }

  /** Stops the threads, or leaves the broker. Queries that are still running end with an error. */
  async close(): Promise<void> {
    this.#life.abort(new ManyworldsError(STOPPED));
    if (!this.#broker) await this.#crew.catch(() => {});
    await this.#transport.close();
    // A save that waits for a broker which has gone is ended by closing that.
    const saved = Promise.all([...this.#stores].map((store) => store.close()));
    await this.#broker?.attempt(() => saved);
    this.#broker?.close();
    await saved;
  }

  async #ready(): Promise<this> {
    await this.#crew;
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
      ? await (await import('./nats/storage.ts')).BrokerStorage.open(this.#brokerFor(state), state)
      : await (await import('./recovery/folder.ts')).Folder.open(state);
    const store = new (await import('./recovery/saved-state.ts')).SavedState(storage, lateFile);
    for (const earlier of this.#stores) if (earlier.isClosed) this.#stores.delete(earlier);
    this.#stores.add(store);
    return store;
  }

  async #startCrew(): Promise<Crew> {
    this.#checkOpen();
    this.#isHiring = true;
    const crew = await this.#transport.startCrew().finally(() => (this.#isHiring = false));
    setMaxListeners(0, crew.lost);
    return (this.#current = crew);
  }

  async #liveCrew(): Promise<Crew> {
    this.#checkOpen();
    const next = (crew?: Crew): Crew | Promise<Crew> => (crew && !crew.lost.aborted ? crew : this.#startCrew());
    return (this.#crew = this.#crew.then(next, () => next()));
  }
}
