import { once } from 'node:events';
import { startServer } from '../server/server.ts';
import type { ServeCommand } from './arguments.ts';
import { stopSignal } from './signals.ts';
import { say } from './stderr.ts';

/** The token is no argument, since any user of the machine can read those. */
export async function serve(command: ServeCommand): Promise<void> {
  const server = await startServer({ ...command, token: process.env.MANYWORLDS_TOKEN || undefined });
  for (const failure of server.failures) say(failure);
  const stopped = once(stopSignal(), 'abort');
  say(`Listening on ${server.url}`);
  await stopped;
  await server.close();
}
