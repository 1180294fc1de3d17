import { sizeOf } from '../../protocol/columns/codec.ts';
import type { Table } from '../../protocol/columns/columns.ts';
import type { Input } from '../../protocol/columns/records.ts';
import { applyMarks, marksFor, type Marks } from '../../protocol/formats/carry-over.ts';
import { Parcel } from '../../workers/parcel.ts';
import { Spool } from '../../workers/spool.ts';
import type { Delivery, Origin } from '../contract/delivery.ts';
import type { QueryOptions } from '../contract/options.ts';
import type { Gate } from '../waiting/gate.ts';
import type { ClockMove, Event, ReplayableSource } from './replay.ts';

/** Where a journal keeps its events. */
export interface EventLog {
  /** It has the events from `start` up to `end`. */
  readonly start: number;
  readonly end: number;
  /** For one on a disk or another machine: each event is stored there before it is added. They settle in order. */
  store?(event: Event): Promise<void>;
  /** The event's own parcel stays free to be sent. */
  add(event: Event): void;
  play(from: number): Generator<Event>;
  /** It may forget the events before this one. */
  trim(position: number): void;
  close(): void;
}

/** A live stream, kept for as long as a recovery could need it. Whoever writes waits until the attempt has caught up. */
export class Journal implements ReplayableSource {
  readonly isLive = true;
  readonly log: EventLog;
  readonly #gate: Gate;
  /** Events that have yet to be played, by position, so that in the usual case nothing is read back. */
  readonly #fresh = new Map<number, Event>();
  #origin: Origin | undefined;
  #marks: Marks | undefined;
  readonly #options: QueryOptions;
  #storing = 0;
  #played = -1;
  #player: object | undefined;
  #isEnded = false;
  /** Of the latest batch. Moves of the clock carry it on, so that any event says how far the input had got. */
  bookmark: Table | undefined;

  constructor(log: EventLog, gate: Gate, options: QueryOptions) {
    this.log = log;
    this.#gate = gate;
    this.#options = options;
    const last = this.eventAt(log.end - 1);
    [this.bookmark, this.#marks] = [last?.bookmark, last?.marks];
  }

  eventAt(position: number): Event | undefined {
    const [event] = position < this.log.start ? [] : this.log.play(position);
    return event;
  }

  get isPlayed(): boolean {
    return this.#played === this.log.end;
  }

  get isIdle(): boolean {
    return this.isPlayed && this.#storing === 0;
  }

  async write(item: Delivery | ClockMove): Promise<void> {
    if (this.#gate.error) throw this.#gate.error;
    const event = 'clock' in item ? { ...item, bookmark: this.bookmark, marks: this.#marks } : this.#eventFrom(item);
    this.bookmark = event.bookmark;
    if (this.log.store) {
      this.#storing++;
      await this.log.store(event).finally(() => this.#storing--);
    }
    this.log.add(event);
    this.#fresh.set(this.log.end - 1, event);
    this.#gate.check();
    await this.#gate.until(() => this.isPlayed || this.#isEnded);
  }

  /** Whatever is written from now on is kept, but not waited for. */
  end(): void {
    this.#isEnded = true;
    this.#gate.check();
  }

  async *play(from: number): AsyncGenerator<Event> {
    const player = (this.#player = {});
    this.#played = from;
    for (;;) {
      this.#gate.check();
      await this.#gate.until(() => !this.isPlayed || (this.#isEnded && this.isIdle) || this.#player !== player);
      if (this.isPlayed || this.#player !== player) return;
      const fresh = this.#fresh.get(this.#played);
      for (const event of fresh ? [fresh] : this.log.play(this.#played)) {
        this.#fresh.delete(this.#played);
        yield fresh ? event : await this.#filled(event);
        if (this.#player !== player) return;
        this.#played++;
      }
    }
  }

  #eventFrom(delivery: Delivery): Event {
    const startsOrigin = delivery.origin !== this.#origin;
    // A pipe's first header in this process is from the writer that the last one had.
    const isSameWriter = !this.#origin && !this.#options.keeper;
    if (startsOrigin)
      this.#marks = marksFor(delivery.parcel.table, delivery.sample?.input, this.#marks, isSameWriter, this.#options);
    this.#origin = delivery.origin;
    applyMarks(delivery.parcel.table, this.#marks);
    return { ...delivery, startsOrigin, marks: this.#marks };
  }

  /** An event that has been read back, with its rows if a keeper has them. */
  async #filled(event: Event): Promise<Event> {
    if ('clock' in event) return event;
    const { bookmark, marks } = event;
    const { parcel, origin, latestDate } = (bookmark && (await this.#options.keeper?.recall?.(bookmark))) ?? event;
    // The options come before any marks that are remembered.
    applyMarks(parcel.table, marks, this.#options);
    return { ...event, parcel, origin, latestDate };
  }
}

const MEMORY_BYTES = 64 << 20;

/** A log that lasts as long as the process: in memory up to a budget, then in a temporary file. */
export class MemoryLog implements EventLog {
  start = 0;
  #entries: { readonly read: () => Event; readonly free?: () => void }[] = [];
  #inMemory = 0;
  readonly #spool = new Spool<Input>();

  get end(): number {
    return this.start + this.#entries.length;
  }

  add(event: Event): void {
    if ('clock' in event) return void this.#entries.push({ read: () => event });
    const { parcel, sample, ...rest } = event;
    const kept = { ...rest, sample: this.end === 0 ? sample : undefined };
    const size = sizeOf(parcel.table);
    if (this.#inMemory + size <= MEMORY_BYTES) {
      const spare = parcel.spare();
      this.#inMemory += size;
      this.#entries.push({ read: () => ({ ...kept, parcel: spare.spare() }), free: () => (this.#inMemory -= size) });
    } else {
      const ticket = this.#spool.put(parcel.table);
      const read = (): Event => ({ ...kept, parcel: Parcel.of(this.#spool.read(ticket)) });
      this.#entries.push({ read, free: () => this.#spool.release(1) });
    }
  }

  *play(from: number): Generator<Event> {
    for (let position = from; position < this.end; position++) yield this.#entries[position - this.start].read();
  }

  trim(position: number): void {
    const forgotten = this.#entries.splice(0, position - this.start);
    this.start += forgotten.length;
    for (const { free } of forgotten) free?.();
  }

  close(): void {
    this.#spool.close();
    this.#entries = [];
  }
}
