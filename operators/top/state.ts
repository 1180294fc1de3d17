import { countUpTo, justAfter } from '../front/span.ts';
import { KEY_GROUPS } from '../keys/key-groups.ts';
import type { Progress, State } from '../operator.ts';
import type { Listing } from './compact-set.ts';
import type { Design } from './design.ts';
import type { TopChunk } from './listings.ts';
import type { TopPart } from './split.ts';
import { Standings, type Partition, type SavedStandings } from './standings.ts';

export type TopSnapshot = {
  /** All that happens by this time has happened. With partitions and no times, it counts the rows. */
  readonly now: number;
  readonly standings: SavedStandings | undefined;
};

/** Times before which the answers may leave, as one chunk. Infinity is for an owner that has no peer to keep step with. */
type Fences = Generator<number, void>;

const FEW_ROWS = 2 ** 14;
const CHUNK_ENTRIES = 2 ** 16;

/** Plays an owner's objects into their windows in time order, with the moments in between at which answers are due. */
export class TopState implements State<TopPart, TopChunk> {
  readonly #design: Design;
  #standings: Standings;
  /** Parts are played only as their answers are read, so that those need little memory. */
  readonly #parts: TopPart[] = [];
  #now: number;
  /** Before this time no row ages out and no boundary falls. */
  #alarm = -Infinity;
  /** The log's rows before these have aged out, and have arrived. */
  #aged = 0;
  #arrived = 0;
  #active: number[] = [];
  #entries = 0;
  #renewAt = 0;

  constructor(design: Design, snapshots: readonly TopSnapshot[]) {
    this.#design = design;
    this.#now = Math.max(design.hasTime ? -Infinity : 0, ...snapshots.map(({ now }) => now));
    this.#standings = this.#resume(snapshots.map(({ standings }) => standings));
  }

  apply(part: TopPart): void {
    this.#parts.push(part);
  }

  *advance(progress: Progress): Generator<TopChunk> {
    for (const fence of this.#advance(progress)) {
      const chunk = this.#standings.chunkBefore(fence);
      this.#entries = 0;
      if (chunk) yield chunk;
    }
  }

