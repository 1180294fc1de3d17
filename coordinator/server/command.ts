import { setFlagsFromString } from 'node:v8';
import type { ServeCommand } from '../cli/arguments.ts';
import { say } from '../cli/stderr.ts';
import { startServer } from './server.ts';

/** The token is no argument, since any user of the machine can read those. A second signal stops the process as usual. */
export async function serve(command: ServeCommand): Promise<void> {
  // Bodies are buffers that die young, but V8 counts them against a heap that is small. It would collect in full for each.
  setFlagsFromString('--heap-growing-percent=300');
  const server = await startServer({ ...command, token: process.env.MANYWORLDS_TOKEN || undefined });
  for (const failure of server.failures) say(failure);
  const signals = ['SIGINT', 'SIGTERM'] as const;
  const stopped = new Promise((resolve) => signals.forEach((signal) => process.once(signal, resolve)));
  say(`Listening on ${server.url}`);
  await stopped;
  for (const signal of signals) process.removeAllListeners(signal);
  await server.close();
}
