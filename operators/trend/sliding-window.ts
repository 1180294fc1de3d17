import { takeCodes, prefetch, PREFETCHED, concatArrays, withRoom } from '../../protocol/columns/arrays.ts';
import type { Model } from './model.ts';
import type { Entries, PaneLog } from './pane-log.ts';

/**
 * Each cell's summary of the entries in a window that slides along the log, at constant cost an entry, and with no
 * subtraction to lose digits in. It is the queue made of two stacks: new entries are added to a `back` summary, and old
 * ones leave from the `front`, where each has the summary of itself and its cell's later ones. When the front runs out,
 * the back is turned into a new one.
 */
export class SlidingWindow {
  /** The cells that had a row in the window at the last move. It is replaced, not changed, so it can be compared by identity. */
  cells: Int32Array = new Int32Array(0);
  back: Float64Array = new Float64Array(0);
  readonly slides: boolean;
  #held = this.cells;
  /** Those that have come since `held` was last read. */
  readonly #joined: number[] = [];
  readonly #model: Model;
  readonly #log: PaneLog;
  /** How many of the log's first entries are in the window. If it does not slide, they are dropped instead. */
  #length = 0;
  /** For each cell: 1 + its number of entries in the window, or 0 if it is not among `held`. */
  #sizes: Int32Array = new Int32Array(0);
  /** For each cell its first place in the front, and for each place its cell's next one. Place 0 is empty. */
  #firsts: Int32Array = new Int32Array(0);
  #nexts: Int32Array = new Int32Array(1);
  #front: Float64Array;
  #frontLeft = 0;

  constructor(model: Model, log: PaneLog, slides: boolean) {
    this.#model = model;
    this.#log = log;
    this.slides = slides;
    this.#front = new Float64Array(model.summaryWidth);
  }

  /** The pane of the first entry that has yet to come into the window. */
  get nextPane(): number | undefined {
    const next = this.#log.head + this.#length;
    return next < this.#log.tail ? this.#log.panes[next] : undefined;
  }

  makeRoom(cellCount: number): void {
    this.back = withRoom(this.back, cellCount * this.#model.summaryWidth);
    this.#sizes = withRoom(this.#sizes, cellCount);
    this.#firsts = withRoom(this.#firsts, cellCount);
  }

  /** For a window that does not slide: adds summaries of other entries to those of these cells. */
  addSummaries(cells: Int32Array, summaries: Float64Array): void {
    const { back } = this;
    const width = this.#model.summaryWidth;
    const both = new Float64Array(width);
    for (let at = 0; at < cells.length; at++) {
      const cell = cells[at];
      this.#model.join(both, summaries, at * width, back, cell * width);
      for (let i = 0; i < width; i++) back[cell * width + i] = both[i];
      this.#join(cell);
    }
  }

  /** Likewise for entries that never go through the log. `ids` has the number of each of their cells. */
  addEntries({ cells, panes, sums }: Entries, ids: Int32Array): void {
    const [model, { back }] = [this.#model, this];
    const { entryWidth, summaryWidth } = model;
    for (let entry = 0; entry < cells.length; entry++) {
      if (entry % PREFETCHED === 0)
        prefetch(back, summaryWidth, takeCodes(ids, cells.subarray(entry, entry + PREFETCHED)));
      const cell = ids[cells[entry]];
      if (model.isEmptySummary?.(back, cell * summaryWidth)) this.#join(cell);
      model.fold(back, cell * summaryWidth, sums, entry * entryWidth, panes[entry]);
    }
  }

  #join(cell: number): void {
    if (this.#sizes[cell] === 0) this.#joined.push(cell);
    this.#sizes[cell] = 2;
  }

  /** The cells that have an entry in the window, if only of a gap. */
  get held(): Int32Array {
    if (this.#joined.length > 0)
      this.#held = concatArrays(Int32Array, [this.#held, new Int32Array(this.#joined.splice(0))]);
    return this.#held;
  }

  /** Moves on to the panes [low, high). */
  moveTo(low: number, high: number): void {
    this.#leave(low);
    this.#enter(high);
    const sizes = this.#sizes;
    if (this.held.some((cell) => sizes[cell] === 1))
      this.#held = this.held.filter((cell) => sizes[cell] > 1 || (sizes[cell] = 0));
    this.#findCells();
  }

  summarize(cell: number, into: Float64Array): void {
    const width = this.#model.summaryWidth;
    this.#model.join(into, this.#front, this.#firsts[cell] * width, this.back, cell * width);
  }

  #findCells(): void {
    const model = this.#model;
    const width = model.summaryWidth;
    const hasRows = (cell: number): boolean | undefined =>
      model.hasRows?.(this.back, cell * width) || model.hasRows?.(this.#front, this.#firsts[cell] * width);
    this.cells = !model.hasRows || this.held.every(hasRows) ? this.held : this.held.filter(hasRows);
  }

  #leave(low: number): void {
    const log = this.#log;
    let isBackStale = false;
    for (; log.head < log.tail && log.panes[log.head] < low; log.head++) {
      if (this.#length === 0) continue;
      const cell = log.cells[log.head];
      this.#length--;
      this.#sizes[cell]--;
      if (this.#frontLeft === 0) isBackStale = true;
      else this.#firsts[cell] = this.#nexts[this.#frontLeft--];
    }
    if (isBackStale) this.#turn();
  }

  #turn(): void {
    const model = this.#model;
    const { entryWidth, summaryWidth: width } = model;
    const { cells, panes, sums, head } = this.#log;
    const count = (this.#frontLeft = this.#length);
    const front = (this.#front = withRoom(this.#front, (count + 1) * width));
    const nexts = (this.#nexts = withRoom(this.#nexts, count + 1));
    const firsts = this.#firsts;
    for (const cell of this.held) for (let i = cell * width; i < (cell + 1) * width; i++) this.back[i] = 0;
    for (let place = 1; place <= count; place++) {
      const entry = head + count - place;
      const next = (nexts[place] = firsts[cells[entry]]);
      for (let i = 0; i < width; i++) front[place * width + i] = front[next * width + i];
      model.fold(front, place * width, sums, entry * entryWidth, panes[entry]);
      firsts[cells[entry]] = place;
    }
  }

  #enter(high: number): void {
    const model = this.#model;
    const { entryWidth, summaryWidth } = model;
    const { cells, panes, sums, head, tail } = this.#log;
    const { back } = this;
    const sizes = this.#sizes;
    const joined = this.#joined;
    let entry = head + this.#length;
    for (; entry < tail && panes[entry] < high; entry++) {
      const cell = cells[entry];
      if (sizes[cell]++ === 0) {
        sizes[cell] = 2;
        joined.push(cell);
      }
      model.fold(back, cell * summaryWidth, sums, entry * entryWidth, panes[entry]);
    }
    if (this.slides) this.#length = entry - head;
    else this.#log.head = entry;
  }
}
