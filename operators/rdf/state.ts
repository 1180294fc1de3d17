/** One owner's share of a continuous query: the evaluations in its lanes, and the elements that they will see. */
import { concatArrays } from '../../protocol/columns/arrays.ts';
import type { Progress, State } from '../operator.ts';
import { Engine, type Setup } from './engine.ts';
import type { Chunk, Results } from './results.ts';
import { LANES, type Schedule } from './schedule.ts';
import { UNIT, columnOf, groupsOf, keepWhere, type Solutions } from './solutions.ts';
import { StreamLog, mergeBlocks, type Block } from './stream-log.ts';

export type Part = {
  /** A bit for each of the owner's lanes. Every owner gets a part, as it has to answer for empty windows too. */
  readonly lanes: number;
  readonly blocks: readonly (Block & { readonly stream: number })[];
};

export type Snapshot = Part & { readonly next: number };

/** The dictionary is emptied when it has this many terms more than twice those that are in use. */
const SPARE_TERMS = 2 ** 14;

/** The solutions of `now` that `before` lacks, counting repeats. */
function difference(now: Solutions, before: Solutions): Solutions {
  const variables = new Set([...now.columns.keys(), ...before.columns.keys()]);
  const columns = [...variables].map((each) => concatArrays(Int32Array, [columnOf(now, each), columnOf(before, each)]));
  const { codes, size } = groupsOf(columns, now.length + before.length);
  const counts = new Int32Array(size);
  for (const code of codes.subarray(now.length)) counts[code]++;
  return keepWhere(now, (row) => counts[codes[row]]-- <= 0);
}

export class StreamState implements State<Part, Chunk> {
  readonly #setup: Setup;
  readonly #schedule: Schedule;
  readonly #results: Results;
  readonly #engine: Engine;
  readonly #logs: readonly StreamLog[];
  #lanes: number;
  /** The first evaluation that has not had its turn. */
  #next: number;
  /** The latest solutions, which ISTREAM and DSTREAM would otherwise work out again. */
  #latest: { readonly evaluation: number; readonly solutions: Solutions } | undefined;

  constructor(setup: Setup, schedule: Schedule, results: Results, snapshots: readonly Snapshot[]) {
    this.#setup = setup;
    this.#schedule = schedule;
    this.#results = results;
    this.#engine = new Engine(setup);
    this.#lanes = snapshots.reduce((all, { lanes }) => all | lanes, 0);
    this.#next = snapshots[0]?.next ?? -Infinity;
    const blocks = snapshots.flatMap((snapshot) => snapshot.blocks);
    this.#logs = setup.analysis.query.streams.map(
      (_, at) =>
        new StreamLog(
          this.#engine.dictionary,
          blocks.filter(({ stream }) => stream === at),
        ),
    );
    if (this.#logs.length > 0) this.#engine.load();
  }

  get tallies(): Readonly<Record<string, number>> {
    return this.#engine.tallies;
  }

  /** How many terms its dictionary holds beyond those of the static data. */
  get terms(): number {
    return this.#engine.dictionary.passingSize;
  }

  apply({ lanes, blocks }: Part): void {
    this.#lanes = lanes;
    for (const block of blocks) this.#logs[block.stream].add(block);
  }

  *advance({ clock, span, hasEnded }: Progress): Generator<Chunk> {
    const { grid } = this.#schedule;
    if (this.#logs.length === 0) {
      if (hasEnded && this.#lanes & 1) yield* this.#chunks(span.last, this.#engine.evaluate(span.last, [], true));
      return;
    }
    const first = grid.indexOf(span.first) + 1;
    const due = Math.max(grid.indexOf(clock), hasEnded ? grid.indexOf(span.last) + 1 : -Infinity);
    if (this.#lanes === 0 || due < first) return;
    for (let evaluation = Math.max(first, this.#next); evaluation <= due; evaluation++) {
      if (!((this.#lanes >> this.#schedule.laneOf(evaluation)) & 1)) continue;
      const chunks = this.#chunks(grid.start(evaluation), this.#report(evaluation, first));
      yield* chunks;
      // Empty windows that give nothing will go on giving nothing, so a long silence costs no time.
      if (chunks.length === 0 && !this.#setup.analysis.variesInSilence)
        evaluation = Math.max(evaluation, this.#silentThrough(evaluation));
      this.#forgetBefore(Math.min(evaluation, due) + 1);
    }
    this.#next = Math.max(this.#next, due + 1);
    this.#forgetBefore(this.#next);
  }

  /** The answer at the next evaluation, from the elements so far. */
  peek({ clock }: Progress): Chunk[] {
    const { grid } = this.#schedule;
    const evaluation = grid.indexOf(clock) + 1;
    const isOwn = (this.#lanes >> this.#schedule.laneOf(evaluation)) & 1;
    return isOwn ? this.#chunks(grid.start(evaluation), this.#solve(evaluation, false)) : [];
  }

  snapshot(): (Snapshot | undefined)[] {
    const next = this.#next;
    return Array.from({ length: LANES }, (_, lane) => {
      if (!((this.#lanes >> lane) & 1)) return undefined;
      const blocks = this.#logs.flatMap((log, stream) => {
        const block = mergeBlocks(
          log.blocks,
          (time) => ((this.#schedule.lanesFor(stream, time, next) >> lane) & 1) === 1,
        );
        return block ? [{ ...block, stream }] : [];
      });
      return { lanes: 1 << lane, next, blocks };
    });
  }

  #chunks(time: number, solutions: Solutions): Chunk[] {
    const chunk = this.#results.chunkOf(time, solutions, this.#engine.dictionary);
    return chunk ? [chunk] : [];
  }

  #report(evaluation: number, first: number): Solutions {
    const { reports } = this.#setup.analysis.query;
    const now = this.#solve(evaluation, true);
    if (reports === 'RSTREAM') return now;
    const known = this.#latest?.evaluation === evaluation - 1 ? this.#latest.solutions : undefined;
    const before = evaluation === first ? { ...UNIT, length: 0 } : (known ?? this.#solve(evaluation - 1, false));
    this.#latest = { evaluation, solutions: now };
    return reports === 'ISTREAM' ? difference(now, before) : difference(before, now);
  }

  #solve(evaluation: number, isCounted: boolean): Solutions {
    const schedule = this.#schedule;
    const windows = this.#setup.analysis.query.windows.map(({ stream }, at) =>
      this.#logs[stream].window(...schedule.extent(at, evaluation)),
    );
    return this.#engine.evaluate(schedule.grid.start(evaluation), windows, isCounted);
  }

  /** The last evaluation that comes before any element that `evaluation` or a later one could see. */
  #silentThrough(evaluation: number): number {
    const schedule = this.#schedule;
    const time = Math.min(...this.#logs.map((log, stream) => log.firstFrom(schedule.horizon(stream, evaluation))));
    return time < Infinity ? schedule.grid.indexOf(time) : Infinity;
  }

  #forgetBefore(evaluation: number): void {
    this.#logs.forEach((log, stream) => log.dropBefore(this.#schedule.horizon(stream, evaluation)));
    const { passingSize, lastingSize } = this.#engine.dictionary;
    const spare = passingSize - Math.max(SPARE_TERMS, 4 * lastingSize);
    if (spare < 0 || spare < 2 * this.#logs.reduce((size, log) => size + log.size, 0)) return;
    this.#engine.forget();
    for (const log of this.#logs) log.forgetIds();
    this.#latest = undefined;
  }
}
