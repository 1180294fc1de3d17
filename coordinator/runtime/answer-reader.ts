import type { Table } from '../../protocol/columns/columns.ts';
import { UsageError, errorFrom } from '../../protocol/errors.ts';
import { isLines } from '../../workers/merge.ts';
import type { Job } from './job.ts';

/** Turns a query's chunks into answers, and counts them, so that an attempt that goes back repeats none. */
export class AnswerReader {
  /** The number of the last answer made. After a rewind, that is behind the last one given. */
  count = 0;
  #given = 0;
  isTaken = false;
  readonly #job: Job;

  constructor(job: Job) {
    this.#job = job;
  }

  async resume(): Promise<void> {
    const { store, options } = this.#job;
    if (store?.isUsed) await options.sink?.restore(store.resumed?.reader, store.resumed?.isFinished ?? false);
  }

  /** The next answers are those after this many. Any that it has had already are not given again. */
  rewindTo(count: number): void {
    this.count = count;
  }

  /** Makes sure of the answers so far, and says what has to be known to go on from there. */
  async secure(): Promise<Table | undefined> {
    const { sink, onCheckpoint } = this.#job.options;
    await onCheckpoint?.();
    return sink?.secure();
  }

  /** Whether it has had answers after `count`, from an attempt that was lost. */
  get isAhead(): boolean {
    return this.#given > this.count;
  }

  async *batches(): AsyncGenerator<object[], void> {
    if (this.isTaken) throw new UsageError('The answers of a query can be read only once.');
    this.isTaken = true;
    const job = this.#job;
    const isNumbered = job.store !== undefined && !job.options.sink;
    try {
      for (let chunks; (chunks = await job.outbox.take());) {
        const before = Math.max(this.#given, this.count);
        if (isLines(chunks[0])) {
          const { header, lines, starts } = chunks[0];
          await job.options.lineSink?.writeLines(header, lines.subarray(starts[before - this.count] ?? lines.length));
          this.#given = Math.max(before, (this.count += starts.length - 1));
          continue;
        }
        const made = job.plan?.operator.merge(chunks) ?? [];
        const answers = before > this.count ? made.slice(before - this.count) : made;
        if (isNumbered && 'sequence' in (made[0] ?? {}))
          throw new UsageError('With --state, answers have a field sequence already. Give yours another name.');
        this.count += made.length;
        this.#given = before + answers.length;
        if (answers.length > 0)
          yield isNumbered ? answers.map((answer, at) => ({ sequence: before + at + 1, ...answer })) : answers;
      }
    } catch (error) {
      throw job.store?.explain(errorFrom(error)) ?? error;
    } finally {
      job.end(new UsageError('The query was stopped, because its reader left.'));
      job.outbox.clear();
      await job.store?.close();
    }
  }
}
