import { allocateZeros, allocate } from '../../protocol/columns/arena.ts';
import { sequence, takeCodes, withRoom } from '../../protocol/columns/arrays.ts';
import { take, type Coded } from '../../protocol/columns/columns.ts';
import { group } from '../shared/keys/grouping.ts';
import { ownersOf } from '../shared/keys/key-groups.ts';
import { copyKept, divideKept, type Kept, type Rows } from './kept.ts';
import type { Model, Readings, Stretch } from './model.ts';
import { takeSums, type TrendPart } from './part.ts';

const READING_COLUMNS = ['times', 'probabilities', 'means', 'variances', 'spreads'] as const;

/** One owner's part, while it grows. */
class Share {
  /** The builder's number for each of its cells. */
  readonly members: Int32Array;
  size = 0;
  readonly summarized: number[] = [];
  length = 0;
  cells: Int32Array;
  panes: Float64Array;
  sums: Float64Array;

  constructor(cellCount: number, room: number, width: number) {
    this.members = allocate(Int32Array, cellCount);
    this.cells = allocate(Int32Array, room);
    this.panes = allocate(Float64Array, room);
    this.sums = allocate(Float64Array, room * width);
  }

  grow(width: number): void {
    this.cells = withRoom(this.cells, this.length + 1);
    this.panes = withRoom(this.panes, this.cells.length);
    this.sums = withRoom(this.sums, this.cells.length * width);
  }
}

/** Deals entries and kept readings out to the owners of their cells. A part gets only the cells that have some. */
export class PartBuilder {
  readonly #model: Model;
  readonly #keys: readonly Coded[];
  readonly #owners: Int32Array;
  /** Each cell's place in its owner's part, plus 1. */
  readonly #places: Int32Array;
  readonly #shares: Share[];
  #summaries: Float64Array = new Float64Array(0);
  readonly #doubtfulCells: number[] = [];
  readonly #doubtful: Partial<Record<keyof Readings, number[]>> = {};

  constructor(model: Model, keys: readonly Coded[], owners: number, likelyEntries: number, ownerOfCell?: Int32Array) {
    this.#model = model;
    this.#keys = keys;
    this.#places = allocateZeros(Int32Array, keys[0].codes.length);
    this.#owners = ownerOfCell ?? (ownersOf(keys, this.#places.length, owners).codes as Int32Array);
    const room = Math.min(likelyEntries, Math.ceil((1.1 * likelyEntries) / owners));
    const counts = new Int32Array(owners + 1);
    for (let cell = 0; cell < this.#owners.length; cell++) counts[this.#owners[cell]]++;
    this.#shares = Array.from({ length: owners }, (_, owner) => new Share(counts[owner], room, model.entryWidth));
  }

  ownerOf(cell: number): number {
    return this.#owners[cell];
  }

  /** The cell's place in its owner's part, which has it from now on. */
  placeOf(cell: number): number {
    const share = this.#shares[this.#owners[cell]];
    if (this.#places[cell] === 0) share.members[(this.#places[cell] = ++share.size) - 1] = cell;
    return this.#places[cell] - 1;
  }

  /** Entries come in the order of their panes. */
  add(cell: number, pane: number, sums: Float64Array, at: number): void {
    const width = this.#model.entryWidth;
    const share = this.#shares[this.#owners[cell]];
    const entry = share.length;
    if (entry === share.cells.length) share.grow(width);
    share.cells[entry] = this.placeOf(cell);
    share.panes[entry] = pane;
    for (let i = 0; i < width; i++) share.sums[entry * width + i] = sums[at + i];
    share.length++;
  }

  /** Adds the entries that these cells have in `sums`, and leaves zeros there. */
  move(pane: number, cells: Int32Array, sums: Float64Array): void {
    const model = this.#model;
    const width = model.entryWidth;
    for (let i = 0; i < cells.length; i++) {
      const at = cells[i] * width;
      if (model.isEmpty(sums, at)) continue;
      this.add(cells[i], pane, sums, at);
      for (let slot = at; slot < at + width; slot++) sums[slot] = 0;
    }
  }

  /** Has the parts carry the summaries of these cells, or else of all that have one. */
  addSummaries(summaries: Float64Array, cells?: Int32Array): void {
    const width = this.#model.summaryWidth;
    const isFilled = (cell: number): boolean => !this.#model.isEmptySummary?.(summaries, cell * width);
    this.#summaries = summaries;
    for (const cell of cells ?? sequence(this.#places.length).filter(isFilled)) {
      if (this.#shares[this.#owners[cell]]?.summarized.push(cell)) this.placeOf(cell);
    }
  }

  /** Keeps the doubtful readings of the cells that need them, going by their `sums`. */
  keep({ readings, cells, start, end }: Stretch, sums: Float64Array): void {
    const model = this.#model;
    for (let row = start; row < end; row++) {
      if (!(readings.probabilities[row] < 1 && model.needsReadings?.(sums, cells[row] * model.entryWidth))) continue;
      this.#doubtfulCells.push(cells[row]);
      for (const name of READING_COLUMNS) {
        const column = readings[name];
        if (column) (this.#doubtful[name] ??= []).push(column[row]);
      }
    }
  }

  /** Kept readings are copied, and go with those of their cells that are in a part by now. */
  build(rows: Kept | undefined, doubtful = this.#keptSoFar()): (TrendPart | undefined)[] {
    const [rowShares, doubtfulShares] = [rows, doubtful].map((kept) => kept && this.#deal(kept));
    return this.#shares.map(({ members, size, summarized, length, cells, panes, sums }, owner) => {
      if (size === 0) return undefined;
      const own = members.subarray(0, size);
      return {
        keys: this.#keys.map((key) => take(key, own)),
        cells: cells.subarray(0, length),
        panes: panes.subarray(0, length),
        sums: sums.subarray(0, length * this.#model.entryWidth),
        summarized: new Int32Array(summarized).map((cell) => this.placeOf(cell)),
        summaries: takeSums(this.#summaries, this.#model.summaryWidth, new Int32Array(summarized)),
        doubtful: doubtfulShares?.[owner],
        rows: rowShares?.[owner],
      };
    });
  }

  /** Each cell is a group. */
  #keptSoFar(): Kept | undefined {
    if (this.#doubtfulCells.length === 0) return undefined;
    const columns = Object.entries(this.#doubtful).map(([name, numbers]) => [name, Float64Array.from(numbers)]);
    const cells = Int32Array.from(this.#doubtfulCells);
    const { codes, size, firstRows } = group(
      [{ codes: cells, size: this.#places.length }],
      new Int32Array(cells.length),
    );
    return {
      rows: Object.fromEntries(columns) as Rows,
      groups: codes,
      groupCount: size,
      linkGroups: sequence(size),
      linkCells: takeCodes(cells, firstRows),
    };
  }

  #deal(kept: Kept): Kept[] {
    const owners = this.#shares.length;
    const linkCells = takeCodes(this.#places, kept.linkCells);
    const ownerOfLink = takeCodes(this.#owners, kept.linkCells);
    let isWhole = owners === 1;
    for (let link = 0; link < linkCells.length; link++) {
      if (--linkCells[link] >= 0) continue;
      ownerOfLink[link] = owners;
      isWhole = false;
    }
    if (!isWhole) return divideKept({ ...kept, linkCells }, ownerOfLink, owners);
    return [copyKept({ ...kept, linkCells })];
  }
}
