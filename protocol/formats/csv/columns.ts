/** The columns that are filled in while delimited text is scanned. A row that is read again overwrites its first try. */
import { withRoom, type Codes } from '../../columns/arrays.ts';
import { SpanTable } from '../values/span-table.ts';
import { roomForNumbers } from '../values/spare-numbers.ts';

export type FieldColumn = NumberColumn | TextColumn;

/** Numbers or dates. A field that is not worked out on the way is left NaN, and where it lies is noted for later. */
export class NumberColumn {
  values: Float64Array = new Float64Array(0);
  /** The start and the end of each row's field, where it is NaN. Empty if none is. */
  places: Int32Array = new Int32Array(0);

  put(row: number, start: number, end: number): void {
    if (this.places.length <= 2 * row) this.places = withRoom(this.places, 2 * this.values.length);
    this.values[row] = NaN;
    this.places[2 * row] = start;
    this.places[2 * row + 1] = end;
  }

  makeRoom(rows: number): void {
    this.values = this.values.length === 0 ? roomForNumbers(rows) : withRoom(this.values, rows);
  }
}

/** Working arrays that finished columns have left for the next. */
const idle: Int32Array[] = [];

/** Each distinct spelling gets a code. */
export class TextColumn {
  values: Int32Array = idle.pop() ?? new Int32Array(0);
  readonly spellings: SpanTable;

  constructor(bytes: Uint8Array) {
    this.spellings = new SpanTable(bytes);
  }

  put(row: number, start: number, end: number): void {
    this.values[row] = this.spellings.codeOf(start, end);
  }

  makeRoom(rows: number): void {
    this.values = withRoom(this.values, rows);
  }

  /** Gives the codes, as bytes if they fit. It is the column's last use. */
  finish(rows: number): Codes {
    idle.push(this.values);
    const codes = this.values.subarray(0, rows);
    return this.spellings.size <= 256 ? new Uint8Array(codes) : codes.slice();
  }
}
