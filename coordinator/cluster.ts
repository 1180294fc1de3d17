import { setMaxListeners } from 'node:events';
import { appendFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import type { AnswerOf } from '../operators/answers.ts';
import { KEY_GROUPS } from '../operators/keys/key-groups.ts';
import { ManyworldsError, UsageError, quoted } from '../protocol/errors.ts';
import type { WorkerStats } from '../workers/actor.ts';
import { STOPPED, startCrew, type Crew } from './crew.ts';
import { Gate } from './gate.ts';
import { checkOptions, type QueryOptions } from './options.ts';
import type { Query } from './query.ts';
import { LateFile } from './recovery/late-file.ts';
import type { StateFolder } from './recovery/state-folder.ts';

export interface ClusterOptions {
  /** The number of worker threads: by default one a core. With 0, all the work is done in the calling thread. */
  readonly workers?: number | undefined;
}

export interface ClusterStats {
  /** How many are running. */
  readonly queries: number;
  readonly workers: readonly WorkerStats[];
}

/** A set of workers that any number of queries share. */
export class Cluster {
  readonly workers: number;
  #crew: Promise<Crew>;
  #queries = 0;
  readonly #life = new AbortController();
  readonly #folders = new Set<StateFolder>();

  private constructor(workers: number) {
    this.workers = workers;
    this.#crew = startCrew(workers);
    setMaxListeners(0, this.#life.signal);
  }

  /** The threads finish starting in the background. */
  static async start({
    workers = Math.min(availableParallelism(), KEY_GROUPS),
  }: ClusterOptions = {}): Promise<Cluster> {
    if (!Number.isInteger(workers) || workers < 0 || workers > KEY_GROUPS) {
      throw new UsageError(
        `The number of workers must be a whole number from 0 to ${KEY_GROUPS}, not ${quoted(workers)}.`,
      );
    }
    const cluster = new Cluster(workers);
    await cluster.#crew;
    return cluster;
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
    await this.#liveCrew();
    options.signal?.throwIfAborted();
    const { state, late } = options;
    if (typeof late === 'string')
      await appendFile(late, '').catch((error: Error) =>
        Promise.reject(new UsageError(`Cannot keep late rows in ${late}: ${error.message}`)),
      );
    const lateFile = typeof late === 'string' ? new LateFile(late) : undefined;
    const folder =
      state === undefined
        ? undefined
        : await (await import('./recovery/state-folder.ts')).StateFolder.open(state, lateFile);
    for (const earlier of this.#folders) if (earlier.isClosed) this.#folders.delete(earlier);
    if (folder) this.#folders.add(folder);
    const execution = new Execution(
      text,
      statement,
      { crew: () => this.#liveCrew(), closed: this.#life.signal, folder, lateFile },
      options,
    );
    this.#queries++;
    execution.over.addEventListener('abort', () => this.#queries--);
    return new Query(execution);
  }

  async stats(): Promise<ClusterStats> {
    const { actors, lost } = await this.#liveCrew();
    const gate = new Gate();
    const fail = (): void => gate.fail(lost.reason as Error);
    lost.addEventListener('abort', fail);
    const workers = await gate.during(Promise.all(actors.map((actor) => actor.stats())));
    lost.removeEventListener('abort', fail);
    return { queries: this.#queries, workers };
  }

  /** Stops the threads. Queries that are still running end with an error. */
  async close(): Promise<void> {
    this.#life.abort(new ManyworldsError(STOPPED));
    await Promise.all([...this.#folders].map((folder) => folder.close()));
    await (await this.#crew).stop();
  }

  /** After a worker's death all are replaced, since every query has state on each. */
  async #liveCrew(): Promise<Crew> {
    if (this.#life.signal.aborted) throw new UsageError(STOPPED);
    this.#crew = this.#crew.then((crew) => (crew.lost.aborted ? startCrew(this.workers) : crew));
    const crew = await this.#crew;
    setMaxListeners(0, crew.lost);
    return crew;
  }
}
