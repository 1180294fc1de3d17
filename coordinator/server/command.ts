import { once } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import type { ServeCommand } from '../cli/arguments.ts';
import { stopSignal } from '../cli/signals.ts';
import { say } from '../cli/stderr.ts';
import { startServer } from './server.ts';

/** The token is no argument, since any user of the machine can read those. */
export async function serve(command: ServeCommand): Promise<void> {
  // Bodies are buffers that die young, but V8 counts them against a heap that is small. It would collect in full for each.
  setFlagsFromString('--heap-growing-percent=300');
  const server = await startServer({ ...command, token: process.env.MANYWORLDS_TOKEN || undefined });
  for (const failure of server.failures) say(failure);
  const stopped = once(stopSignal(), 'abort');
  say(`Listening on ${server.url}`);
  await stopped;
  await server.close();
}