  snapshot(): (TopSnapshot | undefined)[] {
    // The answers of parts that were still waiting stay due, and are saved.
    for (const fences = this.#playParts(); !fences.next().done;);
    const { hasTime, keys } = this.#design;
    const isCounted = !hasTime && keys > 0;
    return this.#standings
      .save(this.#now, KEY_GROUPS)
      .map((standings) => (standings || isCounted ? { now: this.#now, standings } : undefined));
  }

  *#advance({ clock, span, hasEnded }: Progress): Fences {
    const { emit, keys, hasTime } = this.#design;
    yield* this.#playParts();
    if (span.first === Infinity) return;
    if (hasTime) yield* this.#catchUp(clock);
    if (hasEnded && emit.kind === 'time') yield* this.#catchUp(emit.grid.start(emit.grid.indexOf(span.last) + 1));
    if (hasEnded && emit.kind === 'end') this.#standings.partitions.forEach((_, id) => this.#answer(id, span.last));
    // A later row at the clock's time could be of a partition that sorts earlier.
    yield keys === 0 ? Infinity : hasEnded ? justAfter(this.#now) : this.#now;
  }

  *#playParts(): Fences {
    for (let part; (part = this.#parts.shift());) {
      yield* this.#play(part);
      const { log, partitions } = this.#standings;
      if (log.length + partitions.length > this.#renewAt)
        this.#standings = this.#resume(this.#standings.save(this.#now, 1));
    }
  }

  *#play({ keys, partitionCount, rows, objects, fences = new Float64Array(0) }: TopPart): Fences {
    const { window, emit, hasTime } = this.#design;
    const { log, partitions } = this.#standings;
    const ids = this.#standings.idsOf(keys, partitionCount);
    const isCounting = typeof window === 'number' || emit.kind === 'events';
    const origin = hasTime ? 0 : this.#now;
    const { length } = rows.scores;
    log.append(rows.scores, rows.probabilities, rows.shown);

    let fence = 0;
    for (let object = 0, row = 0; ; object++) {
      const survivor = row < length ? rows.objects[row] : objects.length;
      if (!isCounting) object = survivor;
      else if (!objects.partitions) object = this.#skip(partitions[0], object, survivor, objects.times);
      if (object >= objects.length) break;
      const time = origin + (object === survivor ? rows.times[row] : (objects.times?.[object] ?? -Infinity));
      for (; fence < fences.length && origin + fences[fence] <= time; fence++)
        yield* this.#fence(origin + fences[fence]);
      if (time >= this.#alarm) yield* this.#catchUp(time);
      const id = ids[object === survivor ? rows.partitions[row] : (objects.partitions?.[object] ?? 0)];
      const first = row;
      while (row < length && rows.objects[row] === object) row++;
      this.#arrive(id, time, row - first);
      if (this.#isChunkFull) yield Infinity;
    }
    for (; fence < fences.length; fence++) yield* this.#fence(origin + fences[fence]);
  }

  /** Counts the thinned objects from `object` on at which nothing can happen, and gives the next. */
  #skip(partition: Partition, object: number, survivor: number, times: Float64Array | undefined): number {
    const { emit } = this.#design;
    let count = survivor - object;
    if (count === 0) return object;
    if (emit.kind === 'change') count = Math.min(count, partition.expiry - partition.count - 1);
    if (emit.kind === 'events') count = Math.min(count, emit.count - (partition.count % emit.count) - 1);
    if (emit.kind === 'time' && times) count = Math.min(count, countUpTo(times, this.#alarm, false) - object);
    count = Math.max(0, count);
    partition.count += count;
    return object + count;
  }

  /** An object comes, of which the log's next `size` rows have survived. */
  #arrive(id: number, time: number, size: number): void {
    const { window, emit } = this.#design;
    const { log, partitions } = this.#standings;
    const partition = partitions[id];
    const count = ++partition.count;
    if (time > this.#now) this.#now = time;
    if (size > 0) {
      const end = typeof window === 'number' ? count + window : (window?.(time) ?? Infinity);
      for (let row = this.#arrived; row < this.#arrived + size; row++) {
        log.partitions[row] = id;
        if (log.objects) log.objects[row] = count;
        if (log.ends) log.ends[row] = end;
      }
      partition.add(this.#arrived, (this.#arrived += size));
      if (emit.kind === 'change' && typeof window === 'function') this.#alarm = Math.min(this.#alarm, end);
      if (emit.kind === 'time') this.#activate(partition, id);
    }
    if (emit.kind === 'change') this.#answerIfChanged(id, time);
    else if (emit.kind === 'events' && count % emit.count === 0) this.#answer(id, time);
  }

  *#fence(time: number): Fences {
    yield* this.#catchUp(time);
    yield time;
  }

  /** All that happens up to `time`, and before that time's arrivals. */
  *#catchUp(time: number): Fences {
    const { window, emit, keys } = this.#design;
    const { log, partitions } = this.#standings;
    if (time < this.#now || time === -Infinity) return;
    this.#alarm = Infinity;
    if (emit.kind === 'change' && typeof window === 'function' && log.ends) {
      for (; this.#aged < this.#arrived && log.ends[this.#aged] <= time; this.#aged++) {
        this.#answerIfChanged(log.partitions[this.#aged], log.ends[this.#aged]);
        if (this.#isChunkFull) yield Infinity;
      }
      if (this.#aged < this.#arrived) this.#alarm = log.ends[this.#aged];
    } else if (emit.kind === 'time') {
      const { grid } = emit;
      const next = grid.indexOf(time) + 1;
      for (let boundary = grid.indexOf(this.#now) + 1; this.#active.length > 0 && boundary < next; boundary++) {
        const end = grid.start(boundary);
        // This window leaves out its end, so it still holds a row that ages out just then.
        const justBefore = -justAfter(-end);
        this.#active = this.#active.filter((id) => (partitions[id].isActive = this.#answer(id, end, justBefore)));
        if (keys > 0) yield justAfter(end);
        else if (this.#isChunkFull) yield Infinity;
      }
      this.#alarm = grid.start(next);
    }
    this.#now = time;
  }

  get #isChunkFull(): boolean {
    return this.#entries > CHUNK_ENTRIES && this.#design.keys === 0;
  }

  /** False if the window is empty, which gives no answer. */
  #answer(id: number, time: number, asOf = time): boolean {
    const partition = this.#standings.partitions[id];
    const listing = partition.answerAt(this.#standings.nowOf(partition, asOf));
    if (!partition.isEmpty) this.#give(id, time, listing);
    return !partition.isEmpty;
  }

  #answerIfChanged(id: number, time: number): void {
    const partition = this.#standings.partitions[id];
    const listing = partition.changeAt(this.#standings.nowOf(partition, time));
    if (listing) this.#give(id, time, listing);
  }

  #give(partition: number, time: number, { rows, probabilities }: Listing): void {
    this.#standings.due.push({ time, partition, rows, probabilities });
    this.#entries += rows.length + 1;
  }

  #activate(partition: Partition, id: number): void {
    if (!partition.isActive) this.#active.push(id);
    partition.isActive = true;
  }

  #resume(saved: readonly (SavedStandings | undefined)[]): Standings {
    const { emit } = this.#design;
    const standings = new Standings(
      this.#design,
      saved.filter((each) => each !== undefined),
    );
    const { log, partitions } = standings;
    [this.#aged, this.#arrived, this.#active, this.#alarm] = [0, log.length, [], -Infinity];
    this.#renewAt = 2 * (log.length + partitions.length) + FEW_ROWS;
    partitions.forEach((partition, id) => {
      // What a partition last listed is what its window gives now, so it need not be saved.
      if (emit.kind === 'change') partition.changeAt(standings.nowOf(partition, this.#now));
      if (emit.kind === 'time') this.#activate(partition, id);
    });
    return standings;
  }
}
