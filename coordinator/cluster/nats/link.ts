import { readFile } from 'node:fs/promises';
import { setMaxListeners } from 'node:events';
import {
  JetStreamApiCodes,
  JetStreamApiError,
  jetstreamManager,
  type JetStreamClient,
  type JetStreamManager,
  type StreamConfig,
  type StreamInfo,
} from '@nats-io/jetstream';
import { credsAuthenticator, nkeyAuthenticator, type NatsConnection } from '@nats-io/transport-node';
import { unreadable } from '../../connectors/byte-readers.ts';
import { Gate } from '../../waiting/gate.ts';
import type { Access } from './access.ts';
import { connect } from './socket.ts';

const CONNECT_MS = 3000;
const REQUEST_MS = 10_000;
const PING_MS = 3000;

/** Whatever was under way may or may not have been done, and can be tried again on a new link. */
export class LinkLost extends Error {}

export const hasCode = (error: unknown, code: keyof typeof JetStreamApiCodes): boolean =>
  error instanceof JetStreamApiError && error.code === JetStreamApiCodes[code];

const secretIn = async (path: string): Promise<Uint8Array> =>
  Buffer.from(
    (await readFile(path, 'utf8').catch((error: unknown) => Promise.reject(unreadable(path, error)))).trim() + '\n',
  );

/**
 * One connection to the broker. It is never repaired, since no one could tell what was lost in the gap: whatever
 * depends on it ends with it, and starts again on the next.
 */
export class Link {
  readonly js: JetStreamClient;
  readonly manager: JetStreamManager;
  /** Fails when the link is lost. */
  readonly gate = new Gate();
  readonly #connection: NatsConnection;
  readonly #servers: number;
  readonly #life = new AbortController();

  private constructor(connection: NatsConnection, manager: JetStreamManager, servers: number) {
    this.#servers = servers;
    this.#connection = connection;
    this.manager = manager;
    this.js = manager.jetstream();
    setMaxListeners(0, this.lost);
    void connection.closed().then(() => this.drop());
  }

  static async open({ creds, nkey, ...access }: Access): Promise<Link> {
    const authenticator = [
      ...(creds === undefined ? [] : [credsAuthenticator(await secretIn(creds))]),
      ...(nkey === undefined ? [] : [nkeyAuthenticator((await secretIn(nkey)).subarray(0, -1))]),
    ];
    const settings = { reconnect: false, timeout: CONNECT_MS, noAsyncTraces: true };
    const connection = await connect({ ...access, ...settings, authenticator, pingInterval: PING_MS, maxPingOut: 3 });
    try {
      return new Link(connection, await jetstreamManager(connection, { timeout: REQUEST_MS }), access.servers.length);
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  get lost(): AbortSignal {
    return this.#life.signal;
  }

  /** The most bytes in one message. */
  get maxPayload(): number {
    return this.#connection.info?.max_payload ?? 1 << 20;
  }

  /** Three where the URL lists that many servers of a cluster, so that it can lose one. */
  get replicas(): number {
    return this.#connection.info?.cluster && this.#servers >= 3 ? 3 : 1;
  }

  /** A stream that is there already stays as its owner has set it up. */
  stream(config: Partial<StreamConfig> & { name: string }): Promise<StreamInfo> {
    const { streams } = this.manager;
    return streams
      .info(config.name)
      .catch((error: unknown) =>
        hasCode(error, 'StreamNotFound')
          ? streams.add({ ...config, num_replicas: this.replicas })
          : Promise.reject(error as Error),
      );
  }

  drop(): void {
    const reason = new LinkLost();
    this.#life.abort(reason);
    this.gate.fail(reason);
    void this.#connection.close();
  }
}
