/**
 * The NATS client, but that closing a connection always ends its socket. Its own leaves one open if the broker never
 * greeted it, or has stopped reading, and that would keep the process alive.
 */
import { once } from 'node:events';
import { createConnection, type Socket } from 'node:net';
import type { ConnectionOptions, NatsConnection } from '@nats-io/transport-node';
import { NatsConnectionImpl, setTransportFactory } from '@nats-io/transport-node/lib/nats-base-client.js';
import { NodeTransport, nodeResolveHost } from '@nats-io/transport-node/lib/node_transport.js';

const NAME = 'manyworlds';

class Transport extends NodeTransport {
  #dialled: Socket | undefined;

  /** The factory is the whole process's, so another's connection may come here too. */
  override async dial(server: { hostname: string; port: number }): Promise<Socket> {
    if (this.options.name !== NAME) return super.dial(server);
    const socket = (this.#dialled = createConnection(server.port, server.hostname).setNoDelay(true));
    await once(socket, 'connect');
    return socket;
  }

  override close(error?: Error): Promise<void> {
    this.#dialled?.destroy();
    return super.close(error);
  }

  override disconnect(): void {
    this.#dialled?.destroy();
    super.disconnect();
  }
}

export function connect(options: ConnectionOptions): Promise<NatsConnection> {
  setTransportFactory({ factory: () => new Transport(), dnsResolveFn: nodeResolveHost });
  return NatsConnectionImpl.connect({ ...options, name: NAME });
}
