/** The entry of a node's thread: a task for each pool that the thread has a slot in, which lasts as long as the slot. */
import { portable } from '../operators/scan/resources.ts';
import { once } from 'node:events';
import { posix } from 'node:path';
import type { MessagePort } from 'node:worker_threads';
import { concatArrays } from '../protocol/columns/arrays.ts';
import { UsageError } from '../protocol/errors.ts';
import type { QuerySpec } from './actor.ts';
import { Host } from './host.ts';
import { remoteCalls } from './remote-calls.ts';

export interface TaskSlot {
  /** Letters come in as bytes, and go out as `Outgoing`. */
  readonly port: MessagePort;
  readonly worker: number;
  readonly workers: number;
  /** The URLs of the extensions that the node was started with. */
  readonly extensions: readonly string[];
}

export type Outgoing = readonly [to: number, bytes: Uint8Array<ArrayBuffer>];

/** Code is never taken from the broker: a node parses the query itself, and runs only its own extensions. */
function vetted(spec: QuerySpec, own: readonly string[]): QuerySpec {
  const extensions = spec.settings.extensions?.map((wanted) => {
    const name = posix.basename(wanted);
    const url = own.find((each) => posix.basename(each) === name);
    if (url === undefined) throw new UsageError(`Start every node with --extension ${name}, as the query uses it.`);
    return url;
  });
  return { ...spec, settings: portable({ ...spec.settings, extensions }) };
}

export default async function fillSlot({ port, worker, workers, extensions }: TaskSlot): Promise<void> {
  const calls = remoteCalls(worker, (to, stretches) =>
    port.postMessage([to, concatArrays(Uint8Array, stretches)] satisfies Outgoing),
  );
  const peers = Array.from({ length: workers }, (_, peer) => (peer === worker ? undefined : calls.actorAt(peer)));
  const host = new Host(peers, (spec) => vetted(spec, extensions));
  port.on('message', (bytes: Uint8Array) => void calls.receive(bytes, host));
  await once(port, 'close');
  host.closeAll();
}
