import { once } from 'node:events';
import type { ServeCommand } from '../cli/arguments.ts';
import { stopSignal } from '../cli/signals.ts';
import { say } from '../cli/stderr.ts';
import { startServer } from './server.ts';

/** The token is no argument, since any user of the machine can read those. */
export async function serve(command: ServeCommand): Promise<void> {
  const server = await startServer({ ...command, token: process.env.MANYWORLDS_TOKEN || undefined });
  for (const failure of server.failures) say(failure);
  const stopped = once(stopSignal(), 'abort');
  say(`Listening on ${server.url}`);
  await stopped;
  await server.close();
}
