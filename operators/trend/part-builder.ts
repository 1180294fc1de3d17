import { allocate } from '../../protocol/columns/arena.ts';
import { sequence, takeCodes, withRoom } from '../../protocol/columns/arrays.ts';
import { group } from '../shared/keys/grouping.ts';
import type { Dealing } from './dealing.ts';
import { copyKept, divideKept, type Kept, type Rows } from './kept.ts';
import type { Model, Readings, Stretch } from './model.ts';
import { takeSums, type TrendPart } from './part.ts';

const READING_COLUMNS = ['times', 'probabilities', 'means', 'variances', 'spreads'] as const;

/** One owner's part, while it grows. */
class Share {
  readonly summarized: number[] = [];
  length = 0;
  cells: Int32Array;
  panes: Float64Array;
  sums: Float64Array;

  constructor(room: number, width: number) {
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

/** Deals entries and kept readings out to the owners of their cells. */
export class PartBuilder {
  readonly #model: Model;
  readonly #dealing: Dealing;
  readonly #shares: Share[];
  #summaries: Float64Array = new Float64Array(0);
  readonly #doubtfulCells: number[] = [];
  readonly #doubtful: Partial<Record<keyof Readings, number[]>> = {};

  constructor(model: Model, dealing: Dealing, likelyEntries: number) {
    this.#model = model;
    this.#dealing = dealing;
    const room = Math.min(likelyEntries, Math.ceil((1.1 * likelyEntries) / dealing.count));
    this.#shares = Array.from({ length: dealing.count }, () => new Share(room, model.entryWidth));
  }

  /** Entries come in the order of their panes. */
  add(cell: number, pane: number, sums: Float64Array, at: number): void {
    const width = this.#model.entryWidth;
    const share = this.#shares[this.#dealing.owners[cell]];
    const entry = share.length;
    if (entry === share.cells.length) share.grow(width);
    share.cells[entry] = this.#dealing.placeOf(cell);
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
    for (const cell of cells ?? sequence(this.#dealing.places.length).filter(isFilled)) {
      if (this.#shares[this.#dealing.owners[cell]]?.summarized.push(cell)) this.#dealing.placeOf(cell);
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
    return this.#shares.map(({ summarized, length, cells, panes, sums }, owner) => {
      if (length + summarized.length === 0) return undefined;
      return {
        keys: this.#dealing.keysOf(owner),
        cells: cells.subarray(0, length),
        panes: panes.subarray(0, length),
        sums: sums.subarray(0, length * this.#model.entryWidth),
        summarized: new Int32Array(summarized).map((cell) => this.#dealing.placeOf(cell)),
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
    const byCell = { codes: cells, size: this.#dealing.places.length };
    const { codes, size, firstRows } = group([byCell], new Int32Array(cells.length));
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
    const linkCells = takeCodes(this.#dealing.places, kept.linkCells);
    const ownerOfLink = takeCodes(this.#dealing.owners, kept.linkCells);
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
