import { takeCodes, withRoom } from '../../protocol/columns/arrays.ts';
import { take, type Column } from '../../protocol/columns/columns.ts';
import { ColumnLog } from '../shared/column-log.ts';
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
  readonly #shown: ColumnLog[] = [];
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
    shown.forEach((column, at) => (this.#shown[at] ??= new ColumnLog()).append(column));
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
    return rows.length > 0 ? this.#shown.map((column) => column.take(rows)) : [];
  }
}
