import type { Table } from '../../protocol/columns.ts';
import { ManyworldsError, errorFrom, grouped } from '../../protocol/errors.ts';
import type { Execution } from '../execution.ts';
import type { Sink } from '../options.ts';
import type { Broker } from './broker.ts';
import { newId } from './leases.ts';
import type { Link } from './link.ts';
import { headersFrom, labelOf, roomIn } from './pieces.ts';
import { Reader, type Topic } from './reading.ts';

const ANSWERS_AT_ONCE = 512;

type Mark = {
  /** How many answers the query has given. */
  count: number;
  /** How many of them the broker is known to have. It is more, for a while, after a restart. */
  published: number;
  /** Any later ones that it has stand after this place in the stream. */
  after: number;
};

/**
 * Publishes each answer exactly once, as JSON. Answers go in order down one link, so the broker always has the first so
 * many. Whenever there is doubt about how many, the subject itself says: each carries its run and its number.
 */
export class Publisher implements Sink {
  readonly #broker: Broker;
  readonly #topic: Topic;
  #mark: Mark = { count: 0, published: 0, after: 0 };
  /** The link on which the mark is known to be right. */
  #sure: Link | undefined;

  constructor(broker: Broker, topic: Topic) {
    this.#broker = broker;
    this.#topic = topic;
  }

  secure(): Table {
    return { ...this.#mark };
  }

  restore(point: Table | undefined): void {
    this.#mark = { ...this.#mark, ...point };
  }

  /** Passes on the answers once they are published. */
  async *relay(batches: AsyncIterable<object[]>, execution: Execution): AsyncGenerator<object[], void> {
    const { folder, options } = execution;
    const own = newId();
    for await (const answers of batches) {
      for (let at = 0; at < answers.length; at += ANSWERS_AT_ONCE) {
        const some = answers.slice(at, at + ANSWERS_AT_ONCE);
        const publish = async (link: Link): Promise<void> => {
          await folder?.confirm();
          if (link !== this.#sure) await this.#catchUp(link, folder?.id ?? own, !this.#sure && !folder?.isRestart);
          await this.#publish(link, folder?.id ?? own, some);
        };
        await this.#broker.persist(publish, options.signal).catch((error: unknown) => {
          execution.end(errorFrom(error));
          throw error;
        });
        this.#mark.count += some.length;
      }
      yield answers;
    }
  }

  async #catchUp(link: Link, run: string, isNew: boolean): Promise<void> {
    const mark = this.#mark;
    if (isNew) mark.after = (await link.manager.streams.info(this.#topic.stream)).state.last_seq;
    else {
      for await (const message of (await Reader.open(link, this.#topic, mark.after + 1, true)).rest()) {
        if (message.headers?.get('Manyworlds-Run') === run) mark.published = labelOf(message, 'Manyworlds-Sequence');
        mark.after = message.seq;
      }
    }
    this.#sure = link;
  }

  async #publish(link: Link, run: string, answers: readonly object[]): Promise<void> {
    const mark = this.#mark;
    const bodies = answers
      .slice(Math.max(0, mark.published - mark.count))
      .map((answer) => Buffer.from(JSON.stringify(answer)));
    const huge = bodies.find(({ length }) => length > roomIn(link));
    if (huge)
      throw new ManyworldsError(
        `An answer of ${grouped(huge.length)} bytes is too large for the broker. RETURN less, or raise its max_payload.`,
      );
    const receipts = await Promise.all(
      bodies.map((body, at) => {
        const sequence = mark.published + at + 1;
        const headers = headersFrom({ 'Manyworlds-Run': run, 'Manyworlds-Sequence': sequence });
        return link.js.publish(this.#topic.subject, body, { headers, msgID: `${run}-${sequence}` });
      }),
    );
    mark.published += bodies.length;
    mark.after = Math.max(mark.after, ...receipts.map(({ seq }) => seq));
  }
}
