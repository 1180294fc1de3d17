import { concatRows, sliceRows, sortByTime, type Batch } from '../operators/scan/batch.ts';
import type { Evaluated } from '../operators/scan/projection.ts';
import { Fate } from '../operators/scan/verdicts.ts';
import { countUpTo, spanOf, spanOfSorted } from '../operators/shared/windows/span.ts';
import type { Scan, Plan } from '../operators/statement.ts';
import { Arena } from '../protocol/columns/arena.ts';
import { outOfArena } from '../protocol/columns/columns.ts';
import type { Input } from '../protocol/columns/records.ts';
import type {
  Skipped,
  RunSummary,
  ClockReading,
  Cut,
  LoadOrder,
  Loaded,
  Piece,
  QuerySpec,
  Screened,
  Segment,
  Timed,
} from './actor.ts';
import { Runs } from './runs.ts';
import { fenced, stretchesOf } from './stretches.ts';

const MOST_HELD_ARENAS = 6;

/** A worker's share of one query's scans and exchanges: from batches to segments of whole objects in time order. */
export class Front {
  readonly #plan: Plan;
  readonly #mayBeLate: boolean;
  readonly #runs: Runs;
  /** Batches as they came, for as long as some of their rows could turn out to be late. */
  readonly #unscreened = new Map<number, { readonly evaluated: Evaluated; readonly scan: Scan }>();
  readonly #arenas = new Map<number, Arena>();
  /** The batches whose held rows are still in their arenas. */
  readonly #inArenas = new Set<number>();
  readonly #gathering = new Map<number, Piece[][]>();

