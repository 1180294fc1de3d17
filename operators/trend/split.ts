/** Shrinks a batch to its sums by cell and pane, in every cuboid. */
import { withoutArena } from '../../protocol/columns/arena.ts';
import type { Coded } from '../../protocol/columns/columns.ts';
import { Scratch } from '../../protocol/columns/scratch.ts';
import { objectOfEachRow } from '../scan/batch.ts';
import { KeyIndex } from '../shared/keys/key-index.ts';
import { countUpTo } from '../shared/windows/span.ts';
import { BatchCells } from './batch-cells.ts';
import type { Cuboid } from './cuboids.ts';
import { Dealing } from './dealing.ts';
import type { Rows } from './kept.ts';
import type { Model } from './model.ts';
import { byPane } from './pane-runs.ts';
import { PartBuilder } from './part-builder.ts';
import type { Step, Summer } from './summers.ts';
import type { Windows } from './windows.ts';

const sumScratch = new Scratch(Float64Array);
const summaryScratch = new Scratch(Float64Array);
const objectScratch = new Scratch(Float64Array);

const FEWEST_INDEXED_ROWS = 64;

type Cells = { readonly cube: BatchCells; readonly dealing: Dealing };

/** A batch as TREND reads it. */
export interface TrendBatch {
  readonly readings: Rows;
  readonly objects: Int32Array | undefined;
  readonly keys: readonly Coded[];
  readonly isSorted: boolean;
}

/**
 * Works through a batch one pane at a time. Every cell of every cuboid has a place in one array of sums, small enough
 * to stay in the cache; after each pane the sums go to their owners' parts, and the array is zero again.
 */
export function splitterOf(model: Model, summer: Summer<unknown>, windows: Windows, cuboids: readonly Cuboid[]) {
  const { entryWidth, summaryWidth } = model;
  const finest = cuboids.length - 1;
  /** For each cuboid, those that are rolled up from it. */
  const coarserOf = cuboids.map((_, finer) => [...cuboids.keys()].filter((at) => cuboids[at].finer === finer));
  const index = new KeyIndex();
  let lasting: (Cells & { readonly version: string }) | undefined;

  /** With `maySummarize`, no other batch has rows in any pane but this one's first and last, and no window ends among them. */
  function split(unsorted: TrendBatch, owners: number, keepsRows: boolean, maySummarize = false) {
    const { batch, panes, starts } = byPane(unsorted, windows);
    const { readings, objects } = batch;
    const { cube, dealing } = cellsOf(batch.keys, readings.times.length, owners);
    const entries = cube.mostEntries(starts);
    const isShorter = maySummarize && panes.length > 2 && cube.size * summaryWidth <= entries * entryWidth;
    const summaries = isShorter ? summaryScratch.zeros(cube.size * summaryWidth) : undefined;
    const parts = new PartBuilder(model, dealing, summaries ? 2 * cube.size : entries);
    const sums = sumScratch.zeros(cube.size * entryWidth);
    const stepOf = (cuboid: number, touched: Int32Array): Step => ({
      depth: cuboids[cuboid].dimensions.length,
      touched,
      sums,
      cellCount: cube.size,
      parts,
    });

    const rollUpAndMove = (cuboid: number, pane: number, touched: Int32Array, carried: unknown): void => {
      for (const coarser of coarserOf[cuboid]) {
        const parents = cube.parentsIn(coarser);
        const above = cube.touchedBy(coarser, touched, 0, touched.length, parents);
        rollUpAndMove(coarser, pane, above, summer.rollUp(carried, touched, parents, stepOf(coarser, above)));
      }
      if (summaries && pane > panes[0] && pane < panes[panes.length - 1])
        foldPane(model, pane, touched, sums, summaries);
      else parts.move(pane, touched, sums);
    };
    for (let run = 0; run < panes.length; run++) {
      const [start, end] = [starts[run], starts[run + 1]];
      const own = objects?.subarray(countUpTo(objects, start, false), countUpTo(objects, end, true));
      const touched = cube.touchedBy(finest, cube.cellOfRow, start, end);
      const rows = { readings, cells: cube.cellOfRow, start, end, objects: own };
      rollUpAndMove(finest, panes[run], touched, summer.finest(rows, stepOf(finest, touched)));
    }
    if (summaries) parts.addSummaries(summaries);
    const whole = maySummarize ? ([panes[0], panes[panes.length - 1]] as const) : undefined;
    if (!keepsRows) return parts.build(undefined).map((part) => part && { ...part, whole });
    // All the rows of one time are in one batch, so a time and a number in the batch name an object.
    const numbers = objects && objectOfEachRow(objects, objectScratch.take(readings.times.length));
    const rows = { ...readings, objects: numbers };
    return parts.build({ rows, groups: cube.cellOfRow, ...cube.links(cuboids) });
  }

  /** Cells that are few beside the rows are worked out once for many batches. */
  function cellsOf(keys: readonly Coded[], length: number, owners: number): Cells {
    const cellsFrom = (own: readonly Coded[], rows: number, lasts: boolean): Cells => {
      const cube = new BatchCells(own, rows, cuboids);
      return { cube, dealing: new Dealing(cube.keys, owners, lasts) };
    };
    const numbering = length < FEWEST_INDEXED_ROWS ? undefined : index.number(keys, length);
    if (!numbering) return cellsFrom(keys, length, false);
    const version = `${owners} ${numbering.version}`;
    if (lasting?.version !== version)
      lasting = { version, ...withoutArena(() => cellsFrom(numbering.keys(), numbering.size, true)) };
    lasting.cube.cellOfRow = numbering.numbers;
    return lasting;
  }

  return { split };
}

/** Adds the entries that these cells have in `sums` to their summaries, and leaves zeros there. */
function foldPane(model: Model, pane: number, cells: Int32Array, sums: Float64Array, summaries: Float64Array): void {
  const { entryWidth, summaryWidth } = model;
  for (let i = 0; i < cells.length; i++) {
    const at = cells[i] * entryWidth;
    if (model.isEmpty(sums, at)) continue;
    model.fold(summaries, cells[i] * summaryWidth, sums, at, pane);
    for (let slot = at; slot < at + entryWidth; slot++) sums[slot] = 0;
  }
}
