/** The subjects that a query reads and writes. */
import { createHash } from 'node:crypto';
import { nanos } from '@nats-io/transport-node';
import { UsageError } from '../../../protocol/errors.ts';
import type { Broker } from '../../cluster/nats/broker.ts';
import type { Link } from '../../cluster/nats/link.ts';
import type { QueryOptions } from '../../contract/options.ts';
import { publisherTo } from './publisher.ts';
import { subscriptionTo, type OwnedTopic } from './subscription.ts';

const KEPT_MS = 7 * 24 * 3600 * 1000;
const REPEATS_MS = 30_000;

export type Subjects = Partial<Awaited<ReturnType<typeof subjectsOf>>>;

/** The stream that takes the subject already, or else one of ours. */
async function topicOf(link: Link, subject: string): Promise<OwnedTopic> {
  const hash = createHash('sha256').update(subject).digest('hex').slice(0, 8);
  const ours = `manyworlds-subject-${subject.replaceAll(/\W/g, '-').slice(0, 40)}-${hash}`;
  const [stream = ours] = await link.manager.streams.names(subject).next();
  await link.ensureStream({
    name: stream,
    subjects: [subject],
    max_age: nanos(KEPT_MS),
    duplicate_window: nanos(REPEATS_MS),
  });
  return { stream, subject, isOurs: stream === ours };
}

export async function subjectsOf(broker: Broker, options: QueryOptions) {
  const { subscribe, publish, sink, stream } = options;
  if (subscribe === publish) throw new UsageError('A query cannot publish to the subject that it reads.');
  if (subscribe !== undefined && stream) throw new UsageError('Read either files or a subject, not both.');
  if (publish !== undefined && sink) throw new UsageError('Answers go to a subject or to an --output, not to both.');
  if ([subscribe, publish].some((subject) => subject?.startsWith('manyworlds.')))
    throw new UsageError("Subjects that start with manyworlds. are the engine's own. Use another.");
  const [input, output] = await Promise.all(
    [subscribe, publish].map(async (subject) => subject && broker.persist((link) => topicOf(link, subject))),
  );
  return {
    subscription: input ? subscriptionTo(broker, input) : undefined,
    publisher: output ? publisherTo(broker, output) : undefined,
  };
}
