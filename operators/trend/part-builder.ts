import { take, withRoom, type Coded } from '../../protocol/columns.ts';
import { ownersOf } from '../keys/key-groups.ts';
import type { Model, Readings, Stretch } from './model.ts';
import type { Kept, TrendPart } from './part.ts';

const READING_COLUMNS = ['times', 'probabilities', 'means', 'variances', 'spreads'] as const;

/** One owner's part, while it grows. */
class Share {
  /** The builder's number for each of its cells. */
  readonly members: number[] = [];
  length = 0;
  cells: Int32Array;
  panes: Float64Array;
  sums: Float64Array;
  readonly keptCells: number[] = [];
  readonly kept: Partial<Record<keyof Readings, number[]>> = {};

  constructor(room: number, width: number) {
    this.cells = new Int32Array(room);
    this.panes = new Float64Array(room);
    this.sums = new Float64Array(room * width);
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

  constructor(model: Model, keys: readonly Coded[], owners: number, likelyEntries: number) {
    this.#model = model;
    this.#keys = keys;
    this.#places = new Int32Array(keys[0].codes.length);
    this.#owners = ownersOf(keys, this.#places.length, owners).codes as Int32Array;
    const room = Math.min(likelyEntries, Math.ceil((1.1 * likelyEntries) / owners));
    this.#shares = Array.from({ length: owners }, () => new Share(room, model.entryWidth));
  }

  ownerOf(cell: number): number {
    return this.#owners[cell];
  }

  /** The cell's place in its owner's part, which has it from now on. */
  placeOf(cell: number): number {
    return (this.#places[cell] ||= this.#shares[this.#owners[cell]].members.push(cell)) - 1;
  }

  /** Entries come in the order of their panes. */
  add(cell: number, pane: number, sums: Float64Array, at: number): void {
    const width = this.#model.entryWidth;
    const share = this.#shares[this.#owners[cell]];
    const entry = share.length;
    if (entry === share.cells.length) share.grow(width);
    share.cells[entry] = this.placeOf(cell);
    share.panes[entry] = pane;
    this.#model.combine(share.sums, entry * width, sums, at);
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

  /** Keeps the doubtful readings of the cells that need them, going by their `sums`; without those, all the readings. */
  keep({ readings, cells, start, end }: Stretch, sums?: Float64Array): void {
    const model = this.#model;
    for (let row = start; row < end; row++) {
      const cell = cells[row];
      if (sums && !(readings.probabilities[row] < 1 && model.needsReadings?.(sums, cell * model.entryWidth))) continue;
      const { kept, keptCells } = this.#shares[this.#owners[cell]];
      keptCells.push(this.placeOf(cell));
      for (const name of READING_COLUMNS) {
        const column = readings[name];
        if (column) (kept[name] ??= []).push(column[row]);
      }
    }
  }

  build(): (TrendPart | undefined)[] {
    return this.#shares.map(({ members, length, cells, panes, sums, kept, keptCells }) => {
      if (members.length === 0) return undefined;
      const own = Int32Array.from(members);
      const columns = Object.fromEntries(
        Object.entries(kept).map(([name, numbers]) => [name, Float64Array.from(numbers)]),
      );
      return {
        keys: this.#keys.map((key) => take(key, own)),
        cells: cells.subarray(0, length),
        panes: panes.subarray(0, length),
        sums: sums.subarray(0, length * this.#model.entryWidth),
        kept: keptCells.length > 0 ? ({ ...columns, cells: Int32Array.from(keptCells) } as Kept) : undefined,
      };
    });
  }
}
