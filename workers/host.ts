import { setImmediate } from 'node:timers/promises';
import type { Answers, Progress } from '../operators/operator.ts';
import { parseQuery } from '../operators/plan/plan.ts';
import type { Batch } from '../operators/scan/batch.ts';
import { withQuestion, type Plan } from '../operators/statement.ts';
import { Arena } from '../protocol/columns/arena.ts';
import { bytesFromTable, tableFromBytes } from '../protocol/columns/codec.ts';
import { outOfArena, type Table } from '../protocol/columns/columns.ts';
import type { Input } from '../protocol/columns/records.ts';
import type { Packed } from '../protocol/formats/memory/packed.ts';
import { isPacked, unpackerOf } from '../protocol/formats/unpacking.ts';
import type {
  Produced,
  Actor,
  ClockReading,
  Cut,
  LoadOrder,
  Loaded,
  Piece,
  QuerySpec,
  Screened,
  Segment,
  Skipped,
  WorkerStats,
  Yield,
} from './actor.ts';
import { binnedParts } from './bins.ts';
import { within } from './deadline.ts';
import { Encoder } from './encoder.ts';
import { Front } from './front.ts';
import { memoryGuard } from './memory-guard.ts';
import { Owner } from './owner.ts';
import { Parcel } from './parcel.ts';
import { withStretchesRead, withRangeRead } from './ranges.ts';

/** The batches that stages give are numbered from here, far above any source's. */
const FIRST_PRODUCED = 2 ** 50;

interface Hosted {
  readonly plan: Plan;
  readonly guard: () => void;
  readonly stepSeconds: number | undefined;
  readonly front: Front;
  /** By stage. */
  readonly owners: readonly Owner[];
  /** Settles when all the parts that `load` has sent have arrived. */
  delivered?: Promise<void>;
}

/** The actor itself: it hosts its share of every query, in a worker thread or in the caller's own. */
export class Host implements Actor {
  readonly #peers: readonly Actor[];
  readonly #vet: ((spec: QuerySpec) => QuerySpec) | undefined;
  readonly #queries = new Map<number, Hosted>();
  #produced = 0;
  #lastLoad = Promise.resolve();
  readonly #stats = { batches: 0, rows: 0, busySeconds: 0 };

  /** `peers` has all the workers in order, with a gap where this one stands. A node has `vet`, which has a say in every query. */
  constructor(peers: readonly (Actor | undefined)[], vet?: (spec: QuerySpec) => QuerySpec) {
    this.#vet = vet;
    this.#peers = peers.map((peer) => peer ?? this);
  }

  async open(query: number, spec: QuerySpec, saved: Parcel<{ snapshots: Uint8Array[][] }>): Promise<void> {
    const plan = await this.#plan(spec);
    const snapshots = saved.table.snapshots.map((own) => own.map((bytes) => tableFromBytes(new Uint8Array(bytes))));
    this.#host(query, spec, plan, snapshots);
  }

