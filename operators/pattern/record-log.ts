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

  /** Undefined if there are no rows, or no records are kept. */
  copy(rows: Float64Array): Records | undefined {
    if (this.#pieces.length === 0 || rows.length === 0) return undefined;
    const wanted = new Map<Piece, { indices: number[]; places: number[] }>();
    for (let place = 0; place < rows.length;) {
      const piece = this.#pieces[this.#pieceOf(rows[place])];
      const own = wanted.get(piece) ?? { indices: [], places: [] };
      wanted.set(piece, own);
      for (let index; (index = rows[place] - piece.first) >= 0 && index < piece.records.length; place++) {
        own.indices.push(index);
        own.places.push(place);
      }
    }
    const order = new Int32Array(rows.length);
    let count = 0;
    for (const { places } of wanted.values()) for (const place of places) order[place] = count++;
    const taken = [...wanted].map(([{ records }, { indices }]) => records.take(new Int32Array(indices)));
    return Records.concat(taken).take(order).compact();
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
