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
export class Reader {
  /** How many the broker had after the last that has been taken. */
  remaining = 0;
  readonly #gate = new Gate();
  #bunch: JsMsg[] = [];
  #bytes = 0;

  static async open(link: Link, { stream, subject }: Topic, from: number, headersOnly = false): Promise<Reader> {
    const reader = new Reader();
    const consumer = await link.js.consumers.get(stream, {
      filter_subjects: subject,
      opt_start_seq: from,
      headers_only: headersOnly,
      inactive_threshold: ABANDONED_MS,
    });
    reader.remaining = (await consumer.info(true)).num_pending;
    const messages = await consumer.consume({
      max_bytes: READ_AHEAD_BYTES + 2 * link.maxPayload,
      expires: 5000,
      abort_on_missing_resource: true,
    });
    const stop = (): void => reader.close();
    link.lost.addEventListener('abort', stop);
    reader.#gate
      .until(() => false)
      .catch(() => {
        link.lost.removeEventListener('abort', stop);
        messages.stop();
        if (!link.lost.aborted) consumer.delete().catch(() => {});
      });
    void reader
      .#pump(messages)
      .then(stop, (error: unknown) => reader.#gate.fail(new LinkLost(errorFrom(error).message)));
    return reader;
  }

  /** Waits for a message, and gives all that have come. */
  async take(): Promise<JsMsg[]> {
    await this.#gate.until(() => this.#bunch.length > 0);
    await nextTurn();
    const bunch = this.#bunch;
    [this.#bunch, this.#bytes, this.remaining] = [[], 0, bunch[bunch.length - 1].info.pending];
    this.#gate.check();
    return bunch;
  }

  /** All that the broker has now. It closes the reader. */
  async *rest(): AsyncGenerator<JsMsg> {
    try {
      while (this.remaining > 0) yield* await this.take();
    } finally {
      this.close();
    }
  }

  close(): void {
    this.#gate.fail(new LinkLost());
  }

  async #pump(messages: AsyncIterable<JsMsg>): Promise<void> {
    for await (const message of messages) {
      if (this.#bunch.push(message) === 1) this.#gate.check();
      this.#bytes += message.data.length + BYTES_A_MESSAGE;
      if (this.#bytes >= READ_AHEAD_BYTES) await this.#gate.until(() => this.#bytes < READ_AHEAD_BYTES);
    }
  }
}
