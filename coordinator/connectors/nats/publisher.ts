import { ManyworldsError, errorFrom, grouped } from '../../../protocol/errors.ts';
import type { Broker } from '../../cluster/nats/broker.ts';
import { newId } from '../../cluster/nats/leases.ts';
import type { Link } from '../../cluster/nats/link.ts';
import { headersFrom, labelOf, roomIn } from '../../cluster/nats/pieces.ts';
import { readAll, type Topic } from '../../cluster/nats/reading.ts';
import type { Sink } from '../../contract/options.ts';
import { hold, type EndHold } from './hold.ts';
import type { SubjectContext } from './subscription.ts';

const MOST_AT_ONCE = 512;
const [RUN, SEQUENCE] = ['Manyworlds-Run', 'Manyworlds-Sequence'];

/**
 * Publishes each answer exactly once, as JSON. The broker takes one only if it has just taken the one before, so it always has
 * the first so many. Whenever there is doubt about how many, the subject itself says: each carries its run and its number.
 */
export function publisherTo(broker: Broker, topic: Topic) {
  const mark = {
    /** How many answers the query has given. */
    count: 0,
    /** How many of them the broker is known to have. It is more, for a while, after a restart. */
    published: 0,
    /** Any later ones that it has stand after this place in the stream. */
    after: 0,
  };
  let run = newId();
  /** The link on which the mark is known to be right. */
  let sure: Link | undefined;
  /** It shrinks when another writer's messages come between. */
  let atOnce = MOST_AT_ONCE;

  /** Passes on the answers once they are published. */
  async function* relay(batches: AsyncIterable<object[]>, context: SubjectContext): AsyncGenerator<object[], void> {
    const { store, options } = context;
    // A restart has to find the latest answer, even if a query that reads the subject has done with it.
    const needed = (): number => Math.max(1, mark.after);
    let endHold: EndHold | undefined;
    try {
      for await (const answers of batches) {
        try {
          run = store?.run ?? run;
          endHold ??= store && (await hold(broker, { ...topic, store, trims: false, needed }, options.signal));
          await broker.persist((link) => publishAll(link, answers, context), options.signal);
        } catch (error) {
          context.end(errorFrom(error));
          throw error;
        }
        mark.count += answers.length;
        yield answers;
      }
    } finally {
      await endHold?.(store?.isFinished === true);
    }
  }

  async function publishAll(link: Link, answers: readonly object[], context: SubjectContext): Promise<void> {
    if (link !== sure) await catchUp(link, context);
    for (let done; (done = mark.published - mark.count) < answers.length;) {
      await context.store?.storage.confirm?.();
      await publishSome(link, answers.slice(done, done + atOnce));
    }
  }

  async function catchUp(link: Link, context: SubjectContext): Promise<void> {
    const { first_seq: first, last_seq: last } = (await link.manager.streams.info(topic.stream)).state;
    const { published, after } = mark;
    if (!sure && !context.store?.isRestart) mark.after = last;
    else {
      for await (const message of readAll(link, topic, after + 1, true))
        if (message.headers?.get(RUN) === run) [mark.published, mark.after] = [labelOf(message, SEQUENCE), message.seq];
      if (mark.published === published && first > after + 1)
        context.notify(
          `The broker has removed messages of ${topic.subject}, so answers after number ${published} may come again.`,
        );
    }
    sure = link;
  }

  /** As many of them as the broker takes in a row, which is at least one. */
  async function publishSome(link: Link, answers: readonly object[]): Promise<void> {
    const publish = async (answer: object, at: number) => {
      const sequence = mark.published + at + 1;
      const body = Buffer.from(JSON.stringify(answer));
      if (body.length > roomIn(link))
        throw new ManyworldsError(
          `An answer of ${grouped(body.length)} bytes is too large for the broker. RETURN less, or raise its max_payload.`,
        );
      return link.js.publish(topic.subject, body, {
        headers: headersFrom({ [RUN]: run, [SEQUENCE]: sequence }),
        msgID: `${run}-${sequence}`,
        expect: at > 0 ? { lastMsgID: `${run}-${sequence - 1}` } : {},
      });
    };
    const outcomes = await link.gate.during(Promise.allSettled(answers.map(publish)));
    for (const [at, outcome] of outcomes.entries()) {
      if (outcome.status === 'rejected') {
        if (at === 0) throw errorFrom(outcome.reason);
        atOnce = at;
        return;
      }
      mark.published++;
      mark.after = Math.max(mark.after, outcome.value.seq);
    }
    atOnce = Math.min(2 * atOnce, MOST_AT_ONCE);
  }

  const sink: Sink = { secure: () => ({ ...mark }), restore: (point) => void Object.assign(mark, point) };
  return { ...sink, relay };
}
