import { concatArrays, positionsOf, takeCodes, type Coded } from '../../protocol/columns.ts';
import { KeyTable } from '../keys/key-table.ts';
import { KeptReadings } from './kept-readings.ts';
import type { Model } from './model.ts';
import { PaneLog } from './pane-log.ts';
import { divide, takeSums, type TrendPart } from './part.ts';
import { Sketch } from './sketch.ts';
import { SlidingWindow } from './sliding-window.ts';
import type { Window } from './windows.ts';

/** Some cells of a cube: their entries and, if the window does not slide, the summaries of those that were dropped. */
export type SavedCells = TrendPart & { readonly summarized: Int32Array; readonly summaries: Float64Array };

/** An owner's cells, and what is known of each. */
export class Cube {
  readonly log: PaneLog;
  readonly window: SlidingWindow;
  readonly #model: Model;
  readonly #slides: boolean;
  readonly #keys: KeyTable;
  readonly #kept = new KeptReadings();
  readonly #summary: Float64Array;
  #listed: { readonly cells: Int32Array; readonly keys: Coded[] } | undefined;

  constructor(model: Model, dimensions: number, slides: boolean, saved: readonly SavedCells[]) {
    this.#model = model;
    this.#slides = slides;
    this.#keys = new KeyTable(dimensions + 1);
    this.#summary = new Float64Array(model.summaryWidth);
    this.log = new PaneLog(model);
    this.window = new SlidingWindow(model, this.log, slides);
    const summarized = saved.map((cells) => takeCodes(this.add(cells), cells.summarized));
    this.window.adopt(
      concatArrays(Int32Array, summarized),
      concatArrays(
        Float64Array,
        saved.map(({ summaries }) => summaries),
      ),
    );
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

  /** Gives the ids of the part's cells. */
  add(part: TrendPart): Int32Array {
    const ids = this.#keys.idsOf(part.keys, part.keys[0].codes.length);
    this.log.append(part, ids, this.size);
    this.window.makeRoom(this.size);
    if (part.kept) this.#kept.add({ ...part.kept, cells: takeCodes(ids, part.kept.cells) });
    return ids;
  }

  /** Lets go of kept readings that are before `oldest`, or whose cells have outgrown the need. */
  tidy(oldest: number, hasOnePane: boolean): void {
    const model = this.#model;
    const { log, window } = this;
    this.#kept.tidy((cell, time) => {
      if (this.#slides) return time >= oldest;
      const [sums, at] = hasOnePane ? [log.sums, log.latestOf(cell)] : [window.back, cell * model.summaryWidth];
      return model.needsReadings?.(sums, at) ?? true;
    });
  }

  /** Visits the sketch of each cell in the window, which has been moved there. The sketch is used again for the next. */
  describe(window: Window, visit: (sketch: Sketch, at: number) => void): void {
    const { cells } = this.window;
    const sketch = new Sketch();
    const readingsOf = this.#kept.byCell(window.low, window.high, this.size);
    let at = 0;
    const doubtful = () => readingsOf(cells[at]);
    for (; at < cells.length; at++) {
      this.window.summarize(cells[at], this.#summary);
      this.#model.describe(this.#summary, window, sketch, doubtful);
      visit(sketch, at);
    }
  }

  /** The cells that still have entries or a summary. */
  cellsInUse(): Int32Array {
    const flags = new Uint8Array(this.size);
    for (const cell of this.log.entries.cells) flags[cell] = 1;
    for (const cell of this.window.cells) flags[cell] = 1;
    return positionsOf(flags, 1);
  }

  /** A copy of the cells in use, divided among owners. */
  save(owners: number): (SavedCells | undefined)[] {
    this.log.sortFrom(-Infinity, true);
    const used = this.cellsInUse();
    const places = new Int32Array(this.size).fill(-1);
    used.forEach((cell, place) => (places[cell] = place));
    const hasSummary = new Uint8Array(this.size);
    if (!this.#slides) for (const cell of this.window.cells) hasSummary[cell] = 1;
    const { entries } = this.log;
    const kept = this.#kept.of((cell) => places[cell] >= 0);
    const whole = {
      ...entries,
      keys: this.keysOf(used),
      cells: takeCodes(places, entries.cells),
      kept: kept && { ...kept, cells: takeCodes(places, kept.cells) },
    };
    return divide(whole, this.#model.entryWidth, owners).map((share) => {
      if (!share) return undefined;
      const cells = takeCodes(used, share.cells);
      const summarized = positionsOf(Uint8Array.from(takeCodes(hasSummary, cells)), 1);
      return {
        ...share.part,
        summarized,
        summaries: takeSums(this.window.back, this.#model.summaryWidth, takeCodes(cells, summarized)),
      };
    });
  }
}
