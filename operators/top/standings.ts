import { positionsOf, sequence, takeCodes, withRoom } from '../../protocol/columns/arrays.ts';
import { take, type Coded } from '../../protocol/columns/columns.ts';
import { Scratch } from '../../protocol/columns/scratch.ts';
import { sortedOrder } from '../../protocol/columns/sorting.ts';
import { compacted } from '../shared/column-log.ts';
import { bucket, group } from '../shared/keys/grouping.ts';
import { ownersOf } from '../shared/keys/key-groups.ts';
import { KeyTable } from '../shared/keys/key-table.ts';
import { deal, numbered, renumber } from '../shared/keys/numbering.ts';
import { countUpTo } from '../shared/windows/span.ts';
import type { Design } from './design.ts';
import { Leaderboard } from './leaderboard.ts';
import { ListingLog, type Listings, type TopChunk } from './listings.ts';
import { Ranking } from './ranking.ts';
import { RowLog, type LoggedRows } from './row-log.ts';
import { rowsInOrder, thin } from './thinning.ts';

/** Some partitions: the rows that a later window could need, and the answers that have yet to leave. */
export type SavedStandings = {
  readonly keys: readonly Coded[];
  readonly counts: Float64Array;
  readonly rows: LoggedRows;
  readonly due: Listings;
};

const rowScratch = new Scratch(Int32Array);
const partitionScratch = new Scratch(Int32Array);

/** An owner's partitions. Nothing is ever removed: to be rid of what is not needed, save it and make it anew. */
export class Standings {
  readonly log: RowLog;
  /** Answers that have yet to leave, in time order. */
  readonly due = new ListingLog();
  /** The number of partitions. */
  size = 0;
  /** How many objects each partition has had. */
  counts: Float64Array = new Float64Array(0);
  readonly #design: Design;
  readonly #keys: KeyTable;
  readonly #boards: (Leaderboard | undefined)[] = [];
  /** Rows wait for their leaderboard to be asked, in a chain for each partition. A link is a row + 1, or 0 at the end. */
  #latest: Int32Array = new Int32Array(0);
  #earlier: Int32Array = new Int32Array(0);
  /** The last answer of `nowOf`, since steps along the calendar are slow. */
  #asked = { time: NaN, way: '', now: NaN };

  constructor(design: Design, saved: readonly SavedStandings[]) {
    this.#design = design;
    this.#keys = new KeyTable(design.keys);
    this.log = new RowLog(design);
    if (saved.length > 0) this.#restore(saved);
  }

