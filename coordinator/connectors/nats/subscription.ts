import type { Table } from '../../../protocol/columns/columns.ts';
import { DataError, ManyworldsError, plural, quoted } from '../../../protocol/errors.ts';
import type { SavedState } from '../../checkpoint/saved-state.ts';
import type { Broker } from '../../cluster/nats/broker.ts';
import type { Link } from '../../cluster/nats/link.ts';
import { openReader, type Reader, type Topic } from '../../cluster/nats/reading.ts';
import type { SourceContext, Delivery, Keeper } from '../../contract/delivery.ts';
import { batchesOfBody, excessOf } from '../body.ts';
import { lengthOf } from '../pieces.ts';
import type { Opened } from '../source.ts';
import { STREAM_HEADER, bodiesOf, type Body } from './bodies.ts';
import { hold } from './hold.ts';

/** A batch's place in the stream. The journal has it with the rows, so that a restart takes up the subject from there. */
type Bookmark = {
  /** The messages of its body, and the bytes of all the bodies before. */
  readonly first: number;
  readonly last: number;
  readonly offset: number;
  /** How many of the body's batches there are up to this one, and in all. */
  readonly taken: number;
  readonly batches: number;
  readonly bytes: number;
};

/** What the reader or the writer of a subject has to know of its query. */
export interface SubjectContext extends SourceContext {
  readonly store: SavedState | undefined;
  /** Whether an earlier process had closed the last windows. */
  readonly isFinished: boolean;
  bookmarks(): Promise<{ last: Table | undefined }>;
  end(error: Error): void;
}

const nextAfter = ({ first, last, taken, batches }: Bookmark): number => (taken < batches ? first : last + 1);

/** `isOurs` if the engine made the stream, and so may trim it. */
export type OwnedTopic = Topic & { readonly isOurs: boolean };

