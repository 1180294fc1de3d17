import type { Plan } from '../../operators/statement.ts';
import type { Table } from '../../protocol/columns/columns.ts';
import { UsageError, errorFrom } from '../../protocol/errors.ts';
import { isLines } from '../../workers/merge.ts';
import type { SavedState } from '../checkpoint/saved-state.ts';
import type { QueryOptions } from '../contract/options.ts';
import type { Reader } from './checkpointer.ts';
import type { Outbox } from './outbox.ts';

interface Answering {
  readonly options: QueryOptions;
  readonly outbox: Outbox;
  readonly plan: Plan | undefined;
  end(error?: Error): void;
}

/** Turns a query's chunks into answers, and counts them, so that an attempt that goes back repeats none. */
export class AnswerReader implements Reader {
  /** The number of the last answer made. After a rewind, that is behind the last one given. */
  count = 0;
  #given = 0;
  isTaken = false;
  readonly #query: Answering;
  readonly #store: SavedState | undefined;

  constructor(query: Answering, store: SavedState | undefined) {
    this.#query = query;
    this.#store = store;
  }

  async resume(): Promise<void> {
    const store = this.#store;
    if (store?.isUsed)
      await this.#query.options.sink?.restore(store.resumed?.reader, store.resumed?.isFinished ?? false);
  }

  rewindTo(count: number): void {
    this.count = count;
  }

  async secure(): Promise<Table | undefined> {
    const { sink, onCheckpoint } = this.#query.options;
    await onCheckpoint?.();
    return sink?.secure();
  }

  get isAhead(): boolean {
    return this.#given > this.count;
  }

  async *batches(): AsyncGenerator<object[], void> {
    if (this.isTaken) throw new UsageError('The answers of a query can be read only once.');
    this.isTaken = true;
    const query = this.#query;
    const isNumbered = this.#store !== undefined && !query.options.sink;
    try {
      for (let chunks; (chunks = await query.outbox.take());) {
        const before = Math.max(this.#given, this.count);
        if (isLines(chunks[0])) {
          const { header, lines, starts } = chunks[0];
          await query.options.lineSink?.writeLines(header, lines.subarray(starts[before - this.count] ?? lines.length));
          this.#given = Math.max(before, (this.count += starts.length - 1));
          continue;
        }
        const made = query.plan?.operator.merge(chunks) ?? [];
        const answers = before > this.count ? made.slice(before - this.count) : made;
        if (isNumbered && 'sequence' in (made[0] ?? {}))
          throw new UsageError('With --state, answers have a field sequence already. Give yours another name.');
        this.count += made.length;
        this.#given = before + answers.length;
        if (answers.length > 0)
          yield isNumbered ? answers.map((answer, at) => ({ sequence: before + at + 1, ...answer })) : answers;
      }
    } catch (error) {
      throw this.#store?.explain(errorFrom(error)) ?? error;
    } finally {
      query.end(new UsageError('The query was stopped, because its reader left.'));
      query.outbox.clear();
      await this.#store?.close();
    }
  }
}
