import { concat, positionsOf, sequence, take, takeCodes, type Coded, type Column } from '../../protocol/columns.ts';
import { Records } from '../../protocol/records.ts';
import { sortedOrder } from '../front/sorting.ts';
import { ownersOf } from '../keys/key-groups.ts';
import { KeyTable } from '../keys/key-table.ts';
import { Scratch } from '../scratch.ts';
import type { Design } from './design.ts';
import { Leaderboard } from './leaderboard.ts';
import { pack, unpack, type Due, type Listings, type TopChunk } from './listings.ts';
import { RowLog } from './row-log.ts';
import { deal } from './split.ts';
import { thin } from './thinning.ts';

/** Some partitions: the rows that a later window could need, and the answers that have yet to leave. */
export type SavedStandings = {
  readonly keys: readonly Coded[];
  /** How many objects each partition has had. */
  readonly counts: Float64Array;
  /** In the order of their arrival. */
  readonly rows: {
    readonly scores: Float64Array;
    readonly probabilities: Float64Array;
    readonly objects: Float64Array | undefined;
    readonly ends: Float64Array | undefined;
    readonly partitions: Int32Array;
    readonly shown: readonly Column[];
  };
  readonly due: Listings;
};

export class Partition extends Leaderboard {
  count = 0;
  /** Whether it is among those that answer at the next boundary. */
  isActive = false;
}

const newRowScratch = new Scratch(Int32Array);
const newPartitionScratch = new Scratch(Int32Array);

/** An owner's partitions. Nothing is ever removed: to be rid of what is not needed, save it and make it anew. */
export class Standings {
  readonly log: RowLog;
  readonly partitions: Partition[] = [];
  /** In time order. */
  due: Due[] = [];
  readonly #design: Design;
  readonly #keys: KeyTable;

  constructor(design: Design, saved: readonly SavedStandings[]) {
    this.#design = design;
    this.#keys = new KeyTable(design.keys);
    this.log = new RowLog(design.hasAlternatives, design.window !== undefined);
    if (saved.length > 0) this.#restore(saved);
  }

