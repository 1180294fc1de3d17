import { sequence, takeCodes } from '../../protocol/columns/arrays.ts';
import type { Coded } from '../../protocol/columns/columns.ts';
import { cached } from '../shared/cached.ts';
import { KEY_GROUPS } from '../shared/keys/key-groups.ts';
import { fingerprintOf, MOST_INDEXED } from '../shared/keys/key-index.ts';
import { KeyTable } from '../shared/keys/key-table.ts';
import { countUpTo } from '../shared/windows/span.ts';
import { Dealing } from './dealing.ts';
import { renumbered } from './kept.ts';
import { KeptReadings } from './kept-readings.ts';
import type { Model } from './model.ts';
import { PaneLog, sliceEntries } from './pane-log.ts';
import type { TrendPart } from './part.ts';
import { PartBuilder } from './part-builder.ts';
import { Sketch } from './sketch.ts';
import { SlidingWindow } from './sliding-window.ts';
import type { Window } from './windows.ts';

/** An owner's cells, and what is known of each. */
export class Cube {
  readonly log: PaneLog;
  readonly window: SlidingWindow;
  /** All the rows, for a query that asks about more than the sketch. */
  readonly rows = new KeptReadings();
  readonly #model: Model;
  readonly #keys: KeyTable;
  readonly #recentIds = new Map<string, Int32Array>();
  readonly #doubtful = new KeptReadings();
  readonly #summary: Float64Array;
  #listed: { readonly cells: Int32Array; readonly keys: Coded[] } | undefined;

  constructor(model: Model, dimensions: number, slides: boolean, saved: readonly (TrendPart | undefined)[]) {
    this.#model = model;
    this.#keys = new KeyTable(dimensions + 1);
    this.#summary = new Float64Array(model.summaryWidth);
    this.log = new PaneLog(model);
    this.window = new SlidingWindow(model, this.log, slides);
    for (const cells of saved) if (cells) this.add(cells);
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
    const { panes, whole } = part;
    const entries = (from: number, to: number) => sliceEntries(part, this.#model.entryWidth, from, to);
    const start = whole ? countUpTo(panes, whole[0], true) : panes.length;
    const end = whole ? Math.max(start, countUpTo(panes, whole[1], false)) : start;
    this.window.makeRoom(this.size);
    this.log.append(entries(0, start), ids, this.size);
    if (start < end) this.window.addEntries(entries(start, end), ids);
    if (end < panes.length) this.log.append(entries(end, panes.length), ids, this.size);
    if (part.summarized.length > 0) this.window.addSummaries(takeCodes(ids, part.summarized), part.summaries);
    if (part.doubtful) this.#doubtful.add(renumbered(part.doubtful, ids));
    if (part.rows) this.rows.add(renumbered(part.rows, ids));
  }

  /** Lets go of kept readings that are before the time `oldest`, or whose cells have outgrown the need. */
  tidy(oldest: number, hasOnePane: boolean): void {
    const model = this.#model;
    const { log, window } = this;
    const isNeeded = (cell: number): boolean => {
      const [sums, at] = hasOnePane ? [log.sums, log.latestOf(cell)] : [window.back, cell * model.summaryWidth];
      return model.needsReadings?.(sums, at) ?? true;
    };
    this.#doubtful.tidy(oldest, window.slides ? undefined : isNeeded);
    this.rows.tidy(oldest);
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

  /** A cell is in use while it has entries or a summary. */
  countCellsInUse(): number {
    const flags = new Uint8Array(this.size);
    for (const cell of this.log.entries.cells) flags[cell] = 1;
    for (const cell of this.window.held) flags[cell] = 1;
    return flags.reduce((count, flag) => count + flag, 0);
  }

  /** A copy of those of the cells in use that are wanted. */
  saveOnly(isWanted: (cell: number) => boolean, withRows: boolean): TrendPart | undefined {
    const ownerOfCell = sequence(this.size).map((cell) => +!isWanted(cell));
    return this.save(1, withRows, ownerOfCell)[0];
  }

  /** A copy of the cells in use, divided among owners. Cells whose owner is `owners` are left out. */
  save(owners: number, withRows = true, ownerOfCell?: Int32Array): (TrendPart | undefined)[] {
    this.log.sortFrom(-Infinity, true);
    const model = this.#model;
    const { cells, panes, sums } = this.log.entries;
    const dealing = new Dealing(this.keysOf(sequence(this.size)), owners, false, ownerOfCell);
    const parts = new PartBuilder(model, dealing, cells.length);
    cells.forEach((cell, entry) => {
      if (dealing.owners[cell] < owners) parts.add(cell, panes[entry], sums, entry * model.entryWidth);
    });
    if (!this.window.slides) parts.addSummaries(this.window.back, this.window.held);
    return parts.build(withRows ? this.rows.all : undefined, this.#doubtful.all);
  }

  /** While the cells are few, each worker sends the very same keys with every part. */
  #idsOf(keys: readonly Coded[]): Int32Array {
    const { length } = keys[0].codes;
    if (length > MOST_INDEXED) return this.#keys.idsOf(keys, length);
    if (this.#recentIds.size > KEY_GROUPS) this.#recentIds.clear();
    return cached(this.#recentIds, fingerprintOf(keys), () => this.#keys.idsOf(keys, length));
  }
}
