import { Scratch } from '../../protocol/columns/scratch.ts';
import { COLUMNS, mapRows, type Kept, type Rows } from './kept.ts';

/** The most rows that are sorted out at once, unless one cell has more, or that would take more than 16 goes. */
const MOST_GATHERED = 2 ** 20;

const room = Object.fromEntries(COLUMNS.map((name) => [name, new Scratch(Float64Array)]));
const [headScratch, nextScratch, slotScratch, fromScratch, toScratch] = [0, 1, 2, 3, 4].map(
  () => new Scratch(Int32Array),
);

/**
 * Sorts the rows of some cells, at the times [low, high), out of blocks. The function that it gives has the rows of a
 * slot, which is a cell's place among those cells.
 */
export function gatherer(blocks: readonly Kept[], cells: Int32Array, cellCount: number, low: number, high: number) {
  /** -1 for a cell that is not wanted. */
  const slots = new Int32Array(cellCount).fill(-1);
  cells.forEach((cell, slot) => (slots[cell] = slot));
  /** How many rows the slots before each have. */
  const starts = new Float64Array(cells.length + 1);
  for (const kept of blocks) {
    const counts = headScratch.zeros(kept.groupCount);
    countByGroup(kept.groups, kept.rows.times, low, high, counts);
    countBySlot(kept, counts, slots, starts.subarray(1));
  }
  for (let slot = 0; slot < cells.length; slot++) starts[slot + 1] += starts[slot];
  const most = Math.max(MOST_GATHERED, starts[cells.length] / 16);

  function gather(first: number): { rows: Rows; first: number; end: number } {
    let end = first + 1;
    while (starts[end + 1] - starts[first] <= most) end++;
    const length = starts[end] - starts[first];
    const places = Int32Array.from(starts.subarray(first, end), (start) => start - starts[first]);
    const rows = mapRows(blocks[0].rows, (_, name) => room[name].take(length));
    const [from, to] = [fromScratch.take(length + 1), toScratch.take(length + 1)];
    for (const kept of blocks) {
      const chains = chainsOf(kept, slots, first, end);
      const count = chains ? match(kept.groups, kept.rows.times, low, high, chains, from, to) : 0;
      for (let i = 0; i < count; i++) to[i] = places[to[i]]++;
      mapRows(rows, (column, name) => scatter(kept.rows[name] as Float64Array, from, column, to, count));
    }
    return { rows, first, end };
  }

  let gathered: ReturnType<typeof gather> | undefined;
  return (slot: number): Rows => {
    if (!gathered || slot >= gathered.end) gathered = gather(slot);
    const base = starts[gathered.first];
    return mapRows(gathered.rows, (column) => column.subarray(starts[slot] - base, starts[slot + 1] - base));
  };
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
function chainsOf(kept: Kept, slotOfCell: Int32Array, first: number, end: number): Chains | undefined {
  const { groupCount, linkGroups, linkCells } = kept;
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

function scatter(source: Float64Array, from: Int32Array, into: Float64Array, to: Int32Array, count: number) {
  for (let i = 0; i < count; i++) into[to[i]] = source[from[i]];
  return into;
}
