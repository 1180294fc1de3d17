/** One owner's share of a continuous query: the evaluations in its lanes, and the elements that they will see. */
import { concatArrays } from '../../protocol/columns/arrays.ts';
import type { State } from '../operator.ts';
import type { Setup } from './analysis.ts';
import { engineOf } from './engine.ts';
import type { Chunk, Results } from './results.ts';
import { LANES, hasLane, type Schedule } from './schedule.ts';
import { NONE, columnOf, groupsOf, keepWhere, type Solutions } from './solutions.ts';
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

/** `terms` is how many its dictionary holds beyond those of the static data. */
type StreamState = State<Part, Chunk> & { readonly terms: number };

export function streamState(setup: Setup, schedule: Schedule, results: Results, snapshots: Snapshot[]): StreamState {
  const { query, variesInSilence } = setup.analysis;
  const { grid } = schedule;
  const engine = engineOf(setup);
  const { dictionary } = engine;
  const blocksOf = (at: number): Block[] =>
    snapshots.flatMap(({ blocks }) => blocks.filter(({ stream }) => stream === at));
  const logs = query.streams.map((_, stream) => new StreamLog(dictionary, blocksOf(stream)));
  if (logs.length > 0) engine.load();
  let lanes = snapshots.reduce((all, snapshot) => all | snapshot.lanes, 0);
  /** The first evaluation that has not had its turn. */
  let next = snapshots[0]?.next ?? -Infinity;
  /** The latest solutions, which ISTREAM and DSTREAM would otherwise work out again. */
  let latest: { readonly evaluation: number; readonly solutions: Solutions } | undefined;

  function solve(evaluation: number, isCounted: boolean): Solutions {
    const windows = query.windows.map(({ stream }, at) => logs[stream].window(...schedule.extent(at, evaluation)));
    return engine.evaluate(grid.start(evaluation), windows, isCounted);
  }

  function report(evaluation: number, first: number): Solutions {
    const now = solve(evaluation, true);
    if (query.reports === 'RSTREAM') return now;
    const known = latest?.evaluation === evaluation - 1 ? latest.solutions : undefined;
    const before = evaluation === first ? NONE : (known ?? solve(evaluation - 1, false));
    latest = { evaluation, solutions: now };
    return query.reports === 'ISTREAM' ? difference(now, before) : difference(before, now);
  }

  /** The last evaluation that comes before any element that `evaluation` or a later one could see. */
  function silentThrough(evaluation: number): number {
    const time = Math.min(...logs.map((log, stream) => log.firstFrom(schedule.horizon(stream, evaluation))));
    return time < Infinity ? grid.indexOf(time) : Infinity;
  }

  function forgetBefore(evaluation: number): void {
    logs.forEach((log, stream) => log.dropBefore(schedule.horizon(stream, evaluation)));
    const spare = dictionary.passingSize - Math.max(SPARE_TERMS, 4 * dictionary.lastingSize);
    if (spare < 0 || spare < 2 * logs.reduce((size, log) => size + log.size, 0)) return;
    engine.forget();
    for (const log of logs) log.forgetIds();
    latest = undefined;
  }

  function snapshotOf(lane: number): Snapshot {
    const blocks = logs.flatMap((log, stream) => {
      const block = mergeBlocks(log.blocks, (time) => hasLane(schedule.lanesFor(stream, time, next), lane));
      return block ? [{ ...block, stream }] : [];
    });
    return { lanes: 1 << lane, next, blocks };
  }

  return {
    tallies: engine.tallies,

    get terms() {
      return dictionary.passingSize;
    },

    apply(part) {
      lanes = part.lanes;
      for (const block of part.blocks) logs[block.stream].add(block);
    },

    *advance({ clock, span, hasEnded }) {
      if (logs.length === 0) {
        if (hasEnded && lanes & 1) yield* results.chunksOf(span.last, engine.evaluate(span.last, [], true), dictionary);
        return;
      }
      const first = grid.indexOf(span.first) + 1;
      const due = Math.max(grid.indexOf(clock), hasEnded ? grid.indexOf(span.last) + 1 : -Infinity);
      if (lanes === 0 || due < first) return;
      for (let evaluation = Math.max(first, next); evaluation <= due; evaluation++) {
        if (!hasLane(lanes, schedule.laneOf(evaluation))) continue;
        const chunks = results.chunksOf(grid.start(evaluation), report(evaluation, first), dictionary);
        yield* chunks;
        // Empty windows that give nothing will go on giving nothing, so a long silence costs no time.
        if (chunks.length === 0 && !variesInSilence) evaluation = Math.max(evaluation, silentThrough(evaluation));
        forgetBefore(Math.min(evaluation, due) + 1);
      }
      next = Math.max(next, due + 1);
      forgetBefore(next);
    },

    /** The answer at the next evaluation, from the elements so far. */
    peek({ clock }) {
      const evaluation = grid.indexOf(clock) + 1;
      if (!hasLane(lanes, schedule.laneOf(evaluation))) return [];
      return results.chunksOf(grid.start(evaluation), solve(evaluation, false), dictionary);
    },

    snapshot: () => Array.from({ length: LANES }, (_, lane) => (hasLane(lanes, lane) ? snapshotOf(lane) : undefined)),
  };
}
