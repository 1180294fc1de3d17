import { createRequire } from 'node:module';
import { MessageChannel, type MessagePort } from 'node:worker_threads';
import type * as piscina from 'piscina';
import { ManyworldsError, errorFrom } from '../protocol/errors.ts';
import type { Actor } from '../workers/actor.ts';
import { actorAt, type Ports } from '../workers/ports.ts';

/** The workers of a cluster. */
export interface Crew {
  readonly actors: readonly Actor[];
  /** Aborts, with the reason, when a worker dies or the crew is stopped. Calls to a dead worker never settle. */
  readonly lost: AbortSignal;
  stop(): Promise<void>;
}

export class WorkerDeath extends ManyworldsError {}

export const STOPPED = 'The cluster was closed.';

export async function startCrew(workers: number): Promise<Crew> {
  const life = new AbortController();
  if (workers > 0) return startThreads(workers, life);
  const { Host } = await import('../workers/host.ts');
  return {
    actors: [new Host([undefined])],
    lost: life.signal,
    stop: async () => life.abort(new ManyworldsError(STOPPED)),
  };
}

function startThreads(workers: number, life: AbortController): Crew {
  const require = createRequire(import.meta.url);
  const { Piscina } = require('piscina') as typeof piscina;
  const each = <T>(make: (worker: number) => T): T[] => Array.from({ length: workers }, (_, worker) => make(worker));
  const toWorkers = each(() => new MessageChannel());
  const between = each((caller) => each((callee) => (caller === callee ? undefined : new MessageChannel())));

  // Piscina has no affinity, so each actor has a pool of one thread to itself.
  const pools = each(
    () => new Piscina({ minThreads: 1, maxThreads: 1, atomics: 'disabled', recordTiming: false, execArgv: [] }),
  );
  const stop = async (reason: Error): Promise<void> => {
    life.abort(reason);
    for (const { port1 } of toWorkers) port1.close();
    await Promise.all(pools.map((pool) => pool.destroy()));
  };
  pools.forEach((pool, worker) => {
    const ports: Ports = {
      coordinator: toWorkers[worker].port2,
      callees: each((callee) => between[worker][callee]?.port1),
      callers: each((caller) => between[caller][worker]?.port2),
    };
    const transferList = [ports.coordinator, ...ports.callees, ...ports.callers].filter(
      (port): port is MessagePort => !!port,
    );
    const die = (cause: unknown): void => {
      if (!life.signal.aborted)
        void stop(
          new WorkerDeath(`Worker ${worker + 1} died: ${errorFrom(cause).message.replace(/\.$/, '')}`, { cause }),
        );
    };
    pool.on('error', die);
    pool
      .run(ports, { filename: require.resolve('#thread'), transferList: transferList as never })
      .then(() => die('it stopped'), die);
  });
  return {
    actors: toWorkers.map(({ port1 }) => actorAt(port1)),
    lost: life.signal,
    stop: () => stop(new ManyworldsError(STOPPED)),
  };
}
