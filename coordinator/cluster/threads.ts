/** Workers on this machine. */
import { createRequire } from 'node:module';
import { availableParallelism, totalmem } from 'node:os';
import { MessageChannel } from 'node:worker_threads';
import { Piscina } from 'piscina';
import { KEY_GROUPS } from '../../operators/shared/keys/key-groups.ts';
import { ManyworldsError, UsageError, errorFrom, quoted } from '../../protocol/errors.ts';
import type { Actor } from '../../workers/actor.ts';
import { actorAt, type Ports } from '../../workers/ports.ts';
import { STOPPED, WorkerDeath, type WorkerPool, type Transport } from '../contract/worker-pool.ts';

const MEMORY_SHARE = 0.75;

export const memoryForEach = (threads: number): number =>
  (MEMORY_SHARE * Math.min(totalmem(), process.constrainedMemory() || Infinity)) / threads;

/** By default there is one a core. */
export function checkedCount(workers = Math.min(availableParallelism(), KEY_GROUPS), fewest = 0): number {
  if (Number.isInteger(workers) && workers >= fewest && workers <= KEY_GROUPS) return workers;
  throw new UsageError(
    `The number of workers must be a whole number from ${fewest} to ${KEY_GROUPS}, not ${quoted(workers)}.`,
  );
}

/** Piscina has no affinity, so each thread is a pool by itself. Its tasks are long, and share the thread. */
export function startThread(entry: '#thread' | '#task-slot'): Piscina {
  return new Piscina({
    filename: createRequire(import.meta.url).resolve(entry),
    minThreads: 1,
    maxThreads: 1,
    concurrentTasksPerWorker: Infinity,
    atomics: 'disabled',
    recordTiming: false,
    execArgv: [],
  });
}

/** With no threads, the one worker is in the caller's own. */
export class Threads implements Transport {
  readonly #count: number;
  #stop = async (_reason: Error): Promise<void> => {};

  constructor(count: number | undefined) {
    this.#count = checkedCount(count);
  }

  async startPool(): Promise<WorkerPool> {
    const life = new AbortController();
    this.#stop = async (reason) => life.abort(reason);
    const threads = this.#count;
    const actors = threads > 0 ? this.#start(life) : [new (await import('../../workers/host.ts')).Host([undefined])];
    return { actors, lost: life.signal, threads, isRemote: false, bytesAWorker: memoryForEach(actors.length) };
  }

  close(): Promise<void> {
    return this.#stop(new ManyworldsError(STOPPED));
  }

  #start(life: AbortController): Actor[] {
    const each = <T>(make: (worker: number) => T): T[] => Array.from({ length: this.#count }, (_, at) => make(at));
    const toWorkers = each(() => new MessageChannel());
    const between = each((caller) => each((callee) => (caller === callee ? undefined : new MessageChannel())));
    const threads = each(() => startThread('#thread'));
    const stop = (this.#stop = async (reason: Error): Promise<void> => {
      life.abort(reason);
      for (const { port1 } of toWorkers) port1.close();
      await Promise.all(threads.map((thread) => thread.destroy()));
    });
    threads.forEach((thread, worker) => {
      const ports: Ports = {
        coordinator: toWorkers[worker].port2,
        callees: each((callee) => between[worker][callee]?.port1),
        callers: each((caller) => between[caller][worker]?.port2),
      };
      const transferList = [ports.coordinator, ...ports.callees, ...ports.callers].filter(Boolean);
      const die = (cause: unknown): void => {
        const why = errorFrom(cause).message.replace(/\.$/, '');
        if (!life.signal.aborted) void stop(new WorkerDeath(`Worker ${worker + 1} died: ${why}`, { cause }));
      };
      thread.on('error', die);
      thread.run(ports, { transferList: transferList as never }).then(() => die('it stopped'), die);
    });
    return toWorkers.map(({ port1 }) => actorAt(port1));
  }
}
