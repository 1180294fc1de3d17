import { once } from 'node:events';
import { rmSync, statSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { UsageError } from '../../protocol/errors.ts';

/**
 * Keeps other processes on this machine out of a folder, and gives the function that lets them in again. The lock is a
 * local socket that takes no data: unlike a lock file, it is gone the moment that its process is, however that ends.
 */
export async function lockFolder(folder: string): Promise<() => void> {
  const { dev, ino } = statSync(folder);
  const name = `manyworlds-state-${dev}-${ino}`;
  const nameless = { linux: `\0${name}`, win32: `\\\\.\\pipe\\${name}` }[process.platform as string];
  const address = nameless ?? join(tmpdir(), name);
  if (!nameless) {
    const probe = connect(address);
    await once(probe, 'connect').then(
      () => probe.destroy(),
      () => rmSync(address, { force: true }),
    );
  }
  const server = createServer((socket) => socket.destroy())
    .listen(address)
    .unref();
  await once(server, 'listening').catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'EADDRINUSE'
      ? new UsageError(`Another run is using ${folder}. Stop it first, or give this one a folder of its own.`)
      : error;
  });
  return () => void server.close();
}
