import { withRoom } from '../../protocol/columns/arrays.ts';
import { concat, rowCount, slice, take, type Column } from '../../protocol/columns/columns.ts';
import { Records } from '../../protocol/columns/records.ts';
import { countUpTo } from './windows/span.ts';

/** The same column, without its hold on whole batches. */
export function compacted<C extends Column>(column: C): C {
  return column instanceof Records ? (column.compact() as C) : column;
}

/**
 * A column that an owner keeps only for the sake of answers. Few of its rows reach one, so it stays in the pieces
 * that it came in. Rows are numbered from 0 in the order of their arrival.
 */
export class ColumnLog<C extends Column = Column> {
  readonly #pieces: C[] = [];
  /** The number of each piece's first row. */
  #starts: Float64Array = new Float64Array(0);
  #end = 0;
  /** The pieces before this one no longer keep their batches alive. */
  #fresh = 0;

  append(piece: C): void {
    const count = this.#pieces.push(piece);
    (this.#starts = withRoom(this.#starts, count))[count - 1] = this.#end;
    this.#end += rowCount(piece);
  }

  /** Lets go of the rows before `oldest`, and of the batches that the others came in. */
  trim(oldest: number): void {
    const [pieces, starts] = [this.#pieces, this.#starts];
    for (let at = this.#fresh; at < pieces.length; at++) {
      const length = rowCount(pieces[at]);
      const dead = Math.min(Math.max(0, oldest - starts[at]), length);
      pieces[at] = compacted(slice(pieces[at], dead, length));
      starts[at] += dead;
    }
    const dead = this.#pieceOf(oldest);
    if (dead > 0 && 2 * dead >= pieces.length) {
      starts.copyWithin(0, dead, pieces.length);
      pieces.splice(0, dead);
    }
    this.#fresh = pieces.length;
  }

  /** The rows numbered `base + rows[i]`, of which there must be some. In rising order, they cost only their own pieces. */
  take(rows: Int32Array, base = 0): C {
    const [pieces, starts] = [this.#pieces, this.#starts];
    if (!isRising(rows)) {
      const live = this.#pieceOf(base + rows.reduce((least, row) => Math.min(least, row)));
      return take(concat(pieces.slice(live)), shifted(rows, base - starts[live]));
    }
    const taken: C[] = [];
    for (let from = 0, to = 0; from < rows.length; from = to) {
      const at = this.#pieceOf(base + rows[from]);
      to = countUpTo(rows, starts[at] + rowCount(pieces[at]) - base, false);
      taken.push(take(pieces[at], shifted(rows.subarray(from, to), base - starts[at])));
    }
    return concat(taken);
  }

  #pieceOf(row: number): number {
    return countUpTo(this.#starts.subarray(0, this.#pieces.length), row, true) - 1;
  }
}

function isRising(rows: Int32Array): boolean {
  for (let at = 1; at < rows.length; at++) if (rows[at] < rows[at - 1]) return false;
  return true;
}

function shifted(rows: Int32Array, by: number): Int32Array {
  const moved = new Int32Array(rows.length);
  for (let at = 0; at < rows.length; at++) moved[at] = rows[at] + by;
  return moved;
}
