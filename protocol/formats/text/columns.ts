/** The columns that are filled in while text is scanned. A row that is read again overwrites its first try. */
import { allocate } from '../../columns/arena.ts';
import { withRoom } from '../../columns/arrays.ts';
import { SpanTable } from '../values/span-table.ts';

export type FieldColumn = NumberColumn | TextColumn;

/** Numbers or dates. A field that is not worked out on the way is left NaN, and where it lies is noted for later. */
export class NumberColumn {
  values: Float64Array;
  /** The start and the end of each row's field, where it is NaN. Empty if none is. */
  places: Int32Array = new Int32Array(0);

  constructor(rows: number) {
    this.values = allocate(Float64Array, rows);
  }

  put(row: number, start: number, end: number): void {
    if (this.places.length <= 2 * row) this.places = withRoom(this.places, 2 * this.values.length);
    this.values[row] = NaN;
    this.places[2 * row] = start;
    this.places[2 * row + 1] = end;
  }

  makeRoom(rows: number): void {
    this.values = withRoom(this.values, rows);
  }
}

/** Each distinct spelling gets a code. */
export class TextColumn {
  values: Int32Array;
  readonly spellings: SpanTable;

  constructor(rows: number, bytes: Uint8Array) {
    this.values = allocate(Int32Array, rows);
    this.spellings = new SpanTable(bytes);
  }

  put(row: number, start: number, end: number): void {
    this.values[row] = this.spellings.codeOf(start, end);
  }

  makeRoom(rows: number): void {
    this.values = withRoom(this.values, rows);
  }
}
