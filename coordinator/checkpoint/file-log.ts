import { readFileSync, truncateSync } from 'node:fs';
import type { Input } from '../../protocol/columns/records.ts';
import { UsageError } from '../../protocol/errors.ts';
import { openInput } from '../../protocol/formats/input.ts';
import { Parcel } from '../../workers/parcel.ts';
import type { Delivery, Origin, Sample } from '../contract/delivery.ts';
import { frameAt, frameFrom } from './frames.ts';
import type { EventLog } from './journal.ts';
import { JournalFile } from './journal-file.ts';
import { logFilesIn, type LogFiles } from './log-files.ts';
import type { ClockMove, Event } from './replay.ts';

const FILE_BYTES = 16 << 20;
const SAMPLE_ROWS = 1000;

type StoredBatch = Pick<Delivery, 'bytes' | 'bookmark' | 'sample'> & {
  /** Absent if a keeper has it. */
  readonly input?: Input | undefined;
  readonly origin: Omit<Origin, 'locate'>;
  readonly startsOrigin: boolean;
};

export type Stored = (StoredBatch | ClockMove) & Pick<Event, 'marks'>;

/** A sample of columns is a whole batch, and a schema is made from its names and first rows. */
function shortened(sample: Sample): Sample {
  if (sample.input.format !== 'columns') return sample;
  const rows = openInput(sample.input);
  const first = Int32Array.from({ length: Math.min(rows.length, SAMPLE_ROWS) }, (_, row) => row);
  return { ...sample, input: rows.subset(first) };
}

export function storedFrom(event: Event, isFirst: boolean): Stored {
  if ('clock' in event) return event;
  const { bytes, startsOrigin, bookmark, marks } = event;
  const { name, unit, firstLine } = event.origin;
  const input = bookmark && !event.isCopied ? undefined : event.parcel.table;
  const sample = isFirst && event.sample ? shortened(event.sample) : undefined;
  return { input, bookmark, marks, origin: { name, unit, firstLine }, bytes, startsOrigin, sample };
}

export const eventFrom = (stored: Stored): Event =>
  'clock' in stored ? stored : { ...stored, parcel: Parcel.of(stored.input as Input) };

/** A journal in a state folder: files of frames, each named for the position of its first. */
export class FileLog implements EventLog {
  end = 0;
  readonly #files: LogFiles;
  readonly #firsts: number[];
  #file: JournalFile | undefined;
  /** The position after those that are being stored. */
  #next = 0;
  #writing: Promise<void> = Promise.resolve();

  constructor(folder: string) {
    this.#files = logFilesIn(folder, 'journal');
    this.#firsts = this.#files.list();
    const last = this.#firsts.at(-1);
    if (last === undefined) return;
    // A crash may have cut the last frame short. Nothing was done with it, so it is as if it had not come.
    const { events, size } = this.#read(last);
    truncateSync(this.#files.path(last), size);
    this.end = this.#next = last + events.length;
  }

  get start(): number {
    return this.#firsts[0] ?? 0;
  }

  store(event: Event): Promise<void> {
    const position = this.#next++;
    const stored = storedFrom(event, position === 0);
    const frame = frameFrom(stored);
    // A keeper can forget its rows only when the file that points to them has gone.
    const pointedTo = 'bytes' in stored && !stored.input ? stored.bytes : 0;
    // Once one has failed, so do all that follow.
    return (this.#writing = this.#writing.then(async () => (await this.#fileFor(position)).add(frame, pointedTo)));
  }

  add(): void {
    this.end++;
  }

  *play(from: number): Generator<Event> {
    for (let position = from; position < this.end;) {
      const first = this.#firsts.findLast((each) => each <= position);
      const events = first === undefined ? [] : this.#read(first, this.end - first).events.slice(position - first);
      if (events.length === 0) throw this.#files.refusal(`has lost entry ${position}`);
      position += events.length;
      for (const event of events) yield eventFrom(event);
    }
  }

  trim(position: number): void {
    while (this.#firsts[1] <= position) this.#files.remove(this.#firsts.splice(0, 1));
  }

  sync(): void {
    this.#file?.sync();
  }

  /** Waits for what is under way, after which it takes no more. */
  async seal(): Promise<void> {
    const writing = this.#writing;
    this.#writing = Promise.reject(new UsageError('The query has ended.'));
    await Promise.allSettled([writing, this.#writing, this.#files.removed()]);
    await this.#file?.seal();
  }

  /** To be called once it is sealed. */
  close(): void {
    this.#file?.close();
    this.#file = undefined;
  }

  /** A file is begun only when the last is whole on the disk. */
  async #fileFor(position: number): Promise<JournalFile> {
    if (this.#file && this.#file.weight <= FILE_BYTES) return this.#file;
    await this.#file?.seal();
    this.close();
    this.#file = new JournalFile(this.#files.path(position));
    if (this.#firsts.at(-1) !== position) this.#firsts.push(position);
    return this.#file;
  }

  /** With a count, it reads no more than that, since the next frame may be on its way. Without, the last may be cut short. */
  #read(first: number, count = Infinity): { events: Stored[]; size: number } {
    const bytes = readFileSync(this.#files.path(first));
    const events: Stored[] = [];
    let size = 0;
    while (size < bytes.length && events.length < count) {
      const frame = frameAt<Stored>(bytes, size);
      if ('flaw' in frame && count === Infinity && frame.flaw === 'cut short') break;
      if ('flaw' in frame) throw this.#files.refusal(`is ${frame.flaw} in journal-${first}`);
      events.push(frame.table);
      size = frame.end;
    }
    return { events, size };
  }
}
