import type { Answers, Progress } from '../../operators/operator.ts';
import { KEY_GROUPS, ownerOf } from '../../operators/shared/keys/key-groups.ts';
import type { Question, Plan } from '../../operators/statement.ts';
import { sizeOf } from '../../protocol/columns/codec.ts';
import { errorFrom } from '../../protocol/errors.ts';
import { isPacked } from '../../protocol/formats/unpacking.ts';
import type { Actor, Loaded, QuerySpec, Timed } from '../../workers/actor.ts';
import { Parcel } from '../../workers/parcel.ts';
import type { AttemptState } from '../checkpoint/checkpoint.ts';
import type { ClockMove, Event } from '../checkpoint/replay.ts';
import type { WorkerPool } from '../contract/worker-pool.ts';
import { Gate } from '../waiting/gate.ts';
import { watermarkOf, progressAt, finalProgress, type Clock } from './clock.ts';
import { Outbox } from './outbox.ts';
import { Rounds } from './rounds.ts';
import type { RowCounts } from './row-counts.ts';
import { release, Segmenter } from './segments.ts';

/** Batches on their way through each worker: enough to keep it busy while messages travel. */
const LOADS_A_WORKER = { onThreads: 3, onNodes: 4 };
/** How far the owners may fall behind. Parts wait in memory meanwhile. */
const SEGMENTS_A_WORKER = 6;
/** About what a broker carries. */
const SENT_BYTES_A_MS = 150_000;

/** An optimistic attempt has met a row that is earlier than some that it has used. */
export class OutOfOrder extends Error {}

/** It is out of order only if every batch has to be a segment. */
export class Overlap extends OutOfOrder {}

/** The input is not the one that a checkpoint was made from. */
export class ChangedInput extends Error {}

interface AttemptSetup extends Pick<WorkerPool, 'actors' | 'lost' | 'isRemote'> {
  readonly plan: Plan;
  readonly spec: QuerySpec;
  /** These two are by source. */
  readonly clocks: readonly Clock[];
  readonly counts: readonly RowCounts[];
  readonly outbox: Outbox;
  readonly keepsLateRows: boolean;
  /** Whether each batch is taken for a segment, and split while it is in the cache. Such an attempt is never saved. */
  readonly areBatchesSegments: boolean;
  /** Hears whenever `isReady` may have changed. */
  readonly onChange: () => void;
}

let lastId = 0;

/** One pass of a query over its input. It hands out batches, keeps the clock and orders the work, but sees no row. */
export class Attempt {
  /** How many events of the source it has been given, and how many of those it has taken in. */
  fed: number;
  position: number;
  /** What the last `save` cost the slowest worker. Its wait behind batches that had to be loaded anyway is no cost. */
  snapshotMilliseconds = 0;
  /** Whether it had nothing for its workers to do when they were lost. */
  wasIdle = false;
  readonly #id = ++lastId;
  readonly #setup: AttemptSetup;
  readonly #saved: AttemptState | undefined;
  /** A copy shares the row counts of its original, and so enters nothing in it. */
  readonly #isCopy: boolean;
  readonly #gate = new Gate();
  readonly #segmenter: Segmenter;
  readonly #rounds: Rounds;
  readonly #opened: Promise<unknown>;
  /** How many batches each worker has yet to load. */
  readonly #loads: number[];
  #isOpen = false;
  #turns = 0;
  #segments = 0;
  #checksum = 0;
  /** What has been loaded is dealt with in the order of the input, one thing at a time. */
  #admissions: Promise<void> = Promise.resolve();

