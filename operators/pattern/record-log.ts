import { Records } from '../../protocol/records.ts';

interface Piece {
  readonly first: number;
  readonly records: Records;
}

/** The unparsed input rows behind a `RowLog`, in the pieces that they came in. */
export class RecordLog {
  #pieces: Piece[] = [];
  /** The pieces before this one are compact, and no longer keep their batches alive. */
  #fresh = 0;

  append(first: number, records: Records): void {
    this.#pieces.push({ first, records });
  }

  trim(oldest: number): void {
    if (this.#pieces.length === 0) return;
    for (; this.#fresh < this.#pieces.length; this.#fresh++) {
      const { first, records } = this.#pieces[this.#fresh];
      const dead = Math.min(Math.max(0, oldest - first), records.length);
      this.#pieces[this.#fresh] = { first: first + dead, records: records.slice(dead, records.length).compact() };
    }
    const dead = this.#pieceOf(oldest);
    if (2 * dead >= this.#pieces.length) this.#fresh = (this.#pieces = this.#pieces.slice(dead)).length;
  }

  /** The rows rise. Undefined if there are none, or no records are kept. */
  copy(rows: Float64Array): Records | undefined {
    if (this.#pieces.length === 0 || rows.length === 0) return undefined;
    const taken = [];
    for (let from = 0, to = 0; from < rows.length; from = to) {
      const { first, records } = this.#pieces[this.#pieceOf(rows[from])];
      while (to < rows.length && rows[to] < first + records.length) to++;
      const indices = new Int32Array(to - from);
      for (let at = from; at < to; at++) indices[at - from] = rows[at] - first;
      taken.push(records.take(indices));
    }
    return (taken.length === 1 ? taken[0] : Records.concat(taken)).compact();
  }

  /** The first piece that ends after the row. */
  #pieceOf(row: number): number {
    let [low, high] = [0, this.#pieces.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      const { first, records } = this.#pieces[middle];
      if (first + records.length <= row) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
