import type { Answers, DrillRequest, Progress } from '../operators/operator.ts';
import type { Plan } from '../operators/plan.ts';
import { errorFrom } from '../protocol/errors.ts';
import type { Actor, Loaded, QuerySpec, Timed } from '../workers/actor.ts';
import type { Clock } from './clock.ts';
import { Gate } from './gate.ts';
import type { Ledger } from './ledger.ts';
import { Outbox } from './outbox.ts';
import { Rounds } from './rounds.ts';
import { Segmenter, type PlannedSegment } from './segments.ts';
import type { Delivery } from './sources/delivery.ts';

/** Batches on their way through each worker: enough to keep it busy while messages travel. */
const LOADS_A_WORKER = 3;
const SEGMENTS_A_WORKER = 6;

/** A hopeful run has met a row that is earlier than some that it has used. */
export class OutOfOrder extends Error {}

export interface RunSetup {
  readonly actors: readonly Actor[];
  /** Aborts when the actors are gone. */
  readonly lost: AbortSignal;
  readonly plan: Plan;
  readonly spec: QuerySpec;
  readonly clock: Clock;
  readonly ledger: Ledger;
  readonly outbox: Outbox;
  readonly keepsLateRows: boolean;
  /** Hears of the first error. */
  readonly onFailure: (error: Error) => void;
}

let lastId = 0;

/** One pass of a query over its input. It hands out batches, keeps the clock and orders the work, but sees no row. */
export class Run {
  readonly #id = ++lastId;
  readonly #setup: RunSetup;
  readonly #gate = new Gate();
  readonly #segmenter: Segmenter;
  readonly #rounds: Rounds;
  readonly #opened: Promise<unknown>;
  /** How many batches each worker has yet to load. */
  readonly #loads: number[];
  #batches = 0;
  #admitted = 0;
  #segments = 0;
  /** What has been loaded is dealt with in the order of the input, one thing at a time. */
  #admissions: Promise<void>;

  constructor(setup: RunSetup, original?: Run) {
    const { actors, lost, plan, spec, outbox, onFailure } = setup;
    this.#setup = setup;
    this.#segmenter = original ? original.#segmenter.copy() : new Segmenter(plan.scope.hasAlternatives);
    this.#rounds = new Rounds(this.#id, actors, outbox, this.#gate);
    this.#loads = actors.map(() => 0);
    this.#opened = Promise.all(
      actors.map((actor) => (original ? actor.fork(this.#id, spec, original.#id) : actor.open(this.#id, spec))),
    );
    this.#admissions = Promise.resolve();
    this.#inTurn(() => this.#opened);
    const lose = (): void => this.#gate.fail(errorFrom(lost.reason));
    lost.addEventListener('abort', lose);
    this.#gate
      .until(() => false)
      .catch((error: Error) => {
        lost.removeEventListener('abort', lose);
        onFailure(error);
      });
  }

  get tallies(): Readonly<Record<string, number>> {
    return this.#rounds.tallies;
  }

  /** Waits while the workers are behind. One call at a time. */
  async feed(delivery: Delivery): Promise<void> {
    const { actors } = this.#setup;
    if (this.#batches === 0) await this.#gate.during(this.#opened);
    await this.#gate.until(() => this.#batches - this.#admitted < LOADS_A_WORKER * actors.length);
    const batch = this.#batches++;
    const worker = this.#idlest(batch);
    this.#loads[worker]++;
    const loading = actors[worker]
      .load(this.#id, batch, delivery.parcel, this.#admitted)
      .finally(() => this.#loads[worker]--);
    loading.catch(() => {});
    const { origin, bytes } = delivery;
    this.#inTurn(async () => {
      const loaded = await loading;
      const fault = this.#setup.ledger.enter(origin, bytes, loaded);
      await this.#admit(batch, worker, loaded);
      if (fault) {
        // The rows before a bad one still give their answers.
        await this.#gate.until(() => this.#rounds.backlog === 0);
        throw fault;
      }
      this.#admitted++;
      this.#gate.check();
    });
  }

  moveClock(time: number): void {
    this.#inTurn(async () => {
      this.#setup.clock.moveTo(time);
      await this.#catchUp();
    });
  }

  /** Waits until everything fed so far has given the answers that it can. */
  async settle(): Promise<void> {
    await this.#gate.during(this.#admissions);
    await this.#gate.until(() => this.#rounds.backlog === 0);
  }

  /** The chunks of the answer as things stand, from a copy of this run that is ended while this one goes on. */
  async peek(drill?: DrillRequest): Promise<Answers[][]> {
    const outbox = new Outbox();
    let copy: Run | undefined;
    this.#inTurn(async () => {
      await this.#gate.until(() => this.#rounds.backlog === 0);
      copy = new Run(
        {
          ...this.#setup,
          spec: { ...this.#setup.spec, drill },
          clock: this.#setup.clock.copy(),
          outbox,
          onFailure: () => {},
        },
        this,
      );
      await Promise.allSettled([copy.#opened]);
    });
    const turn = this.#admissions;
    try {
      await this.#setup.outbox.unblocking(() => this.#gate.during(turn));
      await copy?.finish();
    } finally {
      copy?.close(new Error('The copy has been read.'));
    }
    outbox.end();
    const all: Answers[][] = [];
    for (let chunks; (chunks = await outbox.take());) all.push(chunks);
    return all;
  }

  async finish(): Promise<void> {
    const { clock, outbox } = this.#setup;
    this.#inTurn(async () => {
      outbox.release();
      await this.#release(Infinity);
      this.#step(clock.final);
    });
    await this.settle();
  }

