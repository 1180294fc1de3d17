import { join } from 'node:path';
import type { DrillRequest } from '../../../operators/operator.ts';
import type { Statement } from '../../../operators/statement.ts';
import type { Row } from '../../../protocol/columns/records.ts';
import { DataError, UsageError, errorFrom } from '../../../protocol/errors.ts';
import type { Cluster } from '../../api/cluster.ts';
import { Query } from '../../api/query.ts';
import { NO_ROWS, type QueryStats } from '../../checkpoint/checkpoint.ts';
import { MOST_BODY_BYTES, batchesOfBody } from '../../connectors/body.ts';
import type { Pieces } from '../../connectors/pieces.ts';
import type { Delivery, Keeper } from '../../contract/delivery.ts';
import { latenessFrom, type QueryOptions } from '../../contract/options.ts';
import type { Job } from '../../runtime/job.ts';
import { Turns } from '../../waiting/turns.ts';
import { AnswerStore } from './answer-store.ts';
import { engineOptions, millisecondsAhead, type Definition, type Provisions } from './definition.ts';
import { Log } from './log.ts';
import type { Stream } from './stream.ts';

const MOST_EXAMPLES = 10;
const STEP_SECONDS = 30;

type Examples = { problems?: string[]; lateRows?: Row[] };

/** What one query made of one body. */
export type Report = (Omit<QueryStats, 'bytes'> & Examples) | { readonly error: string };

/** A batch's place: the latest body of each of the query's streams, which of those it is from, and where in it. */
type Bookmark = { readonly bodies: number[]; readonly stream: number; readonly batch: number };

/** A query that outlasts the process. Its journal holds only bookmarks, into the logs of its streams. */
export class StandingQuery {
  readonly definition: Definition;
  readonly streams: readonly Stream[];
  readonly answers: AnswerStore;
  /** What has ended it. */
  failure: Error | undefined;
  /** Why it could not use the latest body. */
  misfit: Error | undefined;
  readonly statement: Statement | undefined;
  readonly #turns = new Turns();
  readonly #stop = new AbortController();
  /** Has an entry once its rows have ended the query. They would only do so again, so it is not started again. */
  readonly #ending: Log<{ message: string; count: number }>;
  #query: Query | undefined;
  #reading: Promise<void> | undefined;
  #hasCaughtUp = false;
  #bodies: number[];
  #examples: Examples = {};
  #recalled: { place: string; batches: (Delivery | undefined)[] } | undefined;

  /** A query that can no longer be prepared stands as failed, with what it had saved. */
  constructor(definition: Definition, statement: Statement | Error, streams: readonly Stream[], folder: string) {
    this.definition = definition;
    this.streams = streams;
    this.answers = new AnswerStore(join(folder, 'answers'), definition.answersBefore);
    this.#ending = new Log(join(folder, 'ending'), 0);
    this.#bodies = definition.starts.map((start) => start - 1);
    if (statement instanceof Error) this.#fail(statement);
    else this.statement = statement;
  }

  get name(): string {
    return this.definition.name;
  }

  get job(): Job | undefined {
    return this.#query && Query.jobOf(this.#query);
  }

  get stats(): QueryStats {
    return this.#query?.stats() ?? NO_ROWS;
  }

