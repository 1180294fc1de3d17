import { DataError } from '../../../protocol/errors.ts';
import { eventFrom, storedFrom, type Stored } from '../../checkpoint/file-log.ts';
import { frameAt, frameFrom } from '../../checkpoint/frames.ts';
import { MemoryLog } from '../../checkpoint/journal.ts';
import type { Event } from '../../checkpoint/replay.ts';
import { Turns } from '../../waiting/turns.ts';
import type { Broker } from './broker.ts';
import type { Link } from './link.ts';
import type { Lock } from './lock.ts';
import { Assembly, labelOf, piecesOf, type Piece } from './pieces.ts';
import { readAll, type Topic } from './reading.ts';

/** A journal in a stream of the broker. It is read once, at the start; a worker's death is met from a copy that is kept here. */
export class StreamLog extends MemoryLog {
  readonly #broker: Broker;
  readonly #topic: Topic;
  readonly #lock: Lock;
  readonly #turns = new Turns();
  /** Where each event from `start` on begins in the stream, or a little before. */
  #sequences: number[] = [];
  /** The last message of the last event. */
  #last = 0;
  /** The last message of the stream, which is known only for as long as a link lasts. */
  #end = 0;
  #sure: Link | undefined;

  constructor(broker: Broker, name: string, lock: Lock) {
    super();
    this.#broker = broker;
    this.#topic = { stream: `manyworlds-journal-${name}`, subject: `manyworlds.journal.${name}` };
    this.#lock = lock;
  }

  load(): Promise<void> {
    const { stream, subject } = this.#topic;
    return this.#broker.persist(async (link) => {
      await link.ensureStream({ name: stream, subjects: [subject] });
      const assembly = new Assembly();
      for await (const message of readAll(link, this.#topic, this.#last + 1)) {
        const bytes = assembly.add(message);
        if (bytes) this.#take(labelOf(message, 'Position'), Buffer.from(bytes.buffer), message.seq);
      }
    });
  }

  /** Events are added in the order in which these settle, which is that in which they were asked for. */
  store(event: Event): Promise<void> {
    const stored = storedFrom(event, this.start + this.#sequences.length === 0);
    return this.#turns.take(async () => {
      const frame = frameFrom(stored);
      const position = this.start + this.#sequences.length;
      this.#note(await this.#broker.persist((link) => this.#publish(link, position, frame)));
    });
  }

  /** The broker has every event already. */
  sync(): void {}

  override trim(position: number): void {
    if (position <= this.start) return;
    this.#sequences.splice(0, position - this.start);
    super.trim(position);
    const [seq] = this.#sequences;
    if (seq > 1) void this.#broker.attempt((link) => link.manager.streams.purge(this.#topic.stream, { seq }));
  }

  /** Each piece says which message it has to follow, so that two writers can never mix theirs. */
  async #publish(link: Link, position: number, frame: Uint8Array[]): Promise<number> {
    const { stream, subject } = this.#topic;
    if (link !== this.#sure) {
      this.#end = (await link.manager.streams.info(stream)).state.last_seq;
      this.#sure = link;
    }
    await this.#lock.confirm(link);
    const before = this.#end;
    const pieces = piecesOf(frame, link, { Position: position });
    const publish = ({ data, headers }: Piece, at: number) =>
      link.js.publish(subject, data, { headers, expect: { lastSequence: before + at } });
    await Promise.all(pieces.map(publish));
    return (this.#end = before + pieces.length);
  }

  /** An event comes twice if its link was lost before the broker could confirm it. */
  #take(position: number, bytes: Buffer, last: number): void {
    if (this.#last === 0) this.start = position;
    if (position < this.end) return;
    const frame = frameAt<Stored>(bytes, 0);
    if (position > this.end || 'flaw' in frame)
      throw new DataError(
        `The stream ${this.#topic.stream} has lost entry ${this.end}. Start afresh with a new --state.`,
      );
    this.add(eventFrom(frame.table));
    this.#note(last);
  }

  #note(last: number): void {
    this.#sequences.push(this.#last + 1);
    this.#last = last;
  }
}