  /** Frees the workers' share, and fails whatever still waits on this run. */
  close(reason: Error): void {
    this.#gate.fail(reason);
    const closeAll = (): Promise<unknown> =>
      Promise.allSettled(this.#setup.actors.map((actor) => actor.close(this.#id)));
    void this.#opened.then(closeAll, closeAll);
  }

  #inTurn(task: () => Promise<unknown>): void {
    this.#admissions = this.#admissions
      .then(async () => {
        if (!this.#gate.error) await task();
      })
      .catch((error: unknown) => this.#gate.fail(errorFrom(error)));
  }

  /** Among equals, they take turns. */
  #idlest(turn: number): number {
    const loads = this.#loads;
    const fewest = Math.min(...loads);
    const next = loads.indexOf(fewest, turn % loads.length);
    return next < 0 ? loads.indexOf(fewest) : next;
  }

  async #admit(batch: number, worker: number, loaded: Loaded): Promise<void> {
    const { actors, plan, clock, ledger, keepsLateRows } = this.#setup;
    let timed: Timed = loaded;
    const isBehind = loaded.span.first < clock.now;
    if (clock.pace === 'hopeful' && isBehind) throw new OutOfOrder();
    if (this.#setup.spec.mayBeLate && (isBehind || loaded.isUnsorted)) {
      const screened = await actors[worker].screen(this.#id, batch, clock.reading, keepsLateRows);
      ledger.enterLate(screened);
      timed = screened;
    }
    clock.see(timed.span);
    if (timed.run && plan.needsOrder) this.#segmenter.add({ ...timed.run, batch, worker });
    else if (timed.run) await this.#dispatch({ time: -Infinity, cuts: [{ batch, worker, before: Infinity }] });
    await this.#catchUp();
  }

  async #catchUp(): Promise<void> {
    const { clock } = this.#setup;
    if (clock.now === -Infinity) return;
    await this.#release(clock.now);
    this.#step(clock.progressAt(clock.now));
  }

  async #release(clock: number): Promise<void> {
    for (const segment of this.#segmenter.upTo(clock)) await this.#dispatch(segment);
  }

  async #dispatch({ time, cuts }: PlannedSegment): Promise<void> {
    const { actors, clock } = this.#setup;
    await this.#gate.until(() => this.#rounds.backlog < SEGMENTS_A_WORKER * actors.length);
    const holders = [...new Set(cuts.map(({ worker }) => worker))];
    const number = ++this.#segments;
    const segment = { number, splitter: holders[number % holders.length], holders: holders.length };
    const releases = holders.map((holder) =>
      actors[holder].release(
        this.#id,
        segment,
        cuts.filter(({ worker }) => worker === holder),
      ),
    );
    this.#step(clock.progressAt(time), releases);
  }

  #step(progress: Progress, deliveries: Promise<void>[] = []): void {
    this.#rounds.add(this.#segments, progress, Promise.all(deliveries));
  }
}