/** A query's rows from a subject. */
export function subscriptionTo(broker: Broker, topic: OwnedTopic): Keeper & { open(context: SubjectContext): Opened } {
  const { stream, subject } = topic;
  /** Whether the broker has rows that the query has yet to be given. */
  let isBehind = true;
  /** Of the last batch that is in the journal. */
  let mark: Bookmark | undefined;
  let current: { readonly link: Link; readonly reader: Reader } | undefined;

  async function* deliver(context: SubjectContext): AsyncGenerator<Delivery> {
    const { store, statement, stopReading } = context;
    if (context.isFinished) return;
    const saved = (mark = (await context.bookmarks()).last as Bookmark | undefined);
    const needed = (): number => (mark ? nextAfter(mark) : 1);
    const endHold =
      store && topic.isOurs ? await hold(broker, { stream, store, trims: true, needed }, stopReading) : undefined;
    let hasEnded = false;
    let next = saved && nextAfter(saved);
    // A body that a crash came in the middle of is made of the same messages again.
    const through = saved && next === saved.first ? saved.last : 0;
    const takeNext = () => broker.persist((link) => take(link, context, next, through), stopReading);
    try {
      for (let messages; (messages = await takeNext());) {
        next = messages[messages.length - 1].seq + 1;
        // The very first shows the columns by itself, so that they do not depend on how many had come.
        const split = mark ? messages.findLastIndex(({ seq }) => seq <= through) + 1 : 1;
        for (const some of [messages.slice(0, split), messages.slice(split)])
          for (const body of bodiesOf(some, !!statement.sparql)) yield* batchesOf(body, context);
      }
      hasEnded = true;
    } finally {
      current?.reader.close();
      await endHold?.(hasEnded);
    }
  }

  /** The next messages, at least up to `through`. With `finish`, there are none once it has caught up. */
  async function take(link: Link, context: SubjectContext, from: number | undefined, through: number) {
    if (current?.link !== link) current = { link, reader: await readerOn(link, context, from) };
    const { reader } = current;
    isBehind = reader.hasMore();
    if (context.options.finish && !isBehind) return undefined;
    const messages = await reader.take();
    while (messages[messages.length - 1].seq < through) messages.push(...(await reader.take()));
    isBehind = true;
    const start = from ?? messages[0].seq;
    const absent = messages[messages.length - 1].seq + 1 - start - messages.length;
    if (absent > 0) await checkGap(link, context, start, absent);
    return messages;
  }

  async function readerOn(link: Link, context: SubjectContext, from: number | undefined): Promise<Reader> {
    const { first_seq: first, last_seq: last } = (await link.manager.streams.info(stream)).state;
    if (from === undefined) return openReader(link, topic, 1);
    if (from > last + 1)
      throw new DataError(
        `The stream ${stream} is not the one that this query was reading. Start afresh with a new --state.`,
      );
    const reader = await openReader(link, topic, from);
    // If there is a message to come, the gap before it shows then.
    if (from < first && !reader.hasMore() && context.options.finish) await checkGap(link, context, from, first - from);
    return reader;
  }

  /** In a stream of several subjects, the messages between may have been another's. */
  async function checkGap(link: Link, context: SubjectContext, from: number, absent: number): Promise<void> {
    const { config, state } = await link.manager.streams.info(stream);
    const problem = (count: number): string =>
      `The broker removed ${plural(count, 'message')} of ${stream} that this query had not read.`;
    if (config.subjects.join() === subject) refuseOrSkip(problem(absent), context);
    else if (state.first_seq > from)
      context.notify(`${problem(state.first_seq - from)} Some may have been of ${subject}.`);
  }

  /** If joined messages cannot be read, each is tried by itself, so that the others still count. */
  async function* batchesOf(body: Body, context: SubjectContext): AsyncGenerator<Delivery> {
    const { messages, pieces } = body;
    const [first, last] = [messages[0].seq, messages[messages.length - 1].seq];
    const name = `${subject}, ${first === last ? `message ${first}` : `messages ${first} to ${last}`}`;
    const begun = mark?.first === first ? mark : undefined;
    const offset = begun?.offset ?? (mark ? mark.offset + mark.bytes : 0);
    let batches: Delivery[] = [];
    try {
      batches = await cut(body, name, offset, context);
    } catch (error) {
      if (!(error instanceof ManyworldsError)) throw error;
      if (first === last) refuseOrSkip(error.message, context);
      else for (const one of messages) yield* batchesOf(bodiesOf([one], !!context.statement.sparql)[0], context);
    }
    const place = { first, last, offset, batches: batches.length, bytes: lengthOf(pieces) };
    for (let at = begun?.taken ?? 0; at < batches.length; at++) {
      const bookmark = { ...place, taken: at + 1 };
      yield { ...batches[at], bookmark, isCopied: true };
      mark = bookmark;
    }
  }

  return {
    open: (context) => ({ deliver: () => deliver(context), canRepeat: false }),
    fedUpTo: () => (isBehind || current?.link.lost.aborted ? -Infinity : Date.now()),
  };
}

function refuseOrSkip(problem: string, context: SubjectContext): void {
  if (context.options.onError !== 'skip') throw new DataError(`${problem}\n--on-error skip says so and goes on.`);
  context.notify(problem);
}

async function cut({ messages, pieces }: Body, name: string, offset: number, context: SourceContext) {
  const excess = excessOf(pieces);
  if (excess) throw new DataError(`${name}: ${excess}`);
  const { sparql } = context.statement;
  if (!sparql) return batchesOfBody(pieces, { name, stream: 0, offset }, context);
  const { streams } = sparql;
  const iri = messages[0].headers?.get(STREAM_HEADER) || (streams.length === 1 ? streams[0] : '');
  if (!streams.includes(iri))
    throw new DataError(
      `${name}: its header ${STREAM_HEADER} must be one of ${streams.join(', ')}, not ${quoted(iri)}.`,
    );
  return batchesOfBody(pieces, { name, stream: streams.indexOf(iri), offset }, context);
}