  /** Resolves once it has counted all that its streams hold, or has failed. */
  start(cluster: Cluster, state: string, provisions: Provisions): Promise<void> {
    const keeper: Keeper = {
      recall: (bookmark) => this.#recall(bookmark as Bookmark),
      onUnreadable: (message) => keepExample((this.#examples.problems ??= []), message),
      fedUpTo: () => (this.#hasCaughtUp ? Math.min(...this.streams.map((each) => each.countedUpTo)) : -Infinity),
    };
    const options: QueryOptions = {
      ...provisions,
      ...engineOptions(this.definition.options),
      state,
      keeper,
      onError: 'skip',
      stepSeconds: STEP_SECONDS,
      late: (row) => keepExample((this.#examples.lateRows ??= []), row),
      sink: this.answers,
      signal: this.#stop.signal,
    };
    const start = async (): Promise<void> => {
      const ending = this.#ending.entries.at(0)?.label;
      if (ending) await this.answers.restore(ending);
      if (ending) this.#fail(new DataError(ending.message));
      if (this.failure) return;
      const query = (this.#query = await cluster.query(this.definition.text, options));
      this.#reading = this.#read(query);
      await this.#catchUp(Query.jobOf(query));
    };
    return this.#turns.take(start).catch((error: unknown) => this.#fail(errorFrom(error)));
  }

  /** Throws unless it can use the body. Gives the batches, if they do not depend on the body's number. */
  async check(stream: Stream, body: Pieces): Promise<Delivery[] | undefined> {
    if (this.failure) throw this.failure;
    const batches = await this.#fitting(() => this.#cut(this.streams.indexOf(stream), 0, body));
    return this.statement?.sparql ? undefined : batches;
  }

  take(stream: Stream, number: number, body: Pieces, batches?: Delivery[]): Promise<Report> {
    const take = async (): Promise<Report> => {
      const before = this.stats;
      const examples = (this.#examples = {});
      await this.#feed(this.streams.indexOf(stream), number, body, batches);
      await this.job?.settle();
      const gain = (name: keyof QueryStats): number => this.stats[name] - before[name];
      const unused = { missing: gain('missing'), unreadable: gain('unreadable'), late: gain('late') };
      return { rows: gain('rows'), ...unused, ...examples };
    };
    return this.#turns.take(take).catch((error: unknown) => ({ error: errorFrom(error).message }));
  }

  async current(drill?: DrillRequest): Promise<object[]> {
    if (!this.job || this.failure) throw this.failure ?? new UsageError('The query is starting.');
    return this.job.current(drill);
  }

  /** The number of the oldest body that a restart could need. */
  oldestNeeded(stream: Stream): Promise<number> {
    return this.#turns.take(async () => {
      if (this.failure) return this.#ending.entries.length > 0 ? Infinity : 0;
      const at = this.streams.indexOf(stream);
      const first = (await this.job?.bookmarks())?.first as Bookmark | undefined;
      return first?.bodies[at] ?? this.#bodies[at];
    });
  }

  /** With `saves`, it ends with a checkpoint, so that the next start has nothing to repeat. */
  async stop(saves: boolean): Promise<void> {
    if (saves) await this.#turns.take(async () => this.#query?.pause()).catch(() => {});
    this.#stop.abort(new UsageError('The query has been stopped.'));
    await this.#turns.take(async () => this.#reading);
    await Promise.all([this.answers.close(), this.#ending.close()]);
  }

  async #read(query: Query): Promise<void> {
    try {
      for await (const answers of query.batches()) this.answers.add(answers);
    } catch (error) {
      this.#fail(errorFrom(error));
      // If this cannot be saved, the next start meets the failure again.
      if (error instanceof DataError) await this.#saveEnding(error).catch(() => {});
    }
  }

  async #saveEnding({ message }: Error): Promise<void> {
    await this.answers.secure();
    await this.#ending.append({ message, count: this.answers.count });
  }

  #fail(error: Error): void {
    this.failure ??= error;
    this.#stop.abort(error);
    this.answers.end();
  }

  /** A crash may have come in the middle of a body, or between logging one and feeding it. */
  async #catchUp(job: Job): Promise<void> {
    const last = (await job.bookmarks()).last as Bookmark | undefined;
    if (last) {
      this.#bodies = last.bodies;
      await job.feed((await this.#reread(last)).slice(last.batch + 1));
    }
    // Bodies that it could not use may have been swept away since.
    const unfed = this.streams.flatMap(({ log }, stream) =>
      log.entries
        .filter(({ number }) => number > this.#bodies[stream])
        .map(({ number, label }) => ({ stream, number, arrival: label.arrival })),
    );
    for (const { stream, number } of inOrderOfArrival(unfed)) {
      const body = [await this.streams[stream].log.read(number)];
      await this.#feed(stream, number, body).catch((error: unknown) => error === this.misfit || Promise.reject(error));
    }
    await job.settle();
    this.#recalled = undefined;
    this.#hasCaughtUp = true;
  }

  async #feed(stream: number, number: number, body: Pieces, cut?: Delivery[]): Promise<void> {
    if (this.failure) throw this.failure;
    if (number <= this.#bodies[stream]) return;
    this.#bodies = this.#bodies.with(stream, number);
    const batches = await this.#fitting(async () => cut ?? this.#cut(stream, number, body));
    await this.job?.feed(this.#marked(this.#bodies, stream, batches)).catch((error: unknown) => {
      this.#fail(errorFrom(error));
      throw error;
    });
  }

  /** The first rows settle a query's plan for good, so it is tried on them before they reach the query. */
  async #fitting(cut: () => Promise<Delivery[]>): Promise<Delivery[]> {
    try {
      const batches = await cut();
      const { job } = this;
      const sample = batches.at(0)?.sample;
      if (sample && job && !job.plan) {
        const { options } = job;
        const timeline = this.statement?.plan(job.schemaOf(sample), job.settings).scope.timeline;
        latenessFrom(options, timeline);
        if (options.clock === 'wall' && !timeline?.isDated) throw new UsageError('clock=wall needs dates as times.');
      }
      this.misfit = undefined;
      return batches;
    } catch (error) {
      throw (this.misfit = errorFrom(error));
    }
  }

  #cut(stream: number, number: number, body: Pieces): Promise<Delivery[]> {
    const context = { statement: this.statement as Statement, options: this.definition.options };
    return batchesOfBody(body, { name: 'body', stream, offset: number * MOST_BODY_BYTES }, context);
  }

  #marked(bodies: number[], stream: number, batches: readonly Delivery[]): Delivery[] {
    const { arrival } = this.streams[stream].log.entry(bodies[stream]).label;
    const latestDate = arrival + millisecondsAhead(this.definition.options);
    return batches.map((each, batch) => ({ ...each, latestDate, bookmark: { bodies, stream, batch } }));
  }

  async #reread({ bodies, stream }: Bookmark): Promise<Delivery[]> {
    const body = await this.streams[stream].log.read(bodies[stream]);
    return this.#marked(bodies, stream, await this.#cut(stream, bodies[stream], [body]));
  }

  /** Batches are recalled in order, so a body is cut once. Each is given once, since a worker takes its memory. */
  async #recall(bookmark: Bookmark): Promise<Delivery> {
    const { bodies, batch } = bookmark;
    const place = bodies.join();
    if (this.#recalled?.place !== place || !this.#recalled.batches[batch])
      this.#recalled = { place, batches: await this.#reread(bookmark) };
    const delivery = this.#recalled.batches[batch] as Delivery;
    this.#recalled.batches[batch] = undefined;
    return delivery;
  }
}

/** Each stream's bodies stay in their own order, even if the machine's clock was set back between them. */
function inOrderOfArrival<Body extends { stream: number; arrival: number }>(bodies: Body[]): Body[] {
  bodies.forEach((body, at) => {
    if (bodies[at - 1]?.stream === body.stream) body.arrival = Math.max(body.arrival, bodies[at - 1].arrival);
  });
  return bodies.toSorted((a, b) => a.arrival - b.arrival);
}

function keepExample<Example>(examples: Example[], example: Example): void {
  if (examples.length < MOST_EXAMPLES) examples.push(example);
}
