import { Scratch } from '../scratch.ts';
import { COLUMNS, mapRows, type Kept, type Rows } from './kept.ts';

/** The most rows that are sorted out at once, unless one cell has more. */
const MOST_GATHERED = 2 ** 20;

const room = Object.fromEntries(COLUMNS.map((name) => [name, new Scratch(Float64Array)]));
const [headScratch, nextScratch, slotScratch, fromScratch, toScratch] = [0, 1, 2, 3, 4].map(
  () => new Scratch(Int32Array),
);

/** Sorts the rows of some cells out of the blocks. A cell's slot is its place among those. */
export class Gatherer {
  readonly #blocks: readonly Kept[];
  readonly #times: readonly [low: number, high: number];
  readonly #slots: Int32Array;
  /** How many rows the slots before each have. */
  readonly #starts: Float64Array;
  #gathered: { readonly rows: Rows; readonly first: number; readonly end: number } | undefined;

  constructor(blocks: readonly Kept[], cells: Int32Array, cellCount: number, times: readonly [number, number]) {
    [this.#blocks, this.#times] = [blocks, times];
    this.#slots = new Int32Array(cellCount).fill(-1);
    cells.forEach((cell, slot) => (this.#slots[cell] = slot));
    const starts = (this.#starts = new Float64Array(cells.length + 1));
    for (const kept of blocks) {
      const { slots } = this.#match(kept, 0, cells.length);
      for (let i = 0; i < slots.length; i++) starts[slots[i] + 1]++;
    }
    for (let slot = 0; slot < cells.length; slot++) starts[slot + 1] += starts[slot];
  }

  rowsOf(slot: number): Rows {
    if (!this.#gathered || slot >= this.#gathered.end) this.#gathered = this.#gather(slot);
    const { rows, first } = this.#gathered;
    const starts = this.#starts;
    return mapRows(rows, (column) => column.subarray(starts[slot] - starts[first], starts[slot + 1] - starts[first]));
  }

  #gather(first: number): { rows: Rows; first: number; end: number } {
    const starts = this.#starts;
    const most = Math.max(MOST_GATHERED, starts[starts.length - 1] / 16);
    let end = first + 1;
    while (starts[end + 1] - starts[first] <= most) end++;
    const nextPlaces = Int32Array.from(starts.subarray(first, end), (start) => start - starts[first]);
    const rows = mapRows(this.#blocks[0].rows, (_, name) => room[name].take(starts[end] - starts[first]));
    for (const kept of this.#blocks) {
      const { from, slots: to } = this.#match(kept, first, end);
      for (let i = 0; i < to.length; i++) to[i] = nextPlaces[to[i] - first]++;
      mapRows(rows, (column, name) => scatter(kept.rows[name] as Float64Array, from, column, to));
    }
    return { rows, first, end };
  }

  /** Each row of the block that is in one of the slots [first, end), once for each. */
  #match(
    { rows: { times }, groups, groupCount, linkGroups, linkCells }: Kept,
    first: number,
    end: number,
  ): { from: Int32Array; slots: Int32Array } {
    // Each group has a chain of its wanted links, and 0 ends it.
    const heads = headScratch.zeros(groupCount);
    const [nexts, linkSlots] = [nextScratch.take(linkCells.length + 1), slotScratch.take(linkCells.length + 1)];
    const slotOfCell = this.#slots;
    let links = 0;
    for (let link = 0; link < linkCells.length; link++) {
      const slot = slotOfCell[linkCells[link]];
      if (slot < first || slot >= end) continue;
      linkSlots[++links] = slot;
      nexts[links] = heads[linkGroups[link]];
      heads[linkGroups[link]] = links;
    }
    let longest = 0;
    for (let group = 0; group < groupCount && links > 0; group++) {
      let length = 0;
      for (let link = heads[group]; link > 0; link = nexts[link]) length++;
      if (length > longest) longest = length;
    }
    const [from, slots] = [fromScratch.take(longest * groups.length), toScratch.take(longest * groups.length)];
    const [low, high] = this.#times;
    let count = 0;
    for (let row = 0; row < groups.length && links > 0; row++) {
      let link = heads[groups[row]];
      if (link === 0 || times[row] < low || times[row] >= high) continue;
      for (; link > 0; link = nexts[link]) {
        from[count] = row;
        slots[count++] = linkSlots[link];
      }
    }
    return { from: from.subarray(0, count), slots: slots.subarray(0, count) };
  }
}

function scatter(source: Float64Array, from: Int32Array, target: Float64Array, to: Int32Array): Float64Array {
  for (let i = 0; i < from.length; i++) target[to[i]] = source[from[i]];
  return target;
}