  /** It starts from nothing, from a checkpoint, or as a copy of an attempt that is at rest. */
  constructor(setup: AttemptSetup, origin?: AttemptState | Attempt) {
    const { actors, lost, plan, spec } = setup;
    const saved = (this.#saved = origin instanceof Attempt ? undefined : origin);
    this.#setup = setup;
    this.#isCopy = origin instanceof Attempt;
    this.fed = this.position = saved?.replayFrom ?? 0;
    this.#segmenter =
      origin instanceof Attempt
        ? origin.#segmenter.copy()
        : new Segmenter(plan.scans.some(({ scope }) => scope.hasAlternatives));
    // Only a live stream's answers are waited for one by one.
    const fewestSegments = setup.clocks[0].pace === 'live' ? 0 : (SEGMENTS_A_WORKER * actors.length) / 3;
    this.#rounds = new Rounds(this.#id, setup, this.#gate, fewestSegments, saved?.tallies);
    this.#loads = actors.map(() => 0);
    const open = (actor: Actor, worker: number): Promise<void> => {
      if (origin instanceof Attempt) return actor.fork(this.#id, spec, origin.#id);
      const isOwn = (bytes: Uint8Array, group: number): boolean =>
        bytes.length > 0 && ownerOf(group, actors.length) === worker;
      const snapshots = plan.stages.map((_, stage) => saved?.keyGroups[stage].filter(isOwn) ?? []);
      return actor.open(this.#id, spec, Parcel.of({ snapshots }));
    };
    this.#opened = Promise.all(actors.map(open));
    this.#inTurn(() => this.#opened.then(() => (this.#isOpen = true)));
    const lose = (): void => {
      this.wasIdle = this.#turns === 0 && this.#rounds.backlog === 0 && !this.isReplaying;
      this.#gate.fail(errorFrom(lost.reason));
    };
    lost.addEventListener('abort', lose);
    if (lost.aborted) lose();
    this.#gate.failure().catch(() => lost.removeEventListener('abort', lose));
  }

  get tallies(): Readonly<Record<string, number>> {
    return this.#rounds.tallies;
  }

  /** Whether the next event is one that its checkpoint had already taken in. */
  get isReplaying(): boolean {
    return this.fed < (this.#saved?.position ?? 0);
  }

  get isReady(): boolean {
    return !this.#gate.error && !this.isReplaying;
  }

  get #isOrdered(): boolean {
    return this.#setup.plan.needsOrder || this.#setup.clocks[0].pace === 'optimistic';
  }

  get #holdsBatches(): boolean {
    return this.#isOrdered && !this.#setup.areBatchesSegments;
  }

  /** `work`'s result, unless this attempt fails first. */
  during<T>(work: Promise<T>): Promise<T> {
    return this.#gate.during(work);
  }

  /** Waits while the workers are behind. One call at a time. */
  async feed(event: Event): Promise<void> {
    const { actors, isRemote } = this.#setup;
    const each = LOADS_A_WORKER[isRemote ? 'onNodes' : 'onThreads'];
    // A batch that is not held takes no memory while it waits for its turn, so an idle worker need not wait for a busy one.
    const [most, queued] = this.#holdsBatches ? [each * actors.length, each] : [4 * each * actors.length, each - 1];
    const hasRoom = (): boolean => this.fed - this.position < most && Math.min(...this.#loads) < queued;
    await this.#gate.until(() => this.#isOpen && hasRoom());
    const saved = this.isReplaying ? this.#saved : undefined;
    // Version 1 took the checksum of a binary file's decoded values, some of which were wrong.
    const isComparable = !(saved?.isVersion1 && 'parcel' in event && isPacked(event.parcel.table));
    const admit = 'clock' in event ? () => this.#moveClock(event.source ?? 0, event.clock) : this.#load(event, saved);
    this.fed++;
    this.#inTurn(async () => {
      if (!(saved && 'clock' in event)) await admit();
      this.#checksum = event.checksum ?? 0;
      this.position++;
      if (this.position === saved?.position && isComparable && this.#checksum !== saved.checksum)
        throw new ChangedInput();
    });
    this.#setup.onChange();
  }

  /** Does `work` once the owners have caught up, and before anything more is taken in. */
  async atRest(work: () => Promise<void>): Promise<void> {
    this.#inTurn(() => this.#rounds.drained().then(work));
    await this.#gate.during(this.#admissions);
  }

  /** To be called at rest. Undefined if the attempt is behind some of its own effects, having gone back. */
  async save(isFinished: boolean): Promise<AttemptState | undefined> {
    const { actors, plan, clocks, counts } = this.#setup;
    if (counts.some(({ isBehind }) => isBehind)) return undefined;
    const parcels = isFinished ? [] : await this.during(Promise.all(actors.map((actor) => actor.snapshot(this.#id))));
    const travel = this.#setup.isRemote ? sizeOf(parcels.map(({ table }) => table)) / SENT_BYTES_A_MS : 0;
    this.snapshotMilliseconds = Math.max(0, ...parcels.map(({ table }) => table.milliseconds)) + travel;
    const snapshotOf = (stage: number, group: number): Uint8Array =>
      parcels[ownerOf(group, actors.length)]?.table.keyGroups[stage][group] ?? new Uint8Array(0);
    return {
      position: this.position,
      // The last event is always played again, for its checksum.
      replayFrom: Math.max(0, Math.min(this.position - 1, this.#segmenter.oldestBatch)),
      horizon: this.#isOrdered && !isFinished ? this.#segmenter.horizonAt(watermarkOf(clocks)) : Infinity,
      checksum: this.#checksum,
      sources: clocks.map((clock, source) => ({ clock: clock.state, accounts: counts[source].accounts })),
      tallies: this.tallies,
      keyGroups: plan.stages.map((_, stage) => Array.from({ length: KEY_GROUPS }, (__, at) => snapshotOf(stage, at))),
    };
  }

  /** Waits until everything fed so far has given the answers that it can. */
  async settle(): Promise<void> {
    await this.#gate.during(this.#admissions);
    await this.#rounds.drained();
  }

  /** The chunks of the answer as things stand, from a copy of this attempt that is ended while this one goes on. */
  async peek(question?: Question): Promise<Answers[][]> {
    // What an operator makes of rows in order may answer no question but its own.
    if (question && this.#isOrdered && !this.#setup.plan.needsOrder) this.#gate.fail(new OutOfOrder());
    const outbox = new Outbox();
    let copy: Attempt | undefined;
    const makeCopy = async (): Promise<void> => {
      const spec = { ...this.#setup.spec, question };
      const clocks = this.#setup.clocks.map((clock) => clock.copy());
      copy = new Attempt({ ...this.#setup, spec, clocks, outbox, onChange: () => {} }, this);
      await Promise.allSettled([copy.#opened]);
    };
    try {
      await this.#setup.outbox.unblocking(() => this.atRest(makeCopy));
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
    const { clocks, outbox } = this.#setup;
    this.#inTurn(async () => {
      const progress = finalProgress(clocks);
      outbox.release();
      await this.#release(Infinity);
      this.#step(progress);
    });
    await this.settle();
  }

  /** Frees the workers' share, and fails whatever still waits on this attempt. */
  close(reason: Error): void {
    this.#gate.fail(reason);
    this.#setup.onChange();
    const closeAll = (): Promise<unknown> =>
      Promise.allSettled(this.#setup.actors.map((actor) => actor.close(this.#id)));
    void this.#opened.then(closeAll, closeAll);
  }

  #inTurn(task: () => Promise<unknown>): void {
    this.#turns++;
    this.#admissions = this.#admissions
      .then(async () => {
        if (!this.#gate.error) await task();
        this.#turns--;
        this.#gate.check();
      })
      .catch((error: unknown) => this.#gate.fail(errorFrom(error)));
  }

  /** Starts a worker on a batch, and gives what has to be done about it in its turn. */
  #load(event: Exclude<Event, ClockMove>, saved: AttemptState | undefined): () => Promise<void> {
    const batch = this.fed;
    const worker = this.#idlest(batch);
    const { source = 0, parcel } = event;
    const terms = this.#setup.clocks[source].termsFor(saved?.sources[source].clock.span, event.latestDate);
    const segment = this.#holdsBatches ? undefined : { number: batch + 1, isOrdered: this.#isOrdered };
    const order = { source, batch, segment, admitted: this.position, from: saved?.horizon ?? -Infinity, ...terms };
    this.#loads[worker]++;
    const loading = this.#setup.actors[worker].load(this.#id, order, parcel).finally(() => {
      this.#loads[worker]--;
      parcel.giveBack();
      this.#gate.check();
    });
    loading.catch(() => {});
    return async () => {
      const loaded = await loading;
      if (saved) return loaded.run && this.#segmenter.add({ ...loaded.run, channel: source, batch, worker });
      const fault = this.#setup.counts[source].enter(event, loaded);
      await this.#admit(source, batch, worker, loaded, event.latestDate);
      if (!fault) return undefined;
      // The rows before a bad one still give their answers.
      await this.#rounds.drained();
      throw fault;
    };
  }

  async #moveClock(source: number, time: number): Promise<void> {
    this.#setup.clocks[source].moveTo(time);
    await this.#catchUp();
  }

  /** Among equals, they take turns. */
  #idlest(turn: number): number {
    const loads = this.#loads;
    const fewest = Math.min(...loads);
    const next = loads.indexOf(fewest, turn % loads.length);
    return next < 0 ? loads.indexOf(fewest) : next;
  }

  async #admit(source: number, batch: number, worker: number, loaded: Loaded, latestDate = Infinity): Promise<void> {
    const { actors, plan, clocks, keepsLateRows, areBatchesSegments } = this.#setup;
    const [clock, counts] = [clocks[source], this.#setup.counts[source]];
    let timed: Timed = loaded;
    const isBehind = loaded.span.first < clock.now;
    const isUnbroken = clock.chart(loaded.stretches);
    if (clock.pace === 'optimistic' && (isBehind || !isUnbroken)) throw new OutOfOrder();
    if (areBatchesSegments && loaded.span.first < clock.span.last) throw new Overlap();
    const ceiling = plan.scans[source].scope.timeline?.isDated ? latestDate : Infinity;
    const mayBeAhead = clock.mayJumpIn(loaded.span) || loaded.span.last > ceiling;
    if (this.#setup.spec.mayBeLate && (isBehind || loaded.isUnsorted || mayBeAhead)) {
      const screened = await actors[worker].screen(this.#id, batch, { ...clock.reading, ceiling }, keepsLateRows);
      counts.enterJumps(screened, ceiling);
      counts.enterLate(screened);
      timed = screened;
    }
    clock.see(timed);
    if (timed.run) this.#segmenter.add({ ...timed.run, channel: source, batch, worker });
    if (this.#holdsBatches) return this.#catchUp();
    await this.#roomForSegment();
    this.#segments = batch + 1;
    const progress = progressAt(clocks, this.#isOrdered ? clock.span.last : -Infinity);
    return this.#step(progress, actors[worker].delivered(this.#id));
  }

  async #catchUp(): Promise<void> {
    const { clocks } = this.#setup;
    const watermark = watermarkOf(clocks);
    if (watermark === -Infinity) return;
    await this.#release(watermark);
    this.#step(progressAt(clocks, watermark));
  }

  async #release(watermark: number): Promise<void> {
    const { actors, clocks, counts } = this.#setup;
    for (const segment of this.#segmenter.upTo(watermark)) {
      await this.#roomForSegment();
      const delivery = release(actors, this.#id, ++this.#segments, segment).then((all) => {
        for (const skipped of this.#isCopy ? [] : all) counts[skipped.source].enterSkipped(skipped);
      });
      this.#step(progressAt(clocks, segment.time), delivery);
    }
  }

  #roomForSegment(): Promise<void> {
    const { actors, plan } = this.#setup;
    // With alternatives, every other segment has only the rows of the one time that two batches share.
    const most = (plan.scope.hasAlternatives ? 2 : 1) * SEGMENTS_A_WORKER * actors.length;
    return this.#gate.until(() => this.#rounds.backlog < most);
  }

  #step(progress: Progress, delivery = Promise.resolve()): void {
    this.#rounds.add(this.#segments, progress, delivery);
  }
}
