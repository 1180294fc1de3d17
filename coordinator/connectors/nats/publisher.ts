import type { Table } from '../../../protocol/columns/columns.ts';
import { ManyworldsError, errorFrom, grouped } from '../../../protocol/errors.ts';
import type { SavedState } from '../../checkpoint/saved-state.ts';
import type { Broker } from '../../cluster/nats/broker.ts';
import { newId } from '../../cluster/nats/leases.ts';
import type { Link } from '../../cluster/nats/link.ts';
import { headersFrom, labelOf, roomIn } from '../../cluster/nats/pieces.ts';
import { Reader, type Topic } from '../../cluster/nats/reading.ts';
import type { QueryOptions, Sink } from '../../contract/options.ts';
import { Hold } from './hold.ts';

const MOST_AT_ONCE = 512;
const [RUN, SEQUENCE] = ['Manyworlds-Run', 'Manyworlds-Sequence'];

type Mark = {
  /** How many answers the query has given. */
  count: number;
  /** How many of them the broker is known to have. It is more, for a while, after a restart. */
  published: number;
  /** Any later ones that it has stand after this place in the stream. */
  after: number;
};

/** What a publisher has to know of its query. */
interface SinkContext {
  readonly options: QueryOptions;
  readonly store: SavedState | undefined;
  notify(notice: string): void;
  end(error: Error): void;
}

/**
 * Publishes each answer exactly once, as JSON. The broker takes one only if it has just taken the one before, so it always has
 * the first so many. Whenever there is doubt about how many, the subject itself says: each carries its run and its number.
 */
export class Publisher implements Sink {
  readonly #broker: Broker;
  readonly #topic: Topic;
  #run = newId();
  #mark: Mark = { count: 0, published: 0, after: 0 };
  /** The link on which the mark is known to be right. */
  #sure: Link | undefined;
  /** It shrinks when another writer's messages come between. */
  #atOnce = MOST_AT_ONCE;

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
  async *relay(batches: AsyncIterable<object[]>, context: SinkContext): AsyncGenerator<object[], void> {
    const { store, options } = context;
    let hold: Hold | undefined;
    try {
      for await (const answers of batches) {
        try {
          this.#run = store?.run ?? this.#run;
          // A restart has to find the latest answer, even if a query that reads the subject has done with it.
          const needed = (): number => Math.max(1, this.#mark.after);
          hold ??=
            store && (await Hold.take(this.#broker, { ...this.#topic, store, trims: false, needed }, options.signal));
          await this.#broker.persist((link) => this.#publishAll(link, answers, context), options.signal);
        } catch (error) {
          context.end(errorFrom(error));
          throw error;
        }
        this.#mark.count += answers.length;
        yield answers;
      }
    } finally {
      await hold?.stop(store?.isFinished === true);
    }
  }

  async #publishAll(link: Link, answers: readonly object[], context: SinkContext): Promise<void> {
    const mark = this.#mark;
    if (link !== this.#sure) await this.#catchUp(link, context);
    for (let done; (done = mark.published - mark.count) < answers.length;) {
      await context.store?.confirm();
      await this.#publish(link, answers.slice(done, done + this.#atOnce));
    }
  }

  async #catchUp(link: Link, context: SinkContext): Promise<void> {
    const mark = this.#mark;
    const { first_seq: first, last_seq: last } = (await link.manager.streams.info(this.#topic.stream)).state;
    const { published, after } = mark;
    if (!this.#sure && !context.store?.isRestart) mark.after = last;
    else {
      for await (const message of (await Reader.open(link, this.#topic, after + 1, true)).rest())
        if (message.headers?.get(RUN) === this.#run)
          [mark.published, mark.after] = [labelOf(message, SEQUENCE), message.seq];
      if (mark.published === published && first > after + 1)
        context.notify(
          `The broker has removed messages of ${this.#topic.subject}, so answers after number ${published} may come again.`,
        );
    }
    this.#sure = link;
  }

  /** As many of them as the broker takes in a row, which is at least one. */
  async #publish(link: Link, answers: readonly object[]): Promise<void> {
    const mark = this.#mark;
    const idOf = (sequence: number): string => `${this.#run}-${sequence}`;
    const publish = async (answer: object, at: number) => {
      const sequence = mark.published + at + 1;
      const body = Buffer.from(JSON.stringify(answer));
      if (body.length > roomIn(link))
        throw new ManyworldsError(
          `An answer of ${grouped(body.length)} bytes is too large for the broker. RETURN less, or raise its max_payload.`,
        );
      return link.js.publish(this.#topic.subject, body, {
        headers: headersFrom({ [RUN]: this.#run, [SEQUENCE]: sequence }),
        msgID: idOf(sequence),
        expect: at > 0 ? { lastMsgID: idOf(sequence - 1) } : {},
      });
    };
    const outcomes = await link.gate.during(Promise.allSettled(answers.map(publish)));
    for (const [at, outcome] of outcomes.entries()) {
      if (outcome.status === 'rejected') {
        if (at === 0) throw errorFrom(outcome.reason);
        this.#atOnce = at;
        return;
      }
      mark.published++;
      mark.after = Math.max(mark.after, outcome.value.seq);
    }
    this.#atOnce = Math.min(2 * this.#atOnce, MOST_AT_ONCE);
  }
}
