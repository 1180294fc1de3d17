import type { Operator, Progress } from '../operators/operator.ts';
import { parseQuery } from '../operators/plan/plan.ts';
import type { Batch } from '../operators/scan/batch.ts';
import type { Plan } from '../operators/statement.ts';
import { Arena } from '../protocol/columns/arena.ts';
import { bytesFromTable, tableFromBytes } from '../protocol/columns/codec.ts';
import { outOfArena, type Table } from '../protocol/columns/columns.ts';
import type { Input } from '../protocol/columns/records.ts';
import type { Packed } from '../protocol/formats/memory/packed.ts';
import { isPacked, unpackerOf } from '../protocol/formats/unpacking.ts';
import type {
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
import { within } from './deadline.ts';
import { Encoder } from './encoder.ts';
import { Front } from './front.ts';
import { MemoryGuard } from './memory-guard.ts';
import { Owner } from './owner.ts';
import { Parcel } from './parcel.ts';
import { withStretchesRead, withRangeRead } from './ranges.ts';

interface Hosted {
  readonly operator: Operator;
  readonly scope: Plan['scope'];
  readonly guard: MemoryGuard;
  readonly stepSeconds: number | undefined;
  readonly front: Front;
  readonly owner: Owner;
}

async function planFrom({ text, schema, settings, drill }: QuerySpec): Promise<Plan> {
  const plan = (await parseQuery(text, settings)).plan(schema, settings);
  return drill ? { ...plan, operator: plan.operator.drill?.(drill) ?? plan.operator } : plan;
}

/** The actor itself: it hosts its share of every query, in a worker thread or in the caller's own. */
export class Host implements Actor {
  readonly #peers: readonly Actor[];
  readonly #vet: (spec: QuerySpec) => QuerySpec;
  /** A path is never taken from the broker. */
  readonly #readsFiles: boolean;
  readonly #queries = new Map<number, Hosted>();
  readonly #stats = { batches: 0, rows: 0, busySeconds: 0 };

  /** `peers` has all the workers in order, with a gap where this one stands. A node has `vet`, which has a say in every query. */
  constructor(peers: readonly (Actor | undefined)[], vet?: (spec: QuerySpec) => QuerySpec) {
    this.#vet = vet ?? ((spec) => spec);
    this.#readsFiles = vet === undefined;
    this.#peers = peers.map((peer) => peer ?? this);
  }

  async open(query: number, spec: QuerySpec, saved: Parcel<{ snapshots: Uint8Array[] }>): Promise<void> {
    const plan = await planFrom(this.#vet(spec));
    const { operator, scope } = plan;
    this.#queries.set(query, {
      operator,
      scope,
      guard: new MemoryGuard(spec.maxMemory),
      stepSeconds: spec.stepSeconds,
      front: new Front(plan, spec),
      owner: new Owner(
        operator.createState(saved.table.snapshots.map((bytes) => tableFromBytes(new Uint8Array(bytes)))),
        false,
        spec.format && operator.ordering && new Encoder(spec.format, operator.layout, operator.ordering),
      ),
    });
  }

  async fork(query: number, spec: QuerySpec, original: number): Promise<void> {
    const plan = await planFrom(this.#vet(spec));
    const { operator, scope } = plan;
    const copy = this.#work(original, ({ front, owner }) => ({
      front: new Front(plan, spec, front),
      owner: new Owner(operator.createState(owner.snapshot().filter((table) => table !== undefined)), true),
    }));
    this.#queries.set(query, {
      operator,
      scope,
      guard: new MemoryGuard(spec.maxMemory),
      stepSeconds: spec.stepSeconds,
      ...copy,
    });
  }

  async load(query: number, order: LoadOrder, input: Parcel<Input>): Promise<Loaded> {
    const { scope } = this.#hosted(query);
    const { table } = scope.keepsRecords ? input.kept() : input;
    if (('range' in table || 'file' in table) && !this.#readsFiles) throw new RangeError('This worker reads no files');
    const unpack = isPacked(table) ? await unpackerOf(table.format) : undefined;
    const { timezone, repeatedHour } = scope.settings;
    const wanted = { wanted: [...scope.columns.kinds], zone: { timezone, repeatedHour }, query: scope.identity };
    const open = (): Input => ({
      ...(unpack?.(withStretchesRead(table as Packed), scope.reading.zone) ?? withRangeRead(table, scope.keepsRecords)),
      ...wanted,
    });
    const deliveries: Promise<void>[] = [];
    const loaded = this.#work(query, ({ front }) =>
      front.load(order, open, (rows, segment) => deliveries.push(...this.#split(query, rows, segment))),
    );
    this.#stats.batches++;
    this.#stats.rows += loaded.rows;
    await Promise.all(deliveries);
    return loaded;
  }

  async screen(query: number, batch: number, clock: ClockReading, keepRows: boolean): Promise<Screened> {
    return this.#work(query, ({ front }) => front.screen(batch, clock, keepRows));
  }

  async release(query: number, segment: Segment, cuts: readonly Cut[]): Promise<Skipped | undefined> {
    const pieces = this.#work(query, ({ front }) => front.take(cuts));
    const isWaiting = segment.holders > 1 && this.#peers[segment.splitter] === this;
    const gathered = this.#peers[segment.splitter].gather(
      query,
      segment,
      Parcel.of({ pieces: isWaiting ? outOfArena(pieces) : pieces }),
    );
    this.#hosted(query).front.recycle();
    return gathered;
  }

  async gather(query: number, segment: Segment, pieces: Parcel<{ pieces: Piece[] }>): Promise<Skipped | undefined> {
    let skipped: Skipped | undefined;
    const skip = (problem: string, rows: number): void => {
      skipped = { problem: skipped?.problem ?? problem, rows: (skipped?.rows ?? 0) + rows };
    };
    const arena = new Arena();
    const deliveries = this.#work(query, ({ front }) => {
      const batch = arena.fill(() => front.gather(segment, pieces.table.pieces, skip));
      return batch ? this.#split(query, batch, segment.number) : [];
    });
    arena.free();
    await Promise.all(deliveries);
    return skipped;
  }

  async accept(query: number, segment: number, part: Parcel): Promise<void> {
    this.#hosted(query).owner.accept(segment, part.table);
  }

  async advance(query: number, segment: number, progress: Progress): Promise<Parcel<Yield>> {
    return Parcel.of(this.#work(query, ({ owner }) => owner.advance(segment, progress)));
  }

  async more(query: number): Promise<Parcel<Yield>> {
    return Parcel.of(this.#work(query, ({ owner }) => owner.more()));
  }

  async snapshot(query: number): Promise<Parcel<{ keyGroups: Uint8Array[]; milliseconds: number }>> {
    const encode = (table: Table | undefined): Uint8Array => (table ? bytesFromTable(table) : new Uint8Array(0));
    const start = performance.now();
    const keyGroups = this.#work(query, ({ owner }) => Array.from(owner.snapshot(), encode));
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

  /** Sends each owner its part of a batch. They all have copies when this returns, so the batch's memory is free. */
  #split(query: number, batch: Batch, segment: number): Promise<void>[] {
    const parts = this.#hosted(query).operator.split(batch, this.#peers.length);
    return this.#peers.flatMap((peer, owner) => {
      const part = peer === this ? outOfArena(parts[owner]) : parts[owner];
      return part ? [peer.accept(query, segment, Parcel.of(part))] : [];
    });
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
    hosted.guard.check();
    this.#stats.busySeconds += (performance.now() - start) / 1000;
    return result;
  }
}