  idsOf(keys: readonly Coded[], length: number): Int32Array {
    const ids = this.#keys.idsOf(keys, length);
    const size = (this.size = this.#keys.size);
    while (this.#design.emit.kind !== 'end' && this.#boards.length < size) this.#boards.push(undefined);
    this.counts = withRoom(this.counts, size);
    this.#latest = withRoom(this.#latest, size);
    return ids;
  }

  /** Puts a row of the log into its partition's window. */
  enter(row: number): void {
    if (this.#design.emit.kind === 'end') return;
    const id = this.log.partitions[row];
    if (row >= this.#earlier.length) this.#earlier = withRoom(this.#earlier, this.log.length);
    this.#earlier[row] = this.#latest[id];
    this.#latest[id] = row + 1;
  }

  boardOf(id: number): Leaderboard {
    const board = (this.#boards[id] ??= new Leaderboard(this.log, this.#design.method));
    const { probabilities, objects } = this.log;
    for (let row = this.#latest[id] - 1, later = -1, sum = 0; row >= 0; later = row, row = this.#earlier[row] - 1) {
      sum = probabilities[row] + (objects && later >= 0 && objects[later] === objects[row] ? sum : 0);
      board.add(row, sum);
    }
    this.#latest[id] = 0;
    return board;
  }

  /** Whether each partition's rows are in the order of their `ends`. */
  get isInOrder(): boolean {
    const { length, partitions, ends } = this.log;
    const latest = new Float64Array(this.size).fill(-Infinity);
    for (let row = 0; ends && row < length; latest[partitions[row]] = ends[row++])
      if (ends[row] < latest[partitions[row]]) return false;
    return true;
  }

  /** Has every partition answer about its window at the end of the input. That needs no leaderboards. */
  answerAll(time: number): void {
    const { length, partitions, scores, probabilities, objects, traits, ends } = this.log;
    const { window } = this.#design;
    const { rows, starts } = bucket({ codes: partitions.subarray(0, length), size: this.size });
    const stream = { scores, probabilities, objects, traits, ends: window === undefined ? undefined : ends };
    const ranking = new Ranking(rowsInOrder(stream, rows));
    for (let id = 0; id < this.size; id++) this.#answer(id, time, ranking, rows, starts);
  }

  #answer(id: number, time: number, ranking: Ranking, rows: Int32Array, starts: Int32Array): void {
    const { method } = this.#design;
    const ranked = ranking.settleAnew(starts[id], starts[id + 1], method, this.nowOf(id, time, 'back'));
    if (ranked.length === 0) return;
    const listing = method.listing(ranked);
    for (let at = 0; at < listing.rows.length; at++) listing.rows[at] = rows[ranking.best[listing.rows[at]]];
    this.due.add(time, id, listing);
  }

  /**
   * Where a partition's window stands at some time, in the terms of its rows' `ends`. Those are their times plus the
   * window's usual length, so a window that the calendar makes longer or shorter stands that much behind or ahead.
   */
  nowOf(id: number, time: number, way: 'startOf' | 'back' = 'startOf'): number {
    const { window } = this.#design;
    if (typeof window !== 'object') return window === undefined ? -Infinity : this.counts[id];
    if (window.slack === 0) return time;
    if (time !== this.#asked.time || way !== this.#asked.way)
      this.#asked = { time, way, now: window.plusLength(window[way](time)) };
    return this.#asked.now;
  }

  /** Takes out the answers before `fence`. */
  chunkBefore(fence: number): TopChunk | undefined {
    const count = this.due.length && countUpTo(this.due.all.times, fence, false);
    if (count === 0) return undefined;
    const listings = this.due.shift(count);
    return {
      time: fence < Infinity ? fence : listings.times[count - 1],
      listings,
      keys: this.#keys.keysOf(renumber(listings.partitions, partitionScratch.take(this.size))),
      shown: this.log.shownOf(renumber(listings.rows, rowScratch.take(this.log.length))),
    };
  }

  /** What is still needed at `time`, by the owner that it would have among so many. */
  save(time: number, owners: number, rows = this.neededRows(time)): (SavedStandings | undefined)[] {
    const { log, counts, size } = this;
    const { emit } = this.#design;
    const due = this.due.all;
    const rowPartitions = takeCodes(log.partitions, rows);
    const isNeeded = new Uint8Array(size);
    if (emit.kind === 'events') for (let id = 0; id < size; id++) isNeeded[id] = +(counts[id] % emit.count > 0);
    for (const ids of [rowPartitions, due.partitions]) for (let at = 0; at < ids.length; at++) isNeeded[ids[at]] = 1;
    const needed = positionsOf(isNeeded, 1);

    const keys = owners > 1 ? this.#keys.keysOf(sequence(size)) : [];
    const ownerOf = ownersOf(keys, size, owners);
    const [ownIds, ownRows, ownDue] = [needed, rowPartitions, due.partitions].map((ids) => deal(ids, ownerOf, owners));
    const newRows = rowScratch.take(log.length);
    const newIds = partitionScratch.take(size);
    return ownIds.map((hand, owner) => {
      if (hand.length === 0) return undefined;
      const ids = numbered(takeCodes(needed, hand), newIds);
      const kept = log.take(numbered(takeCodes(rows, ownRows[owner]), newRows));
      return {
        keys: this.#keys.keysOf(ids),
        counts: take(counts, ids),
        rows: { ...kept, partitions: takeCodes(newIds, kept.partitions), shown: kept.shown.map(compacted) },
        due: renamed(new ListingLog().copy(due, ownDue[owner]).all, newRows, newIds),
      };
    });
  }

  /** Every later window holds a suffix of the rows that are in the window now. */
  neededRows(time: number): Int32Array {
    const { length, scores, probabilities, objects, traits, ends, partitions } = this.log;
    const { method, window, takesAnyOrder } = this.#design;
    const flags = new Uint8Array(length);
    for (let row = 0; row < length; row++) flags[row] = +(!ends || ends[row] > this.nowOf(partitions[row], time));
    const stream = { scores: scores.subarray(0, length), probabilities, objects, traits };
    const cuts = { prefixes: false, suffixes: window !== undefined };
    const inTimeOrder = (rows: Int32Array): Int32Array =>
      ends && takesAnyOrder ? takeCodes(rows, sortedOrder(take(ends, rows))) : rows;
    const byPartition = { codes: partitions.subarray(0, length), size: this.size };
    let survivors = thin(stream, method, cuts, byPartition, inTimeOrder(positionsOf(flags, 1)));
    if (method.inGroup && length > 0) {
      const codes = new Int32Array(traits[0].subarray(0, length));
      const groups = { codes, size: 1 + codes.reduce((most, code) => Math.max(most, code)) };
      const byGroup = group([byPartition, groups], new Int32Array(length));
      survivors = thin(stream, method.inGroup, cuts, byGroup, inTimeOrder(survivors));
    }
    flags.fill(0);
    for (const rows of [survivors, this.due.all.rows]) for (let at = 0; at < rows.length; at++) flags[rows[at]] = 1;
    return positionsOf(flags, 1);
  }

  #restore(saved: readonly SavedStandings[]): void {
    const ids = saved.map(({ keys, counts }) => this.idsOf(keys, counts.length));
    saved.forEach(({ counts }, at) => counts.forEach((count, id) => (this.counts[ids[at][id]] = count)));
    // Rows leave a window of time in the order of the log, so those of different key groups have to be merged.
    const isMerged = this.#design.takesAnyOrder || (saved.length > 1 && typeof this.#design.window === 'object');
    const joined = isMerged ? new RowLog(this.#design) : this.log;
    saved.forEach(({ rows }, at) => joined.append({ ...rows, partitions: takeCodes(ids[at], rows.partitions) }));
    const newRows = sequence(joined.length);
    if (isMerged && joined.ends)
      this.log.append(joined.take(numbered(sortedOrder(joined.ends.subarray(0, joined.length)), newRows)));
    for (let row = 0; row < this.log.length; row++) this.enter(row);

    const due = new ListingLog();
    let start = 0;
    saved.forEach(({ rows, due: own }, at) =>
      due.copy(renamed(own, newRows.subarray(start, (start += rows.scores.length)), ids[at])),
    );
    this.due.copy(due.all, sortedOrder(due.all.times));
  }
}

function renamed(listings: Listings, newRows: Int32Array, newIds: Int32Array): Listings {
  return { ...listings, rows: takeCodes(newRows, listings.rows), partitions: takeCodes(newIds, listings.partitions) };
}
