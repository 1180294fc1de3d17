/** The subjects that a query reads and writes. */
import { createHash } from 'node:crypto';
import { nanos } from '@nats-io/transport-node';
import { UsageError } from '../../../protocol/errors.ts';
import type { Broker } from '../../cluster/nats/broker.ts';
import type { Link } from '../../cluster/nats/link.ts';
import type { Topic } from '../../cluster/nats/reading.ts';
import type { QueryOptions } from '../../contract/options.ts';
import { Publisher } from './publisher.ts';
import { Subscription } from './subscription.ts';

const KEPT_MS = 7 * 24 * 3600 * 1000;
const REPEATS_MS = 30_000;

export interface Subjects {
  readonly subscription?: Subscription | undefined;
  readonly publisher?: Publisher | undefined;
}

/** The stream that takes the subject already, or else one of ours. */
async function topicOf(link: Link, subject: string): Promise<Topic & { readonly isOurs: boolean }> {
  const hash = createHash('sha256').update(subject).digest('hex').slice(0, 8);
  const ours = `manyworlds-subject-${subject.replaceAll(/\W/g, '-').slice(0, 40)}-${hash}`;
  const [stream = ours] = await link.manager.streams.names(subject).next();
  await link.stream({
    name: stream,
    subjects: [subject],
    max_age: nanos(KEPT_MS),
    duplicate_window: nanos(REPEATS_MS),
  });
  return { stream, subject, isOurs: stream === ours };
}

export async function subjectsOf(
  broker: Broker,
  { subscribe, publish, sink, stream }: QueryOptions,
): Promise<Subjects> {
  if (subscribe === publish) throw new UsageError('A query cannot publish to the subject that it reads.');
  if (subscribe !== undefined && stream) throw new UsageError('Read either files or a subject, not both.');
  if (publish !== undefined && sink) throw new UsageError('Answers go to a subject or to an --output, not to both.');
  if ([subscribe, publish].some((subject) => subject?.startsWith('manyworlds.')))
    throw new UsageError("Subjects that start with manyworlds. are the engine's own. Use another.");
  const [input, output] = await Promise.all(
    [subscribe, publish].map(async (subject) => subject && broker.persist((link) => topicOf(link, subject))),
  );
  return {
    subscription: input ? new Subscription(broker, input) : undefined,
    publisher: output ? new Publisher(broker, output) : undefined,
  };
}
