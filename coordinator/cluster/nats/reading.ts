/** Reading a subject from a sequence number on. Redelivery is out of order, so nothing here is ever acknowledged. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { JsMsg } from '@nats-io/jetstream';
import { errorFrom } from '../../../protocol/errors.ts';
import { Gate } from '../../waiting/gate.ts';
import { LinkLost, type Link } from './link.ts';

const READ_AHEAD_BYTES = 4 << 20;
/** What holding one costs, beside its data. */
const BYTES_A_MESSAGE = 256;
const ABANDONED_MS = 60_000;

/** A subject, and the stream that keeps it. */
export interface Topic {
  readonly stream: string;
  readonly subject: string;
}

/** The messages of a subject in order, for as long as a link lasts. */
export type Reader = Awaited<ReturnType<typeof openReader>>;

export async function openReader(link: Link, { stream, subject }: Topic, from: number, headersOnly = false) {
  const consumer = await link.js.consumers.get(stream, {
    filter_subjects: subject,
    opt_start_seq: from,
    headers_only: headersOnly,
    inactive_threshold: ABANDONED_MS,
  });
  /** How many the broker had after the last that has been taken. */
  let remaining = (await consumer.info(true)).num_pending;
  const messages = await consumer.consume({
    max_bytes: READ_AHEAD_BYTES + 2 * link.maxPayload(),
    expires: 5000,
    abort_on_missing_resource: true,
  });
  const gate = new Gate();
  const unread: JsMsg[] = [];
  let bytes = 0;

  async function pump(): Promise<void> {
    for await (const message of messages) {
      if (unread.push(message) === 1) gate.check();
      bytes += message.data.length + BYTES_A_MESSAGE;
      if (bytes >= READ_AHEAD_BYTES) await gate.until(() => bytes < READ_AHEAD_BYTES);
    }
  }

  /** Waits for a message, and gives all that have come. */
  async function take(): Promise<JsMsg[]> {
    await gate.until(() => unread.length > 0);
    await nextTurn();
    [bytes, remaining] = [0, unread[unread.length - 1].info.pending];
    gate.check();
    return unread.splice(0);
  }

  const close = (): void => gate.fail(new LinkLost());
  link.lost.addEventListener('abort', close);
  gate.failure().catch(() => {
    link.lost.removeEventListener('abort', close);
    messages.stop();
    if (!link.lost.aborted) consumer.delete().catch(() => {});
  });
  pump().then(close, (error: unknown) => gate.fail(new LinkLost(errorFrom(error).message)));
  return { take, close, hasMore: (): boolean => remaining > 0 };
}

/** All that the broker has now. */
export async function* readAll(link: Link, topic: Topic, from: number, headersOnly = false): AsyncGenerator<JsMsg> {
  const reader = await openReader(link, topic, from, headersOnly);
  try {
    while (reader.hasMore()) yield* await reader.take();
  } finally {
    reader.close();
  }
}
