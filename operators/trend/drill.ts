/**
 * Another question of a running query's cube. On the popular path each owner answers for its own cells. Off it, the
 * owners send the cells of a finer cuboid, which are added up if that is exact, and otherwise made anew from their rows.
 */
import { sequence, takeCodes, takeNumbers } from '../../protocol/columns/arrays.ts';
import { take, type Coded } from '../../protocol/columns/columns.ts';
import { sortedOrder } from '../../protocol/columns/sorting.ts';
import { UsageError } from '../../protocol/errors.ts';
import type { Answers, DrillRequest } from '../operator.ts';
import { joinKeys, type TrendChunk } from './chunk.ts';
import { Cube } from './cube.ts';
import { parseDrill } from './drill-syntax.ts';
import { endOfObject, joinKept, renumbered, takeRows, type Kept } from './kept.ts';
import type { TrendPart } from './part.ts';
import { selectionOf, type Selection } from './selection.ts';
import type { Series } from './series.ts';
import type { TrendSyntax } from './syntax.ts';
import type { Window } from './windows.ts';

/** One owner's cells, with the drill's keys, which may repeat. */
type DrillChunk = { readonly time: number; readonly window: Window; readonly cells: TrendPart };

/** Comes before every pane that a row can be in. */
const EARLIEST_PANE = -Number.MAX_VALUE;

export function drillOf(request: DrillRequest, syntax: TrendSyntax, series: Series, base: Selection, hasRows: boolean) {
  const { query, by, where, tested, pinned } = parseDrill(request, syntax, base.fields);
  const selection = selectionOf(query, series);
  const passes = where ? base.test(where) : () => true;
  /** The coarsest of the query's cuboids that has every dimension that the drill names. */
  const source = base.cuboids.findIndex(({ dimensions }) => [...by, ...tested].every((at) => dimensions.includes(at)));
  /** Whether each cell of the drill is one cell of that cuboid. */
  const isOnPath = base.cuboids[source].dimensions.every((at) => by.includes(at) || pinned.includes(at));
  const obstacle = isOnPath ? undefined : obstacleToAdding(syntax, series);
  const whyRows = selection.needsRows ? 'CONF is worked out from them' : obstacle;
  if (whyRows && !hasRows) {
    const fix = 'Start the query with the option keepRows: true.';
    throw new UsageError(`This drill needs the window's rows, as ${whyRows}. ${fix}`);
  }

  const cubeFrom = (saved: TrendPart[]): Cube => new Cube(series.model, by.length, series.windows.slides, saved);
  const answer = (cube: Cube, window: Window): TrendChunk | undefined => {
    cube.window.moveTo(window.low, window.high);
    return selection.answer(cube, window);
  };
  return {
    /** An owner's share. The cube has not been moved to the window. */
    peek(cube: Cube, window: Window): Answers | undefined {
      const keys = cube.keysOf(sequence(cube.size));
      const all = { time: window.to, from: window.from, lastX: window.lastX, keys, values: new Float64Array(0) };
      const isWanted = (cell: number): boolean => keys[0].values[keys[0].codes[cell]] === source && passes(all, cell);
      const chosen = cube.saveOnly(isWanted, whyRows !== undefined);
      if (!chosen) return undefined;
      const only: Coded = { codes: new Int32Array(chosen.keys[0].codes.length), values: [0] };
      const cells = { ...chosen, keys: [only, ...by.map((at) => chosen.keys[at + 1])] };
      return isOnPath ? answer(cubeFrom([cells]), window) : { time: window.to, window, cells };
    },

    merge(chunks: readonly Answers[]): object[] {
      if (isOnPath) return selection.merger.merge(chunks as TrendChunk[]);
      const shares = (chunks as DrillChunk[]).map(({ cells }) => cells);
      const cube = cubeFrom([]);
      for (const part of whyRows ? replay(shares, series, selection) : shares.flatMap(partsOf))
        if (part) cube.add(part);
      cube.log.mergeRepeats();
      const chunk = answer(cube, (chunks[0] as DrillChunk).window);
      return chunk ? selection.merger.merge([chunk]) : [];
    },
  };
}

/** Splits the kept rows as one batch, in which the alternatives that went to different owners are together again. */
function replay(shares: readonly TrendPart[], series: Series, selection: Selection): (TrendPart | undefined)[] {
  let before = 0;
  const kept = joinKept(
    shares.flatMap(({ rows, keys: [{ codes }] }) => {
      const cells = sequence(codes.length, before);
      before += cells.length;
      return rows ? [renumbered(rows, cells)] : [];
    }),
  );
  if (!kept) return [];
  const order = orderOfObjects(kept);
  const readings = takeRows(kept.rows, order);
  const cellOfGroup = new Int32Array(kept.groupCount);
  kept.linkGroups.forEach((group, link) => (cellOfGroup[group] = kept.linkCells[link]));
  const cells = takeCodes(cellOfGroup, takeCodes(kept.groups, order));
  const keys = joinKeys(shares.map((share) => share.keys.slice(1))).map((key) => take(key, cells));
  const starts = [0];
  if (readings.objects) for (let row = 0; row < order.length;) starts.push((row = endOfObject(readings, row)));
  const batch = { readings, objects: readings.objects && Int32Array.from(starts), keys, isSorted: true };
  return series.splitterFor(selection.cuboids).split(batch, 1, selection.needsRows);
}

function obstacleToAdding({ isTotal, every, within }: TrendSyntax, { scope }: Series): string | undefined {
  if (scope.hasAlternatives)
    return "it is off the path, and an object's alternatives may lie in several of the cells that it adds up";
  return isTotal && every && !within
    ? 'it is off the path, and without WITHIN the totals of past ticks are not kept'
    : undefined;
}

/** Only the summaries of readings get here, and those add up as entries do. */
function partsOf(cells: TrendPart): TrendPart[] {
  const { keys, summarized, summaries } = cells;
  const entries = { ...cells, summarized: new Int32Array(0) };
  const panes = new Float64Array(summarized.length).fill(EARLIEST_PANE);
  return [{ keys, cells: summarized, panes, sums: summaries, summarized: entries.summarized, summaries }, entries];
}

function orderOfObjects({ rows: { times, objects } }: Kept): Int32Array {
  const byObject = objects ? sortedOrder(objects) : sequence(times.length);
  return takeCodes(byObject, sortedOrder(takeNumbers(times, byObject)));
}
