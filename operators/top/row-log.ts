import { concat, take, withRoom, type Column } from '../../protocol/columns.ts';
import type { Rows } from './ranking.ts';

/** An owner's rows, of all its partitions, in the order of their arrival. It only grows, until it is made anew. */
export class RowLog implements Rows {
  length = 0;
  scores: Float64Array = new Float64Array(0);
  probabilities: Float64Array = new Float64Array(0);
  objects: Float64Array | undefined;
  ends: Float64Array | undefined;
  partitions: Int32Array = new Int32Array(0);
  /** What answers show of the rows, in the pieces in which it came. */
  readonly #pieces: { readonly start: number; readonly shown: readonly Column[] }[] = [];

  constructor(hasAlternatives: boolean, hasWindow: boolean) {
    this.objects = hasAlternatives ? new Float64Array(0) : undefined;
    this.ends = hasWindow ? new Float64Array(0) : undefined;
  }

  /** The new rows' `objects`, `ends` and `partitions` are left to the caller. */
  append(scores: Float64Array, probabilities: Float64Array, shown: readonly Column[]): void {
    const start = this.length;
    if (scores.length === 0) return;
    const length = (this.length += scores.length);
    (this.scores = withRoom(this.scores, length)).set(scores, start);
    (this.probabilities = withRoom(this.probabilities, length)).set(probabilities, start);
    this.objects &&= withRoom(this.objects, length);
    this.ends &&= withRoom(this.ends, length);
    this.partitions = withRoom(this.partitions, length);
    this.#pieces.push({ start, shown });
  }

  /** `rows` are in rising order. With none, there are no columns either. */
  shownOf(rows: Int32Array): Column[] {
    const pieces = this.#pieces;
    const taken: Column[][] = [];
    for (let from = 0, to = 0, piece = 0; from < rows.length; from = to) {
      while (piece + 1 < pieces.length && pieces[piece + 1].start <= rows[from]) piece++;
      const { start, shown } = pieces[piece];
      const end = pieces[piece + 1]?.start ?? this.length;
      while (to < rows.length && rows[to] < end) to++;
      const own = rows.subarray(from, to).map((row) => row - start);
      taken.push(shown.map((column) => take(column, own)));
    }
    return (taken[0] ?? []).map((_, at) => concat(taken.map((columns) => columns[at])));
  }
}
