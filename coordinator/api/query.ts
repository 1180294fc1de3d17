import type { DrillRequest } from '../../operators/operator.ts';
import type { TrendAnswer } from '../../operators/plan/answers.ts';
import { UsageError, errorFrom } from '../../protocol/errors.ts';
import type { Layout } from '../../protocol/formats/output/layout.ts';
import type { QueryStats } from '../checkpoint/checkpoint.ts';
import { MemorySource, type Data } from '../connectors/memory.ts';
import type { Subjects } from '../connectors/nats/subjects.ts';
import { openOthers, openSource, type Source } from '../connectors/source.ts';
import { Paused } from '../contract/delivery.ts';
import type { Job } from '../runtime/job.ts';
import { unlessAborted } from '../waiting/gate.ts';
import { Turns } from '../waiting/turns.ts';

/** A running query: rows go in by `push` or `consume`, and answers come out by `for await`. */
export class Query<Answer = Record<string, unknown>> implements AsyncIterable<Answer> {
  readonly #job: Job;
  readonly #subjects: Subjects;
  readonly #memory: MemorySource;
  /** Calls take effect in the order in which they were made, awaited or not. */
  readonly #calls = new Turns();
  #flushing: NodeJS.Immediate | undefined;
  #ending: Promise<void> | undefined;
  #isConsuming = false;

  /** Queries are made by `Cluster.query`. */
  constructor(job: Job, subjects: Subjects = {}) {
    this.#subjects = subjects;
    this.#job = job;
    this.#memory = new MemorySource(job);
  }

  /** @internal For a `Keeper`, which cuts its own batches. */
  static jobOf(query: Query<unknown>): Job {
    return query.#job;
  }

  /** What the command line would have said on stderr so far. */
  get notices(): readonly string[] {
    return this.#job.notices;
  }

  /** How the answers go into a table. It is known once the first rows have come. */
  get layout(): Layout {
    return this.#job.plan?.operator.layout ?? {};
  }

  stats(): QueryStats {
    return this.#job.stats;
  }

