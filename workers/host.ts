import type { Operator, Progress } from '../operators/operator.ts';
import { parseQuery } from '../operators/plan/plan.ts';
import type { Plan } from '../operators/statement.ts';
import { bytesFromTable, tableFromBytes } from '../protocol/columns/codec.ts';
import type { Table } from '../protocol/columns/columns.ts';
import type { Input } from '../protocol/columns/records.ts';
import { isPacked, unpacked } from '../protocol/formats/unpacking.ts';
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
import { Front } from './front.ts';
import { MemoryGuard } from './memory-guard.ts';
import { Owner } from './owner.ts';
import { Parcel } from './parcel.ts';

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
  readonly #queries = new Map<number, Hosted>();
  readonly #stats = { batches: 0, rows: 0, busySeconds: 0 };

  /** `peers` has all the workers in order, with a gap where this one stands. `vet` has a say in every query. */
  constructor(peers: readonly (Actor | undefined)[], vet = (spec: QuerySpec) => spec) {
    this.#vet = vet;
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
    const { table } = this.#hosted(query).scope.keepsRecords ? input.kept() : input;
    const rows = isPacked(table) ? await unpacked(table, this.#hosted(query).front.zone) : table;
    const loaded = this.#work(query, ({ front, scope }) =>
      front.load(order, { ...rows, wanted: [...scope.columns.kinds] }),
    );
    this.#stats.batches++;
    this.#stats.rows += loaded.rows;
    return loaded;
  }

  async screen(query: number, batch: number, clock: ClockReading, keepRows: boolean): Promise<Screened> {
    return this.#work(query, ({ front }) => front.screen(batch, clock, keepRows));
  }

  async release(query: number, segment: Segment, cuts: readonly Cut[]): Promise<Skipped | undefined> {
    const pieces = this.#work(query, ({ front }) => front.take(cuts));
    return this.#peers[segment.splitter].gather(query, segment, Parcel.of({ pieces }));
  }

  async gather(query: number, segment: Segment, pieces: Parcel<{ pieces: Piece[] }>): Promise<Skipped | undefined> {
    let skipped: Skipped | undefined;
    const skip = (problem: string, rows: number): void => {
      skipped = { problem: skipped?.problem ?? problem, rows: (skipped?.rows ?? 0) + rows };
    };
    const deliveries = this.#work(query, ({ front, operator }) => {
      const batch = front.gather(segment, pieces.table.pieces, skip);
      const parts = batch ? operator.split(batch, this.#peers.length) : [];
      return parts.flatMap((part, owner) =>
        part ? [this.#peers[owner].accept(query, segment.number, Parcel.of(part))] : [],
      );
    });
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
