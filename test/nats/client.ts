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
      const consumer = await js.consumers.get(await manager.streams.find(subject), { filter_subjects: subject });
      const { num_pending: count } = await consumer.info();
      const answers = [];
      for await (const message of count > 0 ? await consumer.consume() : [])
        if (answers.push(message.json()) === count) break;
      await consumer.delete();
      return answers;
    },
  };
}