  /** Adds a row, an array of rows, or columns. It waits while the workers are behind; then the data is free to reuse. */
  async push(data: Data): Promise<void> {
    this.#checkOpen();
    if (this.#subjects.subscription) throw new UsageError('A query that reads a subject takes no other input.');
    const added = this.#add(data);
    // With a state folder, a push is not done until it is in the journal.
    if (this.#job.options.state !== undefined) this.#flush();
    await (this.#job.options.state === undefined ? added : this.#inTurn(async () => added));
  }

  /**
   * Reads a whole input, and then ends the query. Files, arrays and columns may be in any time order; streams and other
   * iterables are live. An error is thrown here if this is awaited, and by the iterator in any case.
   */
  consume(source: Source = []): Promise<void> {
    const consumed = this.#consume(source);
    consumed.catch(() => {});
    return consumed;
  }

  /** Declares that no row earlier than `time` will come, so that answers up to it can leave. */
  async advanceTo(time: Date | string | number): Promise<void> {
    this.#job.over.throwIfAborted();
    this.#flush();
    await this.#inTurn(() => this.#job.moveClock(time));
  }

  /** The answer about the rows so far, whatever EMIT says. The query goes on, and its own answers are not affected. */
  async current(): Promise<Answer[]> {
    await this.#caughtUp();
    return (await this.#job.current()) as Answer[];
  }

  /** Like `current`, but of any cuboid of a TREND's dimensions, and with conditions of its own. */
  async drill(request: DrillRequest = {}): Promise<TrendAnswer[]> {
    await this.#caughtUp();
    if (this.#job.statement.verb !== 'TREND') throw new UsageError('Only a TREND query has a cube to drill into.');
    return (await this.#job.current(request)) as TrendAnswer[];
  }

  /** Declares the end of the input, and waits until the last answers are ready to be read. */
  end(): Promise<void> {
    if (!this.#ending) this.#flush();
    return (this.#ending ??= this.#inTurn(() => this.#job.finish()));
  }

  /** For a query with `state`: stops reading, and ends with a checkpoint that closes no window. The answers must be read for that. */
  async pause(): Promise<void> {
    if (this.#job.options.state === undefined) throw new UsageError('Only a query with a state folder can pause.');
    if (!this.#ending) this.#job.pause();
    await this.end();
  }

  /** The answers in arrays, as they become ready. This is the quickest way to read many. Leaving early stops the query. */
  batches(): AsyncGenerator<Answer[], void> {
    const batches = this.#job.reader.batches();
    return (this.#subjects.publisher?.relay(batches, this.#job) ?? batches) as AsyncGenerator<Answer[], void>;
  }

  [Symbol.asyncIterator](): AsyncIterator<Answer, undefined> {
    const batches = this.batches();
    let answers: Answer[] = [];
    let at = 0;
    let refilling: Promise<boolean> | undefined;
    const refill = async (): Promise<boolean> => {
      const { done = false, value } = await batches.next().finally(() => (refilling = undefined));
      [answers, at] = [value ?? [], 0];
      return done;
    };
    const next = (): Promise<IteratorResult<Answer, undefined>> =>
      at < answers.length
        ? Promise.resolve({ done: false, value: answers[at++] })
        : (refilling ??= refill()).then((done) => (done ? { done, value: undefined } : next()));
    return { next, return: () => batches.return().then(() => ({ done: true, value: undefined })) };
  }

  /** All the answers, once the query has ended. */
  async toArray(): Promise<Answer[]> {
    const batches: Answer[][] = [];
    for await (const batch of this.batches()) batches.push(batch);
    return batches.flat();
  }

  /** Waits until what has been pushed is on its way. An input that is being consumed is taken as far as it has got. */
  async #caughtUp(): Promise<void> {
    if (this.#ending) throw new UsageError('The query has ended.');
    this.#flush();
    if (!this.#isConsuming) await this.#calls.idle;
  }

  #checkOpen(): void {
    this.#job.over.throwIfAborted();
    if (this.#ending) throw new UsageError('The query has ended.');
    if (this.#isConsuming) throw new UsageError('The query is already consuming its input.');
  }

  async #consume(source: Source): Promise<void> {
    const job = this.#job;
    this.#checkOpen();
    this.#isConsuming = true;
    job.outbox.pushesBack = true;
    this.#flush();
    const readAll = async (): Promise<void> => {
      const { subscription } = this.#subjects;
      if (subscription && !(Array.isArray(source) && source.length === 0))
        throw new UsageError('A query that reads a subject takes no other input.');
      const opened = subscription?.open(job) ?? (await openSource(source, job));
      if ('deliver' in opened) {
        const others = await openOthers(job);
        await this.#inTurn(() =>
          opened.canRepeat ? job.feedWhole([opened.deliver, ...others]) : job.feed(opened.deliver()),
        );
      } else if (Symbol.iterator in opened.pieces) {
        for (const data of opened.pieces) {
          const waiting = this.#add(data);
          if (waiting) await waiting;
        }
      } else for await (const data of opened.pieces) await this.#add(data);
    };
    // Once the query is over, it does not wait on a source or a worker that has gone quiet.
    await unlessAborted(readAll(), job.stopReading).catch((error: unknown) => {
      if (!(error instanceof Paused || job.hasSucceeded)) this.#fail(error);
    });
    await this.end();
  }

  /** Gives a promise only if there is something to wait for. */
  #add(data: Data): Promise<void> | undefined {
    const job = this.#job;
    job.stopReading.throwIfAborted();
    const { sparql } = job.statement;
    if (sparql)
      return this.#inTurn(async () =>
        job.feed((await import('../connectors/rdf.ts')).deliverPushed(data, sparql, job)),
      );
    if (!this.#memory.gather(data)) {
      this.#flush();
      return this.#inTurn(() => this.#job.feed(this.#memory.deliver(data)));
    }
    if (this.#memory.isFull) {
      this.#flush();
      return this.#inTurn(async () => {});
    }
    // Rows that come in one turn of the event loop share a batch, and none waits longer than that.
    this.#flushing ??= setImmediate(() => this.#flush());
    return undefined;
  }

  #flush(): void {
    clearImmediate(this.#flushing);
    this.#flushing = undefined;
    const deliveries = this.#memory.flush();
    if (deliveries) void this.#inTurn(() => this.#job.feed(deliveries));
  }

  /** A failure ends the query. No one need await the result, since the iterator throws it too. */
  #inTurn(task: () => Promise<void>): Promise<void> {
    return this.#calls.take(() => task().catch((error: unknown) => this.#fail(error)));
  }

  #fail(error: unknown): never {
    this.#job.end(errorFrom(error));
    throw errorFrom(this.#job.over.reason);
  }
}
