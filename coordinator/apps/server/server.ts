import { getRequestListener } from '@hono/node-server';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { UsageError, errorFrom } from '../../../protocol/errors.ts';
import { Cluster } from '../../api/cluster.ts';
import { Catalog } from './catalog.ts';
import type { Provisions } from './definition.ts';
import { isLoopback } from './guards.ts';
import { routes } from './routes.ts';

const SHORTEST_TOKEN = 16;
const MOST_CONNECTIONS = 4096;
/** For a whole request to arrive. */
const REQUEST_MS = 120_000;
/** How long the last responses get to leave. */
const GRACE_MS = 200;

export interface ServerOptions {
  readonly state: string;
  /** 0 takes any that is free. */
  readonly port: number;
  readonly host?: string | undefined;
  readonly token?: string | undefined;
  readonly workers?: number | undefined;
  /** The broker whose nodes do the work. */
  readonly nats?: string | undefined;
  readonly provisions?: Provisions;
}

export interface Server {
  readonly url: string;
  /** The queries that could not go on, and why. */
  readonly failures: readonly string[];
  /** Counts the bodies that are in the logs, and saves a checkpoint of every query. */
  close(): Promise<void>;
}

/** It listens only once every query has caught up with its streams. */
export async function startServer(options: ServerOptions): Promise<Server> {
  const { state, port, host = '127.0.0.1', token, workers, nats, provisions = {} } = options;
  if (token === undefined && !isLoopback(host))
    throw new UsageError(`Other machines could reach ${host}, so it needs a token. Put one in MANYWORLDS_TOKEN.`);
  if (token !== undefined && !(token.length >= SHORTEST_TOKEN && /^[!-~]+$/.test(token)))
    throw new UsageError(`MANYWORLDS_TOKEN must be ${SHORTEST_TOKEN} or more ASCII characters, with no spaces.`);

  const cluster = await (nats === undefined ? Cluster.start({ workers }) : Cluster.connect(nats, { workers }));
  let catalog: Catalog | undefined;
  const stop = async (): Promise<void> => {
    cluster.giveUpOnOutage();
    await catalog?.close();
    await cluster.close();
  };
  try {
    catalog = await Catalog.open(cluster, state, provisions);
    const listener = getRequestListener(routes(catalog, cluster, token).fetch);
    const http = createServer({ requestTimeout: REQUEST_MS }, (request, response) => void listener(request, response));
    http.maxConnections = MOST_CONNECTIONS;
    await once(http.listen(port, host), 'listening').catch((error: unknown) => {
      throw new UsageError(`Cannot listen there: ${errorFrom(error).message}. Give another --port or --host.`);
    });
    return {
      url: `http://${host.includes(':') ? `[${host}]` : host}:${(http.address() as AddressInfo).port}`,
      failures: [...catalog.queries].flatMap(([name, { failure }]) => (failure ? `${name}: ${failure.message}` : [])),
      async close() {
        http.close();
        await stop();
        setTimeout(() => http.closeAllConnections(), GRACE_MS).unref();
      },
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
