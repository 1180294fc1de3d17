import type { Answers } from '../../operators/operator.ts';
import { sizeOf } from '../../protocol/columns/codec.ts';
import { UnknownField } from '../../protocol/formats/output/layout.ts';
import { Spool, type Ticket } from '../../workers/spool.ts';
import { Gate } from '../waiting/gate.ts';

const MEMORY_BYTES = 64 << 20;
const READ_AHEAD_BYTES = 8 << 20;

type Entry = { readonly size: number } & (
  { readonly chunks: Answers[] } | { readonly ticket: Ticket } | { readonly action: () => Promise<void> }
);

/** Answers that wait for their reader, still as the owners' chunks: in memory up to a budget, then on disk. */
export class Outbox {
  /** Set while the answers rest on the hope that a file is in time order. */
  isHeld = false;
  /** Whether a slow reader may hold up the input. It may not if the reader could be the one who is pushing. */
  pushesBack = false;
  readonly #gate = new Gate();
  readonly #spool = new Spool<{ chunks: Answers[] }>();
  #entries: (Entry | undefined)[] = [];
  #next = 0;
  #inMemory = 0;
  #header: string | undefined;
  #hasReader = false;
  #unblockers = 0;
  #end: { readonly error?: Error | undefined } | undefined;

  put(chunks: Answers[]): void {
    if (this.#end) return;
    const size = sizeOf(chunks);
    const fits = this.#inMemory === 0 || this.#inMemory + size <= MEMORY_BYTES;
    this.#entries.push(fits ? { chunks, size } : { ticket: this.#spool.put({ chunks }), size: 0 });
    if (fits) this.#inMemory += size;
    this.#gate.check();
  }

  /** Each owner that encodes its answers chooses columns for itself, and all have to choose the same. */
  checkHeader(header: readonly string[]): void {
    if (JSON.stringify(header) !== (this.#header ??= JSON.stringify(header))) throw new UnknownField();
  }

  /** Something for the reader to do once it has had the answers so far. */
  mark(action: () => Promise<void>): void {
    if (!this.#end) this.#entries.push({ action, size: 0 });
    this.#gate.check();
  }

  /** The chunks that are waiting, unless they are more than that many bytes. */
  contents(most: number): Answers[][] | undefined {
    if (this.#inMemory > most || this.#entries.some((entry) => entry && 'ticket' in entry)) return undefined;
    return this.#entries.flatMap((entry) => (entry && 'chunks' in entry ? [entry.chunks] : []));
  }

  async room(): Promise<void> {
    const mayWait = (): boolean =>
      this.pushesBack && this.#hasReader && !this.isHeld && !this.#end && this.#unblockers === 0;
    const isBehind = (): boolean => this.#inMemory > READ_AHEAD_BYTES || 'ticket' in (this.#entries.at(-1) ?? {});
    await this.#gate.until(() => !(mayWait() && isBehind()));
  }

  /** Lets the input run ahead for as long as `work` takes, in case the reader is the one who waits for that. */
  async unblocking<T>(work: () => Promise<T>): Promise<T> {
    this.#unblockers++;
    this.#gate.check();
    return work().finally(() => this.#unblockers--);
  }

  release(): void {
    this.isHeld = false;
    this.#gate.check();
  }

  clear(): void {
    [this.#entries, this.#next, this.#inMemory] = [[], 0, 0];
    this.#spool.close();
  }

  /** The reader gets what is there, and then the error, if there is one. */
  end(error?: Error): void {
    if (this.isHeld) this.clear();
    this.#end ??= { error };
    this.release();
  }

  /** The chunks of the next time, or undefined at the end. */
  async take(): Promise<Answers[] | undefined> {
    this.#hasReader = true;
    await this.#gate.until(() => this.#end !== undefined || (!this.isHeld && this.#next < this.#entries.length));
    const entry = this.#entries[this.#next];
    if (!entry && this.#end?.error) throw this.#end.error;
    if (!entry) return undefined;
    this.#entries[this.#next++] = undefined;
    if (2 * this.#next >= this.#entries.length) [this.#entries, this.#next] = [this.#entries.slice(this.#next), 0];
    this.#inMemory -= entry.size;
    this.#gate.check();
    if ('action' in entry) return entry.action().then(() => this.take());
    return 'chunks' in entry ? entry.chunks : this.#spool.take(entry.ticket).chunks;
  }
}
