import { takeCodes, withRoom } from '../../protocol/columns/arrays.ts';
import type { Progress, State } from '../operator.ts';
import { KEY_GROUPS } from '../shared/keys/key-groups.ts';
import type { Reach } from '../shared/windows/reach.ts';
import { countUpTo, justAfter } from '../shared/windows/span.ts';
import type { Design } from './design.ts';
import type { TopChunk } from './listings.ts';
import type { TopPart } from './split.ts';
import { Standings, type SavedStandings } from './standings.ts';
import { fewRows } from './thinning.ts';

export type TopSnapshot = {
  /** All that happens by this time has happened. With partitions and no times, it counts the rows. */
  readonly now: number;
  readonly standings: SavedStandings | undefined;
};

/** Times before which the answers may leave, as one chunk. Infinity is for an owner that has no peer to keep step with. */
type Fences = Generator<number, void>;

const FEW_ROWS = 2 ** 14;
/** Making the standings anew takes long, and gains little if more than this share of the rows would stay. */
const WORTH_RENEWING = 0.8;
/** Few enough for a chunk's answers to be read before the collector has to move them. */
const CHUNK_ENTRIES = 2 ** 13;

/** When a row with this `end` ages out. */
const leavingTime = (end: number, window: Reach): number =>
  window.slack === 0 ? end : window.firstEndFrom(window.plusLength(end, -1));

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
  /** The partitions that answer at the next boundary. */
  #active = new Set<number>();
  /** For each partition, a count of objects below which a thinned one calls for no answer. */
  #wakes: Float64Array = new Float64Array(0);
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
      if (chunk) yield chunk;
    }
  }

  *peek({ clock, span }: Progress): Generator<TopChunk> {
    if (span.first === Infinity) return;
    const fences = this.#advance({ clock, span, hasEnded: false });
    while (!fences.next().done) this.#standings.due.clear();
    this.#answerAll(clock);
    const chunk = this.#standings.chunkBefore(justAfter(clock));
    if (chunk) yield chunk;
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
    if (hasEnded && emit.kind === 'end') this.#answerAll(span.last);
    // A later row at the clock's time could be of a partition that sorts earlier.
    yield keys === 0 ? Infinity : hasEnded ? justAfter(this.#now) : this.#now;
  }

  *#playParts(): Fences {
    for (let part; (part = this.#parts.shift());) {
      yield* this.#play(part);
      const { log, size } = this.#standings;
      const { window, method } = this.#design;
      const areFew = window === undefined && log.length < size * fewRows(method, { prefixes: false, suffixes: false });
      if (log.length + size <= this.#renewAt || areFew) continue;
      const needed = this.#standings.neededRows(this.#now);
      if (needed.length < WORTH_RENEWING * Math.max(log.length, size)) this.#renew(needed);
      else this.#putOffRenewal(this.#standings);
    }
  }

  *#play({ keys, partitionCount, rows, objects, fences = new Float64Array(0) }: TopPart): Fences {
    const { window, emit, hasTime } = this.#design;
    const ids = this.#standings.idsOf(keys, partitionCount);
    const isCounting = typeof window === 'number' || emit.kind === 'events';
    const origin = hasTime ? 0 : this.#now;
    // A thinned object's time is sent only if it matters. Without times it must be 0 like the others', as answers sort by it.
    const untold = hasTime ? -Infinity : 0;
    const { scores, probabilities, shown } = rows;
    const { length } = scores;
    const partitions = takeCodes(ids, rows.partitions);
    this.#standings.log.append({ scores, probabilities, partitions, shown });
    this.#wakes = withRoom(this.#wakes, this.#standings.size);

    // Nothing is counted or answered on the way, so the rows only have to be in the log.
    const isQuiet = emit.kind === 'end' && window === undefined && !this.#design.hasAlternatives;
    if (isQuiet && length > 0) {
      this.#standings.log.ends?.set(rows.times, this.#arrived);
      this.#arrived += length;
      this.#now = Math.max(this.#now, origin + rows.times[length - 1]);
    }

    let fence = 0;
    for (let object = 0, row = 0; !isQuiet; object++) {
      const survivor = row < length ? rows.objects[row] : objects.length;
      if (object < survivor) object = isCounting ? this.#skip(objects, ids, object, survivor) : survivor;
      if (object >= objects.length) break;
      const time = origin + (object === survivor ? rows.times[row] : (objects.times?.[object] ?? untold));
      for (; fence < fences.length && origin + fences[fence] <= time; fence++)
        yield* this.#fence(origin + fences[fence]);
      if (time >= this.#alarm) yield* this.#catchUp(time);
      const id = object === survivor ? partitions[row] : ids[objects.partitions?.[object] ?? 0];
      const first = row;
      while (row < length && rows.objects[row] === object) row++;
      this.#arrive(id, time, row - first);
      if (this.#isChunkFull) yield Infinity;
    }
    for (; fence < fences.length; fence++) yield* this.#fence(origin + fences[fence]);
  }

  /** Counts the thinned objects from `object` on at which nothing can happen, and gives the next. */
  #skip({ times, partitions }: TopPart['objects'], ids: Int32Array, from: number, survivor: number): number {
    const { counts } = this.#standings;
    const wakes = this.#wakes;
    const hasBoundaries = times && this.#design.emit.kind === 'time';
    const to = hasBoundaries ? Math.min(survivor, countUpTo(times, this.#alarm, false)) : survivor;
    if (!partitions) {
      const count = Math.max(0, Math.min(to - from, wakes[0] - counts[0] - 1));
      counts[0] += count;
      return from + count;
    }
    let object = from;
    for (let id; object < to && counts[(id = ids[partitions[object]])] + 1 < wakes[id]; object++) counts[id]++;
    return object;
  }

  /** An object comes, of which the log's next `size` rows have survived. */
  #arrive(id: number, time: number, size: number): void {
    const { window, emit } = this.#design;
    const standings = this.#standings;
    const count = ++standings.counts[id];
    if (time > this.#now) this.#now = time;
    if (size > 0) {
      const { objects, ends } = standings.log;
      const end = typeof window === 'number' ? count + window : (window?.plusLength(time) ?? time);
      for (const stop = this.#arrived + size; this.#arrived < stop; standings.enter(this.#arrived++)) {
        if (objects) objects[this.#arrived] = count;
        if (ends) ends[this.#arrived] = end;
      }
      if (emit.kind === 'change' && typeof window === 'object' && this.#alarm === Infinity)
        this.#alarm = leavingTime(end, window);
      if (emit.kind === 'time') this.#active.add(id);
    }
    if (emit.kind === 'change') this.#wakes[id] = this.#answerIfChanged(id, time);
    else if (emit.kind !== 'events') this.#wakes[id] = Infinity;
    else {
      if (count % emit.count === 0) this.#answer(id, time);
      this.#wakes[id] = count - (count % emit.count) + emit.count;
    }
  }

  *#fence(time: number): Fences {
    yield* this.#catchUp(time);
    yield time;
  }

  /** All that happens up to `time`, and before that time's arrivals. */
  *#catchUp(time: number): Fences {
    const { window, emit, keys } = this.#design;
    const { log } = this.#standings;
    if (time < this.#now || time === -Infinity) return;
    this.#alarm = Infinity;
    if (emit.kind === 'change' && typeof window === 'object' && log.ends) {
      while (this.#aged < this.#arrived && this.#alarm === Infinity) {
        const leaves = leavingTime(log.ends[this.#aged], window);
        if (leaves > time) this.#alarm = leaves;
        else this.#answerIfChanged(log.partitions[this.#aged++], leaves);
        if (this.#isChunkFull) yield Infinity;
      }
    } else if (emit.kind === 'time') {
      const { grid } = emit;
      const next = grid.indexOf(time) + 1;
      for (let boundary = grid.indexOf(this.#now) + 1; this.#active.size > 0 && boundary < next; boundary++) {
        const end = grid.start(boundary);
        for (const id of this.#active) {
          const now = this.#standings.nowOf(id, end);
          // This window leaves out its end, so it still holds a row that ages out just then.
          if (!this.#answer(id, end, typeof window === 'object' ? -justAfter(-now) : now)) this.#active.delete(id);
        }
        if (keys > 0) yield justAfter(end);
        else if (this.#isChunkFull) yield Infinity;
      }
      this.#alarm = grid.start(next);
    }
    this.#now = time;
  }

  get #isChunkFull(): boolean {
    const { due } = this.#standings;
    return this.#design.keys === 0 && due.length + due.entries > CHUNK_ENTRIES;
  }

  /** Nothing is asked after this. */
  #answerAll(time: number): void {
    // New standings have their rows in time order.
    if (this.#design.takesAnyOrder && !this.#standings.isInOrder) this.#renew();
    this.#standings.answerAll(time);
  }

  /** False if the window is empty, which gives no answer. */
  #answer(id: number, time: number, now = this.#standings.nowOf(id, time)): boolean {
    const standings = this.#standings;
    const board = standings.boardOf(id);
    const listing = board.answerAt(now);
    if (!board.isEmpty) standings.due.add(time, id, listing);
    return !board.isEmpty;
  }

  /** Gives the time or the count at which to look again. */
  #answerIfChanged(id: number, time: number): number {
    const standings = this.#standings;
    const board = standings.boardOf(id);
    const listing = board.changeAt(standings.nowOf(id, time));
    if (listing) standings.due.add(time, id, listing);
    return board.expiry;
  }

  #renew(needed?: Int32Array): void {
    this.#standings = this.#resume(this.#standings.save(this.#now, 1, needed));
  }

  #putOffRenewal({ log, size }: Standings): void {
    this.#renewAt = 2 * (log.length + size) + FEW_ROWS;
  }

  #resume(saved: readonly (SavedStandings | undefined)[]): Standings {
    const { emit } = this.#design;
    const present = saved.filter((each) => each !== undefined);
    const standings = new Standings(this.#design, present);
    const { log, size } = standings;
    [this.#aged, this.#arrived, this.#alarm] = [0, log.length, -Infinity];
    [this.#active, this.#wakes] = [new Set(), new Float64Array(size)];
    this.#putOffRenewal(standings);
    for (let id = 0; id < size; id++) {
      // What a partition last listed is what its window gives now, so it need not be saved.
      if (emit.kind === 'change') standings.boardOf(id).changeAt(standings.nowOf(id, this.#now));
      if (emit.kind === 'time') this.#active.add(id);
    }
    return standings;
  }
}
