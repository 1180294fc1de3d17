import { getRequestListener } from '@hono/node-server';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { UsageError, errorFrom } from '../../../protocol/errors.ts';
import { Cluster } from '../../api/cluster.ts';
import { Catalog } from '../server/catalog.ts';
import { isLoopback } from '../server/guards.ts';
import { routes } from '../server/routes.ts';
import type { ServeCommand } from './arguments.ts';
import { stopSignal } from './signals.ts';
import { say } from './stderr.ts';

const SHORTEST_TOKEN = 16;
const MOST_CONNECTIONS = 4096;
/** For a whole request to arrive. */
const REQUEST_MS = 120_000;
/** How long the last responses get to leave. */
const GRACE_MS = 200;

/** It listens only once every query has caught up with its streams. A signal stops it with a checkpoint of each. */
export async function serve({ state, port, host, workers, nats, provisions }: ServeCommand): Promise<void> {
  // The token is no argument, since any user of the machine can read those.
  const token = process.env.MANYWORLDS_TOKEN || undefined;
  if (token === undefined && !isLoopback(host))
    throw new UsageError(`Other machines could reach ${host}, so it needs a token. Put one in MANYWORLDS_TOKEN.`);
  if (token !== undefined && !(token.length >= SHORTEST_TOKEN && /^[!-~]+$/.test(token)))
    throw new UsageError(`MANYWORLDS_TOKEN must be ${SHORTEST_TOKEN} or more ASCII characters, with no spaces.`);

  const cluster = await (nats === undefined ? Cluster.start({ workers }) : Cluster.connect(nats, { workers }));
  const http = createServer({ requestTimeout: REQUEST_MS });
  http.maxConnections = MOST_CONNECTIONS;
  let catalog: Catalog | undefined;
  try {
    catalog = await Catalog.open(cluster, state, provisions);
    http.on('request', getRequestListener(routes(catalog, cluster, token).fetch));
    await once(http.listen(port, host), 'listening').catch((error: unknown) => {
      throw new UsageError(`Cannot listen there: ${errorFrom(error).message}. Give another --port or --host.`);
    });
    for (const [name, { failure }] of catalog.queries) if (failure) say(`${name}: ${failure.message}`);
    const stopped = once(stopSignal(), 'abort');
    say(`Listening on http://${host.includes(':') ? `[${host}]` : host}:${(http.address() as AddressInfo).port}`);
    await stopped;
    http.close();
  } finally {
    cluster.giveUpOnOutage();
    await catalog?.close();
    await cluster.close();
  }
  setTimeout(() => http.closeAllConnections(), GRACE_MS).unref();
}
