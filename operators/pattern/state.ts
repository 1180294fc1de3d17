import type { Progress, State } from '../operator.ts';
import { KEY_GROUPS, rowsByOwner } from '../shared/keys/key-groups.ts';
import { countUpTo } from '../shared/windows/span.ts';
import { AnswerWriter, type PatternChunk } from './answer-buffer.ts';
import type { Design } from './design.ts';
import type { Finder, Findings, MakeFinder } from './finder.ts';
import { MUTE } from './marks.ts';
import { joinRows, type PatternPart, type PatternRows } from './part.ts';
import { RowLog } from './row-log.ts';
import type { Run } from './run.ts';

const FEW_KEYS = 4096;

/** An owner's rows of the last window. A snapshot is just those rows: runs are made again by going through them. */
export class PatternState implements State<PatternPart, PatternChunk>, Findings {
  readonly tallies: Record<string, number> = { waiting: 0 };
  readonly #design: Design;
  readonly #makeFinder: MakeFinder;
  readonly #buffer = new AnswerWriter();
  #log!: RowLog;
  #finder!: Finder;
  /** Parts that wait to enter the log. They go in a stretch at a time, so that it stays small enough for the cache. */
  readonly #arrivals: { rows: PatternRows; keyIds: Int32Array; firstPosition: number; admitted: number }[] = [];
  /** The first row that the finder has not seen. */
  #next = 0;
  /** Of the parts since the last `advance`: how many rows their batches had, and where they cut. */
  #position = 0;
  #cuts: number[] = [];

  constructor(design: Design, makeFinder: MakeFinder, snapshots: readonly PatternRows[]) {
    this.#design = design;
    this.#makeFinder = makeFinder;
    this.#restore(snapshots);
  }

  apply({ rows, cuts, batchLength, types }: PatternPart): void {
    if (types) this.#design.marker.types.note(types, this.tallies);
    if (rows) this.#receive(rows, this.#position);
    this.#position += batchLength;
    for (const cut of cuts) this.#cuts.push(cut);
  }

  *advance({ clock, hasEnded }: Progress): Generator<PatternChunk> {
    const { syntax, routing } = this.#design;
    const isPartitioned = syntax.partition.length > 0;
    const sortWidth = isPartitioned || syntax.waits ? routing.routeWidth : 0;
    const cuts = Float64Array.from(new Set([...this.#cuts, clock])).sort();
    [this.#cuts, this.#position] = [[], 0];
    for (const cut of cuts) {
      // A row that is yet to come at the clock's time could belong to a partition that sorts first.
      this.#readUpTo(cut, !isPartitioned || cut < clock || hasEnded);
      this.#finder.reach(cut, hasEnded && cut === clock);
      if (!this.#buffer.isEmpty) yield this.#buffer.cut(cut, this.#log, sortWidth);
      this.#log.trim();
    }
    if (hasEnded) this.tallies.waiting = this.#finder.countWaiting?.() ?? 0;
    else this.#forget();
  }

  snapshot(): (PatternRows | undefined)[] {
    return this.#save(KEY_GROUPS);
  }

  add(match: Run, time: number, low: number, high: number): void {
    const { having, fields, syntax } = this.#design;
    const log = this.#log;
    const holdsAtLow = low > having.enough || having.holds(log, match, time, low, low, high);
    const isUndecided =
      low < high &&
      [...having.probes, high].some(
        (at) => low < at && at <= high && holdsAtLow !== having.holds(log, match, time, at, low, high),
      );
    if (!holdsAtLow && !isUndecided) return;
    // Positions count from the last `advance`, so they say nothing of an answer that has waited.
    const position = syntax.waits || syntax.every ? 0 : log.positions[match.row - log.base];
    this.#buffer.startAnswer(time, position, log.keyOf(match.row), isUndecided);
    fields.write(log, match, time, (low + high) / 2, low, high, this.#buffer);
  }

  #receive(rows: PatternRows, firstPosition: number): void {
    const keyIds = this.#log.keyTable.idsOf(rows.keys, rows.marks.length);
    this.#arrivals.push({ rows, keyIds, firstPosition, admitted: 0 });
  }

  #admitUpTo(time: number): void {
    for (let part; (part = this.#arrivals.at(0)); this.#arrivals.shift()) {
      const { rows, keyIds, firstPosition, admitted } = part;
      part.admitted = countUpTo(rows.times, time, true);
      if (part.admitted > admitted) this.#log.append(rows, keyIds, admitted, part.admitted, firstPosition);
      if (part.admitted < rows.times.length) return;
    }
  }

  #readUpTo(time: number, orAt: boolean): void {
    this.#admitUpTo(time);
    const { base, end, times } = this.#log;
    const from = this.#next;
    this.#next = base + countUpTo(times.subarray(0, end - base), time, orAt);
    this.#finder.read(from, this.#next);
  }

  /** Keys that have left the window keep their ids, until most ids are of that kind. */
  #forget(): void {
    const log = this.#log;
    log.records?.trim(log.oldest);
    if (log.keyTable.size > FEW_KEYS + 4 * (log.end - log.oldest)) this.#restore(this.#save(1));
    else this.#finder.tidy?.();
  }

  #save(groups: number): (PatternRows | undefined)[] {
    const log = this.#log;
    this.#admitUpTo(Infinity);
    const first = log.oldest - log.base;
    const ids = log.keys.slice(first, log.end - log.base);
    const keys = log.keyTable.keysOf(ids).slice(0, this.#design.routing.routeWidth);
    const open = this.#finder.firstOpenRow?.() ?? this.#next;
    return rowsByOwner(keys, ids.length, groups).map((own) => {
      if (own.length === 0) return undefined;
      const rows = log.copy(own.map((at) => first + at));
      own.forEach((at, i) => (rows.marks[i] |= log.oldest + at < open ? MUTE : 0));
      return rows;
    });
  }

  #restore(snapshots: readonly (PatternRows | undefined)[]): void {
    const { syntax, routing, fields } = this.#design;
    // Only these walk along the rows of a key.
    const chainsKeys = syntax.isExists || !!fields.explained || routing.tests.some(({ moment }) => moment === 'match');
    const saved = snapshots.filter((rows) => rows !== undefined);
    this.#log = new RowLog(routing.keyWidth, chainsKeys);
    this.#finder = this.#makeFinder(this.#log, this);
    this.#next = 0;
    if (saved.length > 0) this.#receive(joinRows(saved), 0);
  }
}
