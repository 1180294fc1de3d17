import { takeCodes, takeNumbers, withRoom } from '../../protocol/columns/arrays.ts';
import { sortedOrder } from '../../protocol/columns/sorting.ts';
import { countUpTo } from '../shared/windows/span.ts';
import type { Model } from './model.ts';
import { takeSums, type TrendPart } from './part.ts';

export type Entries = Pick<TrendPart, 'cells' | 'panes' | 'sums'>;

/** Views of the entries from `start` up to `end`, whose sums have that `width`. */
export function sliceEntries({ cells, panes, sums }: Entries, width: number, start: number, end: number): Entries {
  return {
    cells: cells.subarray(start, end),
    panes: panes.subarray(start, end),
    sums: sums.subarray(start * width, end * width),
  };
}

/** Pages that are never written cost nothing, and copying does, so the log grows in long strides. */
const GROWTH = 4;
const SMALL = 4096;

/** An owner's entries, as a queue. While it is in the order of the panes, a cell has at most one entry for each. */
export class PaneLog {
  cells: Int32Array = new Int32Array(0);
  panes: Float64Array = new Float64Array(0);
  sums: Float64Array = new Float64Array(0);
  /** The entries are those from `head` up to `tail`. */
  head = 0;
  tail = 0;
  readonly #model: Model;
  /** For each cell, the place of its latest entry, plus 1. */
  #latest: Int32Array = new Int32Array(0);
  #isSorted = true;
  #sortAt = SMALL;

  constructor(model: Model) {
    this.#model = model;
  }

  /** Views, which last until the log next changes. */
  get entries(): Entries {
    return sliceEntries(this, this.#model.entryWidth, this.head, this.tail);
  }

  /** Where a cell's latest entry lies in `sums`. */
  latestOf(cell: number): number {
    return (this.#latest[cell] - 1) * this.#model.entryWidth;
  }

  /** `entries` are in the order of their panes, at most one to a cell and pane. `ids` has the log's number for each cell. */
  append(entries: Entries, ids: Int32Array, cellCount: number): void {
    const { length } = entries.cells;
    this.#makeRoom(length, cellCount);
    const lastPane = this.tail > this.head ? this.panes[this.tail - 1] : -Infinity;
    if (entries.panes[0] < lastPane) this.#isSorted = false;
    const overlap = countUpTo(entries.panes, lastPane, true);
    this.#merge(entries, overlap, ids);

    const { cells, tail } = this;
    const latest = this.#latest;
    this.panes.set(entries.panes.subarray(overlap), tail);
    this.sums.set(entries.sums.subarray(overlap * this.#model.entryWidth), tail * this.#model.entryWidth);
    for (let entry = overlap, at = tail; entry < length; entry++) {
      const cell = (cells[at] = ids[entries.cells[entry]]);
      latest[cell] = ++at;
    }
    this.tail += length - overlap;
  }

  /** Makes one of the entries that a cell has for one pane, however they were appended. */
  mergeRepeats(): void {
    this.#isSorted = false;
    this.sortFrom(-Infinity, true);
  }

  /** Drops the panes before `oldest`. Unless it `must`, it leaves an unsorted log until that has doubled. */
  sortFrom(oldest: number, must: boolean): void {
    if (!this.#isSorted && (must || this.tail - this.head > this.#sortAt)) {
      const { cells, panes, sums } = this.entries;
      const order = sortedOrder(panes);
      const sorted = {
        cells: takeCodes(cells, order),
        panes: takeNumbers(panes, order),
        sums: takeSums(sums, this.#model.entryWidth, order),
      };
      [this.head, this.tail, this.#isSorted] = [0, 0, true];
      this.#latest.fill(0);
      this.#merge(sorted, order.length);
      this.#sortAt = 2 * this.tail + SMALL;
    }
    while (this.#isSorted && this.head < this.tail && this.panes[this.head] < oldest) this.head++;
  }

  /** Adds the first entries one by one, each to its cell's latest if that is of the same pane. */
  #merge(entries: Entries, count: number, ids?: Int32Array): void {
    const model = this.#model;
    const width = model.entryWidth;
    const { cells, panes, sums, head } = this;
    const latest = this.#latest;
    let { tail } = this;
    for (let entry = 0; entry < count; entry++) {
      const cell = ids ? ids[entries.cells[entry]] : entries.cells[entry];
      const pane = entries.panes[entry];
      const last = latest[cell] - 1;
      if (last >= head && panes[last] === pane) model.combine(sums, last * width, entries.sums, entry * width);
      else {
        cells[tail] = cell;
        panes[tail] = pane;
        for (let i = 0; i < width; i++) sums[tail * width + i] = entries.sums[entry * width + i];
        latest[cell] = ++tail;
      }
    }
    this.tail = tail;
  }

  #makeRoom(more: number, cellCount: number): void {
    this.#latest = withRoom(this.#latest, cellCount);
    const { head, tail } = this;
    const width = this.#model.entryWidth;
    // Moving down once half is dead keeps the pages in use to twice the entries.
    if (head > tail - head && head > this.#latest.length) {
      this.cells.copyWithin(0, head, tail);
      this.panes.copyWithin(0, head, tail);
      this.sums.copyWithin(0, head * width, tail * width);
      for (let cell = 0; cell < this.#latest.length; cell++)
        this.#latest[cell] = Math.max(0, this.#latest[cell] - head);
      [this.head, this.tail] = [0, tail - head];
    }
    if (this.tail + more <= this.cells.length) return;
    const room = GROWTH * (this.tail + more);
    this.cells = withRoom(this.cells.subarray(0, this.tail), room);
    this.panes = withRoom(this.panes.subarray(0, this.tail), room);
    this.sums = withRoom(this.sums.subarray(0, this.tail * width), room * width);
  }
}
