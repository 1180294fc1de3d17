/** What a producer and a reader of answers do, with nothing but a NATS client. */
import { setTimeout as sleep } from 'node:timers/promises';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';

export async function clientOf({ url }) {
  const connection = await connect({ servers: url, reconnectTimeWait: 100, maxReconnectAttempts: -1 });
  const manager = await jetstreamManager(connection);
  const js = manager.jetstream();
  let sent = 0;
  const streamOf = async (subject) => manager.streams.info(await manager.streams.find(subject));
  return {
    manager,
    streamOf,
    close: () => connection.close(),
    /** Tries until the broker has it, once. */
    async publish(subject, body, headers) {
      for (const msgID = String(++sent); ; await sleep(100)) {
        if (await js.publish(subject, body, { msgID, headers, timeout: 2000 }).catch(() => {})) return;
      }
    },
    async answersOn(subject) {
      const { config, state } = await streamOf(subject);
      const answers = [];
      if (state.messages === 0) return answers;
      for await (const message of await (await js.consumers.get(config.name)).consume()) {
        if (answers.push(message.json()) === state.messages) break;
      }
      return answers;
    },
  };
}
