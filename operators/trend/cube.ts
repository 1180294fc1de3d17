import { sequence, takeCodes } from '../../protocol/columns/arrays.ts';
import type { Coded } from '../../protocol/columns/columns.ts';
import { KEY_GROUPS } from '../shared/keys/key-groups.ts';
import { fingerprintOf, MOST_INDEXED } from '../shared/keys/key-index.ts';
import { KeyTable } from '../shared/keys/key-table.ts';
import { countUpTo } from '../shared/windows/span.ts';
import { Dealing } from './dealing.ts';
import { renumbered, type Rows } from './kept.ts';
import { KeptReadings } from './kept-readings.ts';
import type { Model } from './model.ts';
import { PaneLog, type Entries } from './pane-log.ts';
import type { TrendPart } from './part.ts';
import { PartBuilder } from './part-builder.ts';
import { Sketch } from './sketch.ts';
import { SlidingWindow } from './sliding-window.ts';
import type { Window } from './windows.ts';

/** An owner's cells, and what is known of each. */
export class Cube {
  readonly log: PaneLog;
  readonly window: SlidingWindow;
  readonly #model: Model;
  readonly #slides: boolean;
  readonly #keys: KeyTable;
  readonly #recentIds = new Map<string, Int32Array>();
  readonly #doubtful = new KeptReadings();
  readonly #rows = new KeptReadings();
  readonly #summary: Float64Array;
  #listed: { readonly cells: Int32Array; readonly keys: Coded[] } | undefined;

  constructor(model: Model, dimensions: number, slides: boolean, saved: readonly TrendPart[]) {
    this.#model = model;
    this.#slides = slides;
    this.#keys = new KeyTable(dimensions + 1);
    this.#summary = new Float64Array(model.summaryWidth);
    this.log = new PaneLog(model);
    this.window = new SlidingWindow(model, this.log, slides);
    for (const cells of saved) this.add(cells);
    this.log.sortFrom(-Infinity, true);
  }

  /** Of every cell that it has known, in use or not. */
  get size(): number {
    return this.#keys.size;
  }

  /** The keys of the cells in the window. */
  get keys(): Coded[] {
    const { cells } = this.window;
    if (this.#listed?.cells !== cells) this.#listed = { cells, keys: this.keysOf(cells) };
    return this.#listed.keys;
  }

  keysOf(cells: Int32Array): Coded[] {
    return this.#keys.keysOf(cells);
  }

  add(part: TrendPart): void {
    const ids = this.#idsOf(part.keys);
    const { cells, panes, sums, whole } = part;
    const width = this.#model.entryWidth;
    const entries = (from: number, to: number): Entries => ({
      cells: cells.subarray(from, to),
      panes: panes.subarray(from, to),
      sums: sums.subarray(from * width, to * width),
    });
    const start = whole ? countUpTo(panes, whole[0], true) : panes.length;
    const end = whole ? Math.max(start, countUpTo(panes, whole[1], false)) : start;
    this.window.makeRoom(this.size);
    this.log.append(entries(0, start), ids, this.size);
    if (start < end) this.window.addEntries(entries(start, end), ids);
    if (end < panes.length) this.log.append(entries(end, panes.length), ids, this.size);
    if (part.summarized.length > 0) this.window.addSummaries(takeCodes(ids, part.summarized), part.summaries);
    if (part.doubtful) this.#doubtful.add(renumbered(part.doubtful, ids));
    if (part.rows) this.#rows.add(renumbered(part.rows, ids));
  }

  /** Lets go of kept readings that are before the time `oldest`, or whose cells have outgrown the need. */
  tidy(oldest: number, hasOnePane: boolean): void {
    const model = this.#model;
    const { log, window } = this;
    const isNeeded = (cell: number): boolean => {
      const [sums, at] = hasOnePane ? [log.sums, log.latestOf(cell)] : [window.back, cell * model.summaryWidth];
      return model.needsReadings?.(sums, at) ?? true;
    };
    this.#doubtful.tidy(oldest, this.#slides ? undefined : isNeeded);
    this.#rows.tidy(oldest);
  }

  /** Visits the sketch of each cell in the window, which has been moved there. The sketch is used again for the next. */
  describe(window: Window, visit: (sketch: Sketch, at: number) => void): void {
    const { cells } = this.window;
    const sketch = new Sketch();
    const readingsOf = this.#doubtful.reader(cells, this.size, window.low, window.high);
    let at = 0;
    const doubtful = () => readingsOf(at);
    for (; at < cells.length; at++) {
      this.window.summarize(cells[at], this.#summary);
      this.#model.describe(this.#summary, window, sketch, doubtful);
      visit(sketch, at);
    }
  }

  /** The rows of `cells[at]` at the times [low, high), on the terms of `KeptReadings.reader`. */
  rowsOf(cells: Int32Array, low: number, high: number): (at: number) => Rows {
    return this.#rows.reader(cells, this.size, low, high);
  }

  /** No two kept rows' means are further apart than this, and none is further from 0. */
  get rangeOfRows(): number {
    return this.#rows.range;
  }

  countCellsInUse(): number {
    return this.#cellsInUse().reduce((count, flag) => count + flag, 0);
  }

  /** A copy of the cells in use, divided among owners. */
  save(owners: number): (TrendPart | undefined)[] {
    return this.#save(owners, true);
  }

  /** A copy of those of the cells in use that are wanted. */
  saveOnly(isWanted: (cell: number) => boolean, withRows: boolean): TrendPart | undefined {
    return this.#save(
      1,
      withRows,
      sequence(this.size).map((cell) => +!isWanted(cell)),
    )[0];
  }

  /** While the cells are few, each worker sends the very same keys with every part. */
  #idsOf(keys: readonly Coded[]): Int32Array {
    const { length } = keys[0].codes;
    if (length > MOST_INDEXED) return this.#keys.idsOf(keys, length);
    const text = fingerprintOf(keys);
    const ids = this.#recentIds.get(text) ?? this.#keys.idsOf(keys, length);
    if (this.#recentIds.size > KEY_GROUPS) this.#recentIds.clear();
    this.#recentIds.set(text, ids);
    return ids;
  }

  /** Cells whose owner is `owners` are left out. */
  #save(owners: number, withRows: boolean, ownerOfCell?: Int32Array): (TrendPart | undefined)[] {
    this.log.sortFrom(-Infinity, true);
    const model = this.#model;
    const { cells, panes, sums } = this.log.entries;
    const dealing = new Dealing(this.keysOf(sequence(this.size)), owners, false, ownerOfCell);
    const parts = new PartBuilder(model, dealing, cells.length);
    cells.forEach((cell, entry) => {
      if (dealing.owners[cell] < owners) parts.add(cell, panes[entry], sums, entry * model.entryWidth);
    });
    if (!this.#slides) parts.addSummaries(this.window.back, this.window.held);
    return parts.build(withRows ? this.#rows.all : undefined, this.#doubtful.all);
  }

  /** 1 for each cell that still has entries or a summary. */
  #cellsInUse(): Uint8Array {
    const flags = new Uint8Array(this.size);
    for (const cell of this.log.entries.cells) flags[cell] = 1;
    for (const cell of this.window.held) flags[cell] = 1;
    return flags;
  }
}
