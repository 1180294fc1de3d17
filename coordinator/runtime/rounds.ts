import type { Answers, Progress } from '../../operators/operator.ts';
import type { Plan } from '../../operators/statement.ts';
import type { Actor, Yield } from '../../workers/actor.ts';
import { mergeLines, isLines, type Encoded } from '../../workers/merge.ts';
import { Parcel } from '../../workers/parcel.ts';
import type { Gate } from '../waiting/gate.ts';
import type { Outbox } from './outbox.ts';
import { release, Segmenter } from './segments.ts';

type Setup = { readonly plan: Plan; readonly actors: readonly Actor[]; readonly outbox: Outbox };

/** A point that the owners can advance to, once the segments up to it have been delivered. */
interface Step {
  readonly segment: number;
  readonly progress: Progress;
  isDelivered: boolean;
}

/**
 * Advances all the owners together, one round at a time, and lines up their answers. A round takes in every step that
 * is ready, so there are few of them under load, and none waits for a batch to fill.
 */
export class Rounds {
  /** The sum of the owners' tallies after the last round, and of those in the checkpoint that they started from. */
  tallies: Record<string, number>;
  readonly #earlier: Readonly<Record<string, number>>;
  readonly #query: number;
  readonly #setup: Setup;
  /** The segments that stages give are numbered from far below any source's, so they are due in the round that made them. */
  #innerSegments = -(2 ** 50);
  readonly #gate: Gate;
  readonly #steps: Step[] = [];
  /** Unless someone waits, no round starts before the owners are this far behind. */
  readonly #fewestSegments: number;
  #waiters = 0;
  #isRunning = false;

  constructor(query: number, setup: Setup, gate: Gate, fewestSegments: number, earlier: Record<string, number> = {}) {
    this.#earlier = earlier;
    this.tallies = { ...earlier };
    this.#query = query;
    this.#setup = setup;
    this.#gate = gate;
    this.#fewestSegments = fewestSegments;
  }

  /** How many segments the owners are behind. */
  get backlog(): number {
    return this.#steps.length === 0 ? 0 : this.#steps[this.#steps.length - 1].segment - this.#steps[0].segment + 1;
  }

  add(segment: number, progress: Progress, delivery: Promise<unknown>): void {
    const step = { segment, progress, isDelivered: false };
    this.#steps.push(step);
    const run = (): Promise<void> => {
      step.isDelivered = true;
      return this.#run();
    };
    delivery.then(run).catch((error: Error) => this.#gate.fail(error));
  }

  /** Waits until the owners have had every segment. */
  async drained(): Promise<void> {
    this.#waiters++;
    this.#run().catch((error: Error) => this.#gate.fail(error));
    await this.#gate.until(() => this.backlog === 0).finally(() => this.#waiters--);
  }

  async #run(): Promise<void> {
    if (this.#isRunning) return;
    this.#isRunning = true;
    const isDue = (): boolean => this.#waiters > 0 || this.backlog >= this.#fewestSegments;
    while (this.#steps[0]?.isDelivered && !this.#gate.error && isDue()) {
      const undelivered = this.#steps.findIndex((step) => !step.isDelivered);
      const ready = undelivered < 0 ? this.#steps.length : undelivered;
      await this.#round(this.#steps[ready - 1]);
      this.#steps.splice(0, ready);
      this.#gate.check();
    }
    this.#isRunning = false;
  }

  /** Advances a stage that others read, and waits until they have all that it gave, merged in time order. */
  async #shuffle(stage: number, { segment, progress }: Step): Promise<void> {
    const [{ actors, plan }, query, segmenter] = [this.#setup, this.#query, new Segmenter(false)];
    const channel = plan.scans.length + stage;
    const produced = await Promise.all(actors.map((actor) => actor.produce(query, stage, segment, progress)));
    produced.forEach((runs, worker) => runs.forEach((run) => segmenter.add({ ...run, channel, worker })));
    await Promise.all(
      Array.from(segmenter.upTo(Infinity), (planned) => release(actors, query, this.#innerSegments++, planned)),
    );
  }

  async #round(step: Step): Promise<void> {
    const { plan, actors, outbox } = this.#setup;
    for (let stage = 0; stage < plan.stages.length - 1; stage++) await this.#shuffle(stage, step);
    const queues = actors.map((): Answers[] => []);
    const yields: Yield[] = [];
    // Each owner works on its next answers while its last are merged. A failure is heard of when the call is awaited.
    const coming: (Promise<Parcel<Yield>> | undefined)[] = actors.map((actor) =>
      actor.advance(this.#query, step.segment, step.progress),
    );
    for (const call of coming) call?.catch(() => {});
    while (!this.#gate.error) {
      const dry = queues.findIndex((queue, owner) => queue.length === 0 && coming[owner]);
      if (dry >= 0) {
        const { chunks, isLast } = (yields[dry] = (await (coming[dry] as Promise<Parcel<Yield>>)).table);
        queues[dry] = [...chunks];
        for (const { header } of chunks.filter(isLines)) outbox.checkHeader(header);
        await outbox.room();
        coming[dry] = isLast ? undefined : actors[dry].more(this.#query);
        coming[dry]?.catch(() => {});
      } else if (queues.some(({ length }) => length > 0)) outbox.put(takeFirst(queues));
      else break;
    }
    this.tallies = { ...this.#earlier };
    for (const [name, count] of yields.flatMap(({ tallies }) => tallies.flatMap((own) => Object.entries(own))))
      this.tallies[name] = (this.tallies[name] ?? 0) + count;
    await outbox.room();
  }
}

/** Takes the answers that come first from the owners' queues: chunks by their times, and text by its keys. */
function takeFirst(queues: readonly Answers[][]): Answers[] {
  const heads = queues.flatMap((queue) => queue.slice(0, 1));
  if (heads.every(isLines)) return [mergeLines(queues as Encoded[][], false)];
  const time = Math.min(...heads.map((head) => head.time));
  return queues.flatMap((queue) => (queue.at(0)?.time === time ? queue.splice(0, 1) : []));
}
