import { Scratch } from '../../protocol/columns/scratch.ts';
import { COLUMNS, mapRows, type Kept, type Rows } from './kept.ts';

/** The most rows that are sorted out at once, unless one cell has more, or that would take more than 16 goes. */
const MOST_GATHERED = 2 ** 20;

const room = Object.fromEntries(COLUMNS.map((name) => [name, new Scratch(Float64Array)]));
const [headScratch, nextScratch, slotScratch, fromScratch, toScratch] = [0, 1, 2, 3, 4].map(
  () => new Scratch(Int32Array),
);

/** Sorts the rows of some cells, at the times [low, high), out of blocks. A cell's slot is its place among those cells. */
export class Gatherer {
  readonly #blocks: readonly Kept[];
  readonly #low: number;
  readonly #high: number;
  /** -1 for a cell that is not wanted. */
  readonly #slots: Int32Array;
  /** How many rows the slots before each have. */
  readonly #starts: Float64Array;
  #gathered: { readonly rows: Rows; readonly first: number; readonly end: number } | undefined;

  constructor(blocks: readonly Kept[], cells: Int32Array, cellCount: number, low: number, high: number) {
    [this.#blocks, this.#low, this.#high] = [blocks, low, high];
    this.#slots = new Int32Array(cellCount).fill(-1);
    cells.forEach((cell, slot) => (this.#slots[cell] = slot));
    const starts = (this.#starts = new Float64Array(cells.length + 1));
    for (const kept of blocks) {
      const counts = headScratch.zeros(kept.groupCount);
      countByGroup(kept.groups, kept.rows.times, low, high, counts);
      countBySlot(kept, counts, this.#slots, starts.subarray(1));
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
    const length = starts[end] - starts[first];
    const places = Int32Array.from(starts.subarray(first, end), (start) => start - starts[first]);
    const rows = mapRows(this.#blocks[0].rows, (_, name) => room[name].take(length));
    const [from, to] = [fromScratch.take(length + 1), toScratch.take(length + 1)];
    for (const kept of this.#blocks) {
      const chains = chainsOf(kept, this.#slots, first, end);
      const count = chains ? match(kept.groups, kept.rows.times, this.#low, this.#high, chains, from, to) : 0;
      for (let i = 0; i < count; i++) to[i] = places[to[i]]++;
      mapRows(rows, (column, name) => scatter(kept.rows[name] as Float64Array, from, column, to, count));
    }
    return { rows, first, end };
  }
}

function countByGroup(groups: Int32Array, times: Float64Array, low: number, high: number, counts: Int32Array): void {
  for (let row = 0; row < groups.length; row++) if (times[row] >= low && times[row] < high) counts[groups[row]]++;
}

function countBySlot({ linkGroups, linkCells }: Kept, counts: Int32Array, slots: Int32Array, into: Float64Array): void {
  for (let link = 0; link < linkCells.length; link++) {
    const slot = slots[linkCells[link]];
    if (slot >= 0) into[slot] += counts[linkGroups[link]];
  }
}

/** Each group has a chain of its wanted links, which 0 ends. */
interface Chains {
  readonly heads: Int32Array;
  readonly nexts: Int32Array;
  readonly slots: Int32Array;
}

/** For the slots [first, end), which are counted from `first`. Undefined if the block has none of them. */
function chainsOf(
  { groupCount, linkGroups, linkCells }: Kept,
  slotOfCell: Int32Array,
  first: number,
  end: number,
): Chains | undefined {
  const heads = headScratch.zeros(groupCount);
  const nexts = nextScratch.take(linkCells.length + 1);
  const slots = slotScratch.take(linkCells.length + 1);
  let links = (nexts[0] = 0);
  for (let link = 0; link < linkCells.length; link++) {
    const slot = slotOfCell[linkCells[link]];
    if (slot < first || slot >= end) continue;
    slots[++links] = slot - first;
    nexts[links] = heads[linkGroups[link]];
    heads[linkGroups[link]] = links;
  }
  return links > 0 ? { heads, nexts, slots } : undefined;
}

/** Lists each row once for each of its slots. A row is written down in any case, as a branch would be mispredicted. */
function match(
  groups: Int32Array,
  times: Float64Array,
  low: number,
  high: number,
  { heads, nexts, slots }: Chains,
  from: Int32Array,
  to: Int32Array,
): number {
  let count = 0;
  for (let row = 0; row < groups.length; row++) {
    if (times[row] < low || times[row] >= high) continue;
    let link = heads[groups[row]];
    do {
      from[count] = row;
      to[count] = slots[link];
      count += -link >>> 31;
    } while ((link = nexts[link]) > 0);
  }
  return count;
}

function scatter(
  source: Float64Array,
  from: Int32Array,
  target: Float64Array,
  to: Int32Array,
  count: number,
): Float64Array {
  for (let i = 0; i < count; i++) target[to[i]] = source[from[i]];
  return target;
}
