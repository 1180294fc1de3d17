/** Actors at the other end of a message port. */
import type { MessagePort } from 'node:worker_threads';
import { wrap, type Endpoint } from 'comlink';
import type { Actor } from './actor.ts';

/** The ports that one worker thread is started with. */
export interface Ports {
  readonly coordinator: MessagePort;
  /** A port to each worker that this one can call, with a gap for itself. */
  readonly callees: readonly (MessagePort | undefined)[];
  readonly callers: readonly (MessagePort | undefined)[];
}

export function actorAt(port: MessagePort): Actor {
  return wrap(port as unknown as Endpoint) as unknown as Actor;
}