  idsOf(keys: readonly Coded[], length: number): Int32Array {
    const ids = this.#keys.idsOf(keys, length);
    while (this.partitions.length < this.#keys.size) this.partitions.push(new Partition(this.log, this.#design.method));
    return ids;
  }

  /** Where a partition's window stands at some time, in the terms of its rows' `ends`. */
  nowOf(partition: Partition, time: number): number {
    return typeof this.#design.window === 'number' ? partition.count : time;
  }

  /** Takes out the answers before `fence`. */
  chunkBefore(fence: number): TopChunk | undefined {
    if (!(this.due[0]?.time < fence)) return undefined;
    const answers = this.due.splice(0, this.due.findLastIndex(({ time }) => time < fence) + 1);
    const newRows = newRowScratch.take(this.log.length);
    const newPartitions = newPartitionScratch.take(this.partitions.length);
    const rows = distinct(answers, (answer) => answer.rows, newRows);
    const partitions = distinct(answers, (answer) => [answer.partition], newPartitions);
    return {
      time: fence < Infinity ? fence : answers[answers.length - 1].time,
      listings: pack(answers, newRows, newPartitions),
      keys: this.#keys.keysOf(partitions),
      shown: this.log.shownOf(rows),
    };
  }

  /** What is still needed at `time`, by the owner that it would have among so many. */
  save(time: number, owners: number): (SavedStandings | undefined)[] {
    const { log, partitions } = this;
    const { emit } = this.#design;
    const rows = this.#neededRows(time);
    const isNeeded = Uint8Array.from(partitions, ({ count }) => +(emit.kind === 'events' && count % emit.count > 0));
    for (const row of rows) isNeeded[log.partitions[row]] = 1;
    for (const { partition } of this.due) isNeeded[partition] = 1;
    const ids = positionsOf(isNeeded, 1);

    const ownerOf = new Int32Array(partitions.length);
    if (owners > 1)
      ownersOf(this.#keys.keysOf(ids), ids.length, owners).codes.forEach((o, at) => (ownerOf[ids[at]] = o));
    const ownRows = deal(takeCodes(ownerOf, takeCodes(log.partitions, rows)), owners).hands;
    const ownDue = deal(
      Int32Array.from(this.due, ({ partition }) => ownerOf[partition]),
      owners,
    ).hands;
    const newRows = newRowScratch.take(log.length);
    const newPartitions = newPartitionScratch.take(partitions.length);
    return deal(takeCodes(ownerOf, ids), owners).hands.map((hand, owner) => {
      if (hand.length === 0) return undefined;
      const own = numbered(takeCodes(ids, hand), newPartitions);
      const kept = numbered(takeCodes(rows, ownRows[owner]), newRows);
      return {
        keys: this.#keys.keysOf(own),
        counts: Float64Array.from(own, (id) => partitions[id].count),
        rows: {
          scores: take(log.scores, kept),
          probabilities: take(log.probabilities, kept),
          objects: log.objects && take(log.objects, kept),
          ends: log.ends && take(log.ends, kept),
          partitions: takeCodes(newPartitions, takeCodes(log.partitions, kept)),
          shown: log.shownOf(kept).map((column) => (column instanceof Records ? column.compact() : column)),
        },
        due: pack(
          Array.from(ownDue[owner], (at) => this.due[at]),
          newRows,
          newPartitions,
        ),
      };
    });
  }

  /** Every later window holds a suffix of the rows that are in the window now. */
  #neededRows(time: number): Int32Array {
    const { log, partitions } = this;
    const { length, objects, ends } = log;
    const flags = new Uint8Array(length);
    for (let row = 0; row < length; row++)
      flags[row] = +(!ends || ends[row] > this.nowOf(partitions[log.partitions[row]], time));
    const scores = log.scores.subarray(0, length);
    const survivors = thin(
      { scores, probabilities: log.probabilities, objects, ends: undefined, times: scores },
      this.#design.method,
      { prefixes: false, suffixes: ends !== undefined },
      { codes: log.partitions, size: partitions.length },
      positionsOf(flags, 1),
    );
    flags.fill(0);
    for (const row of survivors) flags[row] = 1;
    for (const { rows } of this.due) for (const row of rows) flags[row] = 1;
    return positionsOf(flags, 1);
  }

  #restore(saved: readonly SavedStandings[]): void {
    const { log } = this;
    const ids = saved.map(({ keys, counts }) => this.idsOf(keys, counts.length));
    const filled = saved.map(({ rows }) => rows).filter(({ scores }) => scores.length > 0);
    const joined = <C extends Column>(columnOf: (rows: SavedStandings['rows']) => C | undefined): C =>
      concat(filled.map(columnOf) as C[]);
    // Rows leave a window of time in the order of the log, so those of different key groups are merged.
    const length = filled.reduce((sum, { scores }) => sum + scores.length, 0);
    const isMerged = filled.length > 1 && typeof this.#design.window === 'function';
    const order = isMerged ? sortedOrder(joined(({ ends }) => ends)) : sequence(length);
    const inOrder = <C extends Column>(column: C): C => (isMerged ? take(column, order) : column);
    const newRows = new Int32Array(length);
    numbered(order, newRows);
    if (length > 0) {
      const shown = filled[0].shown.map((_, at) => inOrder(joined((rows) => rows.shown[at])));
      log.append(inOrder(joined(({ scores }) => scores)), inOrder(joined((rows) => rows.probabilities)), shown);
      log.objects?.set(inOrder(joined(({ objects }) => objects)));
      log.ends?.set(inOrder(joined(({ ends }) => ends)));
    }
    let start = 0;
    const due = saved.flatMap(({ counts, rows, due: listings }, at) => {
      const own = newRows.subarray(start, (start += rows.scores.length));
      counts.forEach((count, partition) => (this.partitions[ids[at][partition]].count = count));
      own.forEach((row, place) => (log.partitions[row] = ids[at][rows.partitions[place]]));
      return unpack(listings, own, ids[at]);
    });
    this.due = due.toSorted((a, b) => a.time - b.time);

    const { objects, partitions } = log;
    for (let first = 0, end = 1; first < length; first = end++) {
      while (objects && end < length && objects[end] === objects[first] && partitions[end] === partitions[first]) end++;
      this.partitions[partitions[first]].add(first, end);
    }
  }
}

/** Writes each item's place among them to `places`, and gives them back. */
function numbered(items: Int32Array, places: Int32Array): Int32Array {
  for (let at = 0; at < items.length; at++) places[items[at]] = at;
  return items;
}

/** The items that the answers name, in rising order and `numbered`. What `places` held before does not matter. */
function distinct(answers: readonly Due[], itemsOf: (answer: Due) => number[], places: Int32Array): Int32Array {
  const items: number[] = [];
  for (const answer of answers) {
    for (const item of itemsOf(answer)) if (items[places[item]] !== item) places[item] = items.push(item) - 1;
  }
  return numbered(Int32Array.from(items).toSorted(), places);
}
