import { withoutArena } from './arena.ts';
import { concatArrays, sequence, takeCodes } from './arrays.ts';
import type { Table, Value } from './columns.ts';

export type Row = Record<string, Value>;

/** One batch of input as it travels to a worker: whole rows, not yet parsed. */
export type Input = Table & { readonly format: string };

/** An input that its format has opened. */
export interface RowSet {
  readonly length: number;
  /** Whether it stays valid after the arena that it was opened in. */
  readonly isLasting?: boolean;
  /** Every column of one row. `typing` is the formats' own. */
  row(index: number, typing?: object): Row;
  /** A batch of these rows alone, which shares no memory with this one. */
  subset(indices: Int32Array): Input;
}

let open: (input: Input) => RowSet;

/** Columns know no format, so the formats say how an input is opened. */
export function openRecordsWith(opener: typeof open): void {
  open = opener;
}

/** One batch of input. It is opened only when a row is asked for. */
type Source = { readonly input: Input; rows: RowSet | undefined };

const rowsOf = (source: Source): RowSet => (source.rows ??= open(source.input));

export type PackedRecords = {
  readonly inputs: readonly Input[];
  readonly source: Int32Array;
  readonly row: Int32Array;
};

/**
 * A column of whole input rows, left unparsed. Most rows never reach an answer, so only those that do pay for
 * becoming objects. It keeps its batches alive: state that outlasts a batch holds `compact()` records.
 */
export class Records {
  readonly length: number;
  /** Whether it holds no rows but its own, as one that has just been unpacked does. */
  #isCompact = false;
  readonly #sources: readonly Source[];
  /** Each row's source; absent while there is one. */
  readonly #source: Int32Array | undefined;
  /** Each row's place in its source, or that of the first row while they are consecutive. */
  readonly #row: Int32Array | number;

  private constructor(length: number, sources: readonly Source[], row: Int32Array | number, source?: Int32Array) {
    this.length = length;
    this.#sources = sources;
    this.#source = sources.length > 1 ? source : undefined;
    this.#row = row;
  }

  static of(input: Input, rows: RowSet): Records {
    return new Records(rows.length, [{ input, rows }], 0);
  }

  static unpack({ inputs, source, row }: PackedRecords): Records {
    const sources = inputs.map((input) => ({ input, rows: undefined }));
    const records = new Records(row.length, sources, row, source);
    records.#isCompact = true;
    return records;
  }

  static concat(parts: readonly Records[]): Records {
    const places = new Map<Source, number>();
    const placeOf = (source: Source): number => places.get(source) ?? places.set(source, places.size).size - 1;
    const sources = parts.map((part) => {
      if (part.#source) return part.#source.map((own) => placeOf(part.#sources[own]));
      return new Int32Array(part.length).fill(part.length && placeOf(part.#sources[0]));
    });
    const rows = parts.map((part) => part.#rows());
    const row = concatArrays(Int32Array, rows);
    return new Records(row.length, [...places.keys()], row, concatArrays(Int32Array, sources));
  }

  /** Every column of a row. */
  row(index: number, typing?: object): Row {
    return rowsOf(this.#sourceAt(index)).row(this.#rowAt(index), typing);
  }

  slice(start: number, end: number): Records {
    const row = typeof this.#row === 'number' ? this.#row + start : this.#row.subarray(start, end);
    return new Records(end - start, this.#sources, row, this.#source?.subarray(start, end));
  }

  take(rows: Int32Array): Records {
    const row = this.#row === 0 ? rows.slice() : takeCodes(this.#rows(), rows);
    return new Records(rows.length, this.#sources, row, this.#source && takeCodes(this.#source, rows));
  }

  /** A copy that holds these rows and nothing else. */
  compact(): Records {
    return withoutArena(() => Records.unpack(this.pack()));
  }

  outOfArena(): Records {
    if (this.#isCompact) return this;
    if (!this.#sources.every((source) => rowsOf(source).isLasting)) return this.compact();
    const row = typeof this.#row === 'number' ? this.#row : this.#row.slice();
    return new Records(this.length, this.#sources, row, this.#source?.slice());
  }

  pack(): PackedRecords {
    if (!this.#source && this.length > 0) {
      const input = rowsOf(this.#sources[0]).subset(this.#rows());
      return { inputs: [input], source: new Int32Array(0), row: sequence(this.length) };
    }
    const wanted = new Map<Source, { place: number; rows: number[] }>();
    const source = new Int32Array(this.length);
    const row = new Int32Array(this.length);
    for (let i = 0; i < this.length; i++) {
      let entry = wanted.get(this.#sourceAt(i));
      if (!entry) wanted.set(this.#sourceAt(i), (entry = { place: wanted.size, rows: [] }));
      source[i] = entry.place;
      row[i] = entry.rows.push(this.#rowAt(i)) - 1;
    }
    const inputs = [...wanted].map(([own, { rows }]) => rowsOf(own).subset(Int32Array.from(rows)));
    return { inputs, source: inputs.length > 1 ? source : source.subarray(0, 0), row };
  }

  #rows(): Int32Array {
    const first = this.#row;
    return typeof first === 'number' ? sequence(this.length, first) : first;
  }

  #sourceAt(index: number): Source {
    return this.#sources[this.#source ? this.#source[index] : 0];
  }

  #rowAt(index: number): number {
    return typeof this.#row === 'number' ? this.#row + index : this.#row[index];
  }
}
