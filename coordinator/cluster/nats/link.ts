import { setMaxListeners } from 'node:events';
import { readFile } from 'node:fs/promises';
import { JetStreamApiCodes, JetStreamApiError, jetstreamManager, type StreamConfig } from '@nats-io/jetstream';
import { Kvm, type KV } from '@nats-io/kv';
import { credsAuthenticator, nkeyAuthenticator } from '@nats-io/transport-node';
import { unreadable } from '../../connectors/byte-readers.ts';
import { Gate } from '../../waiting/gate.ts';
import type { Access } from './access.ts';
import { connect } from './socket.ts';

const CONNECT_MS = 3000;
const REQUEST_MS = 10_000;
const PING_MS = 3000;

/** The bucket of what outlasts a restart of the broker: who holds each state, and how far each has read. */
export const STATES = 'manyworlds-states';

/** Whatever was under way may or may not have been done, and can be tried again on a new link. */
export class LinkLost extends Error {}

export const hasCode = (error: unknown, code: keyof typeof JetStreamApiCodes): boolean =>
  error instanceof JetStreamApiError && error.code === JetStreamApiCodes[code];

async function secretIn(path: string): Promise<Uint8Array> {
  const text = await readFile(path, 'utf8').catch((error: unknown) => Promise.reject(unreadable(path, error)));
  return Buffer.from(`${text.trim()}\n`);
}

/**
 * One connection to the broker. It is never repaired, since no one could tell what was lost in the gap: whatever
 * depends on it ends with it, and starts again on the next.
 */
export type Link = Awaited<ReturnType<typeof openLink>>;

export async function openLink({ creds, nkey, ...access }: Access) {
  const authenticator = [
    ...(creds === undefined ? [] : [credsAuthenticator(await secretIn(creds))]),
    ...(nkey === undefined ? [] : [nkeyAuthenticator((await secretIn(nkey)).subarray(0, -1))]),
  ];
  const settings = { reconnect: false, timeout: CONNECT_MS, noAsyncTraces: true };
  const connection = await connect({ ...access, ...settings, authenticator, pingInterval: PING_MS, maxPingOut: 3 });
  const manager = await jetstreamManager(connection, { timeout: REQUEST_MS }).catch(async (error: unknown) => {
    await connection.close();
    throw error;
  });
  const life = new AbortController();
  const lost: AbortSignal = life.signal;
  let states: Promise<KV> | undefined;
  const link = {
    manager,
    js: manager.jetstream(),
    lost,
    /** Fails when the link is lost. */
    gate: new Gate(),
    /** The most bytes in one message. */
    maxPayload: (): number => connection.info?.max_payload ?? 1 << 20,
    /** Three where the URL lists that many servers of a cluster, so that it can lose one. */
    replicas: connection.info?.cluster && access.servers.length >= 3 ? 3 : 1,

    states(): Promise<KV> {
      return (states ??= new Kvm(link.js).create(STATES, { allow_direct: false, replicas: link.replicas }));
    },

    /** A stream that is there already stays as its owner has set it up. */
    async ensureStream(config: Partial<StreamConfig> & { name: string }): Promise<void> {
      await manager.streams.info(config.name).catch((error: unknown) => {
        if (!hasCode(error, 'StreamNotFound')) throw error;
        return manager.streams.add({ ...config, num_replicas: link.replicas });
      });
    },

    drop(): void {
      life.abort(new LinkLost());
      link.gate.fail(lost.reason as Error);
      void connection.close();
    },
  };
  setMaxListeners(0, lost);
  void connection.closed().then(() => link.drop());
  return link;
}
