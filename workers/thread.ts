/** The entry of a worker thread: one task that lasts as long as the thread does. */
import { once } from 'node:events';
import { expose, type Endpoint } from 'comlink';
import { Host } from './host.ts';
import { actorAt, type Ports } from './ports.ts';

export default async function work({ coordinator, callees, callers }: Ports): Promise<void> {
  const host = new Host(callees.map((port) => port && actorAt(port)));
  for (const port of [coordinator, ...callers]) if (port) expose(host, port as unknown as Endpoint);
  await once(coordinator, 'close');
}