  /** With an `original`, it starts with the rows which that one holds. */
  constructor(plan: Plan, { mayBeLate, sortMemory }: QuerySpec, original?: Front) {
    this.#plan = plan;
    this.#mayBeLate = mayBeLate;
    this.#runs = new Runs(sortMemory, original && original.#runs);
    // Both now use the held rows, so their arenas may not be used again, and are left to the collector.
    if (original) for (const batches of [original.#arenas, original.#inArenas]) batches.clear();
  }

  /** `open` gives the input. `split` takes the rows that are not held. */
  load(order: LoadOrder, open: () => Input, split: (rows: Batch, segment: number) => void): Loaded {
    const { batch, segment, admitted, from, fence, longestJump } = order;
    for (const earlier of this.#unscreened.keys()) if (earlier < admitted) this.#unscreened.delete(earlier);
    this.recycle();
    const scan = this.#plan.scans[order.source];
    const { projection, scope } = scan;
    const arena = new Arena();
    const all = arena.fill(() => projection.evaluate(open()));
    const evaluated = fence && scope.timeline ? fenced(all, fence, scope.timeline) : all;
    const { rows, faults, missing, isSorted } = evaluated;
    const kept = arena.fill(() => keptRows(scan, evaluated, segment?.isOrdered ?? true, from));
    if (segment && kept.times.length > 0)
      arena.fill(() => split(segment.isOrdered ? { ...kept, isSegment: true } : kept, segment.number));
    const timed = timesOf(scan, evaluated, segment ? undefined : this.#hold(batch, kept));
    if (this.#mayBeLate) this.#unscreened.set(batch, { evaluated, scan });
    this.#arenas.set(batch, arena);
    return {
      ...timed,
      rows: rows.length,
      lines: rows.lines,
      isUnsorted: !isSorted,
      missing,
      faults: faults.length,
      fault: faults.length > 0 ? { ...faults[0], line: rows.lineOf(faults[0].row) } : undefined,
      arrivals: rows.columns.filter((name) => scope.columns.awaited.has(name)),
      stretches: longestJump === undefined ? [] : stretchesOf(evaluated.batch.times, timed.span, longestJump),
    };
  }

  /** A late row that would have been dropped anyway is not reported. */
  screen(batch: number, before: ClockReading, keepRows: boolean): Screened {
    const { evaluated, scan } = this.#unscreened.get(batch) as { evaluated: Evaluated; scan: Scan };
    const timeline = scan.scope.requireTimeline();
    const given = evaluated.batch.times;
    const times = given.slice();
    const fates = evaluated.fates ?? new Uint8Array(times.length);
    const late: number[] = [];
    let worst = { row: -1, time: 0, lag: -1 };
    let { latest } = before;
    const ahead: number[] = [];
    times.forEach((time, row) => {
      if (time > before.ceiling || (latest > -Infinity && time - Math.max(latest, before.clock) > before.longestJump)) {
        ahead.push(row);
        [fates[row], times[row]] = [Fate.VOID, NaN];
        return;
      }
      if (time > latest) latest = time;
      if (!(time < before.clock || (time < latest && time < timeline.add(latest, -before.lateness)))) return;
      if (fates[row] === Fate.KEPT) {
        const lag = timeline.add(Math.max(latest, timeline.add(before.clock, before.lateness)), -time);
        if (lag > worst.lag) worst = { row, time, lag };
        late.push(row);
      }
      fates[row] = Fate.VOID;
      times[row] = NaN;
    });
    const { rows } = evaluated;
    const [first] = ahead;
    const screened = { ...evaluated, batch: { ...evaluated.batch, times }, fates, isSorted: false };
    return {
      ...timesOf(scan, screened, this.#hold(batch, keptRows(scan, screened, true))),
      count: late.length,
      jumps: first === undefined ? undefined : { count: ahead.length, line: rows.lineOf(first), time: given[first] },
      worst: late.length > 0 ? { ...worst, line: rows.lineOf(worst.row) } : undefined,
      rows: keepRows ? late.map((row) => rows.row(row)) : [],
    };
  }

  take(cuts: readonly Cut[]): Piece[] {
    return cuts.flatMap((cut) => {
      const rows = this.#runs.take(cut);
      return rows ? [{ channel: cut.channel, batch: cut.batch, rows }] : [];
    });
  }

  /** Holds a batch that a stage has given. */
  hold(batch: number, rows: Batch): RunSummary | undefined {
    return this.#runs.hold(batch, sortByTime(rows));
  }

  /** Adds one holder's pieces to a segment. With the last holder's, it gives the segment's rows of each channel that has any. */
  gather(
    { number, holders }: Segment,
    pieces: Piece[],
    skip: (skipped: Skipped) => void,
  ): [channel: number, rows: Batch][] {
    const gathered = [...(this.#gathering.get(number) ?? []), pieces];
    this.#gathering.set(number, gathered);
    if (gathered.length < holders) return [];
    this.#gathering.delete(number);
    const all = gathered.flat().toSorted((a, b) => a.channel - b.channel || a.batch - b.batch);
    return [...new Set(all.map(({ channel }) => channel))].flatMap((channel): [number, Batch][] => {
      const runs = all.filter((piece) => piece.channel === channel).map(({ rows }) => rows);
      const merged = runs.length === 1 ? runs[0] : sortByTime(concatRows(runs));
      const scan = this.#plan.scans.at(channel);
      const batch =
        scan?.projection.objects(merged, (problem, rows) => skip({ source: channel, problem, rows })) ?? merged;
      return batch.times.length > 0 ? [[channel, { ...batch, isSegment: true }]] : [];
    });
  }

  /** Frees the memory of the batches that are done with. What `take` has given of them is then no longer valid. */
  recycle(): void {
    for (const [batch, arena] of this.#arenas) {
      if (this.#unscreened.has(batch) || (this.#inArenas.has(batch) && this.#runs.has(batch))) continue;
      arena.free();
      this.#arenas.delete(batch);
      this.#inArenas.delete(batch);
    }
  }

  close(): void {
    this.#runs.close();
  }

  /** Rows that may be held for long are copied, as an arena has much else in it. */
  #hold(batch: number, rows: Batch): RunSummary | undefined {
    const isBrief = this.#inArenas.has(batch) || this.#inArenas.size < MOST_HELD_ARENAS;
    if (isBrief) this.#inArenas.add(batch);
    return this.#runs.hold(batch, isBrief ? rows : outOfArena(rows));
  }
}

function keptRows({ projection }: Scan, evaluated: Evaluated, needsOrder: boolean, from = -Infinity): Batch {
  let rows = projection.sift(evaluated);
  if (!evaluated.isSorted) rows = needsOrder ? sortByTime(rows) : { ...rows, isUnsorted: true };
  const { length } = rows.times;
  const start = from === -Infinity ? 0 : from === Infinity ? length : countUpTo(rows.times, from, false);
  return sliceRows(rows, start, length);
}

function timesOf({ projection }: Scan, evaluated: Evaluated, run: RunSummary | undefined): Timed {
  const { times } = evaluated.batch;
  const span = evaluated.isSorted ? spanOfSorted(times) : spanOf(times);
  return { span, period: projection.periodOf(evaluated), run };
}