  async fork(query: number, spec: QuerySpec, original: number): Promise<void> {
    const plan = await this.#plan(spec);
    this.#work(original, ({ front, owners }) => {
      const snapshots = owners.map((owner) => owner.snapshot().filter((table) => table !== undefined));
      this.#host(query, spec, plan, snapshots, front);
    });
  }

  async load(query: number, order: LoadOrder, input: Parcel<Input>): Promise<Loaded> {
    // Node would empty the coordinator's port before it looks at a peer's. The other calls are short, and someone waits for them.
    await (this.#lastLoad = this.#lastLoad.then(() => setImmediate()));
    const { scans, stages } = this.#hosted(query).plan;
    const { scope } = scans[order.source];
    const isKept = scope.keepsRecords && !order.segment;
    const { table } = isKept ? input.kept() : input;
    // A node never takes a path from the broker.
    if (('range' in table || 'file' in table) && this.#vet) throw new RangeError('This worker reads no files');
    const unpack = isPacked(table) ? await unpackerOf(table.format) : undefined;
    const { timezone, repeatedHour } = scope.settings;
    // Keys with a value for each row are always binned, and bins make them distinct.
    const mayRepeat = stages.every(({ stage }) => stage.keysOf);
    const wanted = { wanted: [...scope.columns.kinds], zone: { timezone, repeatedHour }, query: scope.identity };
    const read = (): Input =>
      unpack?.(withStretchesRead(table as Packed), scope.reading.zone) ?? withRangeRead(table, isKept);
    const open = (): Input => ({ ...read(), ...wanted, mayRepeat });
    const deliveries: Promise<void>[] = [];
    const loaded = this.#work(query, ({ front }) =>
      front.load(order, open, (rows, segment) => deliveries.push(...this.#split(query, order.source, rows, segment))),
    );
    this.#stats.batches++;
    this.#stats.rows += loaded.rows;
    const hosted = this.#hosted(query);
    (hosted.delivered = Promise.all([hosted.delivered, ...deliveries]).then(() => {})).catch(() => {});
    return loaded;
  }

  async delivered(query: number): Promise<void> {
    return this.#hosted(query).delivered;
  }

  async screen(query: number, batch: number, clock: ClockReading, keepRows: boolean): Promise<Screened> {
    return this.#work(query, ({ front }) => front.screen(batch, clock, keepRows));
  }

  async release(query: number, segment: Segment, cuts: readonly Cut[]): Promise<Skipped[]> {
    const pieces = this.#work(query, ({ front }) => front.take(cuts));
    const splitter = this.#peers[segment.splitter];
    // Pieces that wait here for those of other holders have to outlast their arenas.
    const parcel = Parcel.of({ pieces: segment.holders > 1 && splitter === this ? outOfArena(pieces) : pieces });
    const gathered = splitter.gather(query, segment, parcel);
    this.#hosted(query).front.recycle();
    return gathered;
  }

  async gather(query: number, segment: Segment, pieces: Parcel<{ pieces: Piece[] }>): Promise<Skipped[]> {
    const skipped: Skipped[] = [];
    const skip = (more: Skipped): void => {
      const last = skipped.at(-1)?.source === more.source ? skipped.pop() : undefined;
      skipped.push({ ...(last ?? more), rows: (last?.rows ?? 0) + more.rows });
    };
    const arena = new Arena();
    const deliveries = this.#work(query, ({ front }) =>
      arena.fill(() =>
        front
          .gather(segment, pieces.table.pieces, skip)
          .flatMap(([channel, batch]) => this.#split(query, channel, batch, segment.number)),
      ),
    );
    arena.free();
    await Promise.all(deliveries);
    return skipped;
  }

  async accept(query: number, stage: number, segment: number, part: Parcel): Promise<void> {
    this.#hosted(query).owners[stage].accept(segment, part.table);
  }

  async produce(query: number, stage: number, segment: number, progress: Progress): Promise<Produced[]> {
    return this.#work(query, ({ front, owners }) =>
      Array.from(owners[stage].produce(segment, progress), (chunk) => {
        const batch = FIRST_PRODUCED + this.#produced++ * this.#peers.length + this.#peers.indexOf(this);
        const run = front.hold(batch, chunk as Answers & Batch);
        return run ? [{ ...run, batch }] : [];
      }).flat(),
    );
  }

  async advance(query: number, segment: number, progress: Progress): Promise<Parcel<Yield>> {
    return this.#answer(query, (owner) => owner.advance(segment, progress));
  }

  async more(query: number): Promise<Parcel<Yield>> {
    return this.#answer(query);
  }

  async snapshot(query: number): Promise<Parcel<{ keyGroups: Uint8Array[][]; milliseconds: number }>> {
    const encode = (table: Table | undefined): Uint8Array => (table ? bytesFromTable(table) : new Uint8Array(0));
    const start = performance.now();
    const keyGroups = this.#work(query, ({ owners }) => owners.map((owner) => Array.from(owner.snapshot(), encode)));
    return Parcel.of({ keyGroups, milliseconds: performance.now() - start });
  }

  async close(query: number): Promise<void> {
    this.#queries.get(query)?.front.close();
    this.#queries.delete(query);
  }

  closeAll(): void {
    for (const query of this.#queries.keys()) void this.close(query);
  }

  async stats(): Promise<WorkerStats> {
    return { ...this.#stats };
  }

  async #plan(spec: QuerySpec): Promise<Plan> {
    const { text, schemas, settings, question } = this.#vet?.(spec) ?? spec;
    return withQuestion((await parseQuery(text, settings)).plan(schemas[0], settings, schemas.slice(1)), question);
  }

  /** With an `original`, it is a copy that is to be peeked at. */
  #host(query: number, spec: QuerySpec, plan: Plan, snapshots: readonly Table[][], original?: Front): void {
    const { ordering, layout } = plan.operator;
    const guard = memoryGuard(spec.maxMemory);
    const encoder = !original && spec.format && ordering ? new Encoder(spec.format, layout, ordering) : undefined;
    const owners = plan.stages.map(({ stage }, at) =>
      stage === plan.operator
        ? new Owner(stage, snapshots[at], spec.maxMemory, original !== undefined, encoder)
        : new Owner(stage, snapshots[at], spec.maxMemory, false),
    );
    const front = new Front(plan, spec, original);
    this.#queries.set(query, { plan, guard, stepSeconds: spec.stepSeconds, front, owners });
  }

  /** The next answers of the last stage, which `start` may first advance. */
  #answer(query: number, start?: (owner: Owner) => void): Parcel<Yield> {
    return this.#work(query, ({ owners }) => {
      const last = owners[owners.length - 1];
      start?.(last);
      return Parcel.of({ ...last.more(), tallies: owners.flatMap(({ tallies }) => tallies) });
    });
  }

  /** Sends the owners of every stage that reads a batch their parts. All have copies when this returns, so the batch's memory is free. */
  #split(query: number, channel: number, batch: Batch, segment: number): Promise<void>[] {
    const peers = this.#peers;
    return this.#hosted(query).plan.stages.flatMap(({ stage, channels }, at) =>
      channels.flatMap((own, input) => {
        if (own !== channel) return [];
        const parts = binnedParts(stage, batch, peers.length) ?? stage.split(batch, peers.length, input);
        return peers.flatMap((peer, owner) => {
          const part = peer === this ? outOfArena(parts[owner]) : parts[owner];
          return part ? [peer.accept(query, at, segment, Parcel.of(part))] : [];
        });
      }),
    );
  }

  #hosted(query: number): Hosted {
    const hosted = this.#queries.get(query);
    if (!hosted) throw new Error(`Query ${query} is not open on this worker`);
    return hosted;
  }

  #work<T>(query: number, work: (hosted: Hosted) => T): T {
    const start = performance.now();
    const hosted = this.#hosted(query);
    const result = within(hosted.stepSeconds, () => work(hosted));
    hosted.guard();
    this.#stats.busySeconds += (performance.now() - start) / 1000;
    return result;
  }
}
