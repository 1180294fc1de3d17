import { concat, take, takeCodes, withRoom, type Column } from '../../protocol/columns.ts';
import type { Design } from './design.ts';
import type { Rows } from './ranking.ts';

/** Rows in the order of their arrival. See `Rows`. */
export type LoggedRows = {
  readonly scores: Float64Array;
  readonly probabilities: Float64Array;
  readonly objects?: Float64Array | undefined;
  readonly ends?: Float64Array | undefined;
  readonly partitions: Int32Array;
  /** What the rows' traits are read from, and what answers show of them. With no rows there may be no columns. */
  readonly shown: readonly Column[];
};

/** An owner's rows, of all its partitions, in the order of their arrival. It only grows, until it is made anew. */
export class RowLog implements Rows {
  length = 0;
  scores: Float64Array = new Float64Array(0);
  probabilities: Float64Array = new Float64Array(0);
  objects: Float64Array | undefined;
  ends: Float64Array | undefined;
  readonly traits: Float64Array[] = [];
  partitions: Int32Array = new Int32Array(0);
  readonly #pieces: { readonly start: number; readonly shown: readonly Column[] }[] = [];
  readonly #traitsOf: ReturnType<Design['traitReader']>;

  constructor({ hasAlternatives, window, takesAnyOrder, traitReader }: Design) {
    this.#traitsOf = traitReader();
    this.objects = hasAlternatives ? new Float64Array(0) : undefined;
    this.ends = window !== undefined || takesAnyOrder ? new Float64Array(0) : undefined;
  }

  /** If the rows have no `objects` or `ends` yet, there is room for them. */
  append({ scores, probabilities, objects, ends, partitions, shown }: LoggedRows): void {
    const start = this.length;
    if (scores.length === 0) return;
    const length = (this.length += scores.length);
    (this.scores = withRoom(this.scores, length)).set(scores, start);
    (this.probabilities = withRoom(this.probabilities, length)).set(probabilities, start);
    (this.partitions = withRoom(this.partitions, length)).set(partitions, start);
    (this.objects &&= withRoom(this.objects, length))?.set(objects ?? [], start);
    (this.ends &&= withRoom(this.ends, length))?.set(ends ?? [], start);
    this.#traitsOf(shown).forEach((trait, at) =>
      (this.traits[at] = withRoom(this.traits[at] ?? new Float64Array(0), length)).set(trait, start),
    );
    this.#pieces.push({ start, shown });
  }

  take(rows: Int32Array): LoggedRows {
    return {
      scores: take(this.scores, rows),
      probabilities: take(this.probabilities, rows),
      objects: this.objects && take(this.objects, rows),
      ends: this.ends && take(this.ends, rows),
      partitions: takeCodes(this.partitions, rows),
      shown: this.shownOf(rows),
    };
  }

  shownOf(rows: Int32Array): Column[] {
    const pieces = this.#pieces;
    const join = (all: (readonly Column[])[]): Column[] =>
      (all[0] ?? []).map((_, at) => concat(all.map((columns) => columns[at])));
    if (rows.some((row, at) => at > 0 && row < rows[at - 1]))
      return join(pieces.map(({ shown }) => shown)).map((column) => take(column, rows));
    // Rows in rising order cost only the pieces that they are in.
    const taken: Column[][] = [];
    for (let from = 0, to = 0, piece = 0; from < rows.length; from = to) {
      while (piece + 1 < pieces.length && pieces[piece + 1].start <= rows[from]) piece++;
      const { start, shown } = pieces[piece];
      const end = pieces[piece + 1]?.start ?? this.length;
      while (to < rows.length && rows[to] < end) to++;
      const own = rows.slice(from, to);
      for (let at = 0; at < own.length; at++) own[at] -= start;
      taken.push(shown.map((column) => take(column, own)));
    }
    return join(taken);
  }
}
