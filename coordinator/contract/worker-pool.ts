/** Workers as the coordinator sees them, wherever they run. */
import { ManyworldsError } from '../../protocol/errors.ts';
import type { Actor } from '../../workers/actor.ts';

/** Workers that share the key groups between them. They are lost together, since every query has state on each. */
export interface WorkerPool {
  readonly actors: readonly Actor[];
  /** Aborts, with the reason, when the pool is lost or stopped. Calls to it then never settle. */
  readonly lost: AbortSignal;
  /** One for each actor, or none if the only one is in the caller's own thread. */
  readonly threads: number;
  /** Whether they are on other machines, which come and go. */
  readonly isRemote: boolean;
  /** The memory that each may use, unless a query says otherwise. */
  readonly bytesAWorker: number;
}

/** Threads, or nodes on a broker. Nothing else differs between the two. */
export interface Transport {
  /** Called at the start, and whenever the last pool has been lost. It waits until there are workers to be had. */
  startPool(): Promise<WorkerPool>;
  close(): Promise<void>;
}

export class WorkerDeath extends ManyworldsError {}

/** The pool was lost through no fault of any input, as when a node joins. */
export class Reshuffle extends WorkerDeath {}

export const STOPPED = 'The cluster was closed.';
