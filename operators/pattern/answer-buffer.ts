/** Answers on their way to the coordinator: the values of their fields, one after another, by kind. */
import { withRoom } from '../../protocol/columns/arrays.ts';
import type { Coded, Value } from '../../protocol/columns/columns.ts';
import type { Records, Row } from '../../protocol/columns/records.ts';
import { Scratch } from '../../protocol/columns/scratch.ts';
import type { Typing } from '../../protocol/formats/values/rows.ts';
import type { Ordering } from '../shared/keys/answer-keys.ts';
import { renumber } from '../shared/keys/numbering.ts';
import { MAX_BURST, MAX_BURST_VALUES, explosion } from './limits.ts';
import type { RowLog } from './row-log.ts';

export type PatternChunk = {
  /** None of its answers is later. */
  readonly time: number;
  /** These three have an entry for each answer. `keys` has the columns that answers of one time are sorted by. */
  readonly times: Float64Array;
  readonly positions: Float64Array;
  readonly keys: readonly Coded[];
  /** The answers whose bounds lie on both sides of HAVING. */
  readonly undecided: readonly number[];
  readonly numbers: Float64Array;
  readonly values: readonly Value[];
  /** Places in `records`, which has each row once. */
  readonly rows: Int32Array;
  readonly records: Records | undefined;
};

const placeScratch = new Scratch(Int32Array);

class NumberList {
  length = 0;
  #numbers = new Float64Array(64);

  push(number: number): void {
    if (this.length === this.#numbers.length) this.#numbers = withRoom(this.#numbers, this.length + 1);
    this.#numbers[this.length++] = number;
  }

  /** Empties the list. */
  take(): Float64Array {
    const numbers = this.#numbers.slice(0, this.length);
    this.length = 0;
    return numbers;
  }
}

export class AnswerWriter {
  readonly numbers = new NumberList();
  /** By their numbers in the log. */
  readonly rows = new NumberList();
  values: Value[] = [];
  readonly #times = new NumberList();
  readonly #positions = new NumberList();
  readonly #keys = new NumberList();
  #undecided: number[] = [];

  get isEmpty(): boolean {
    return this.#times.length === 0;
  }

  startAnswer(time: number, position: number, key: number, isUndecided: boolean): void {
    if (this.#times.length >= MAX_BURST) throw explosion(MAX_BURST, 'matches at once');
    if (this.numbers.length + this.rows.length + this.values.length > MAX_BURST_VALUES)
      throw explosion(MAX_BURST_VALUES, 'rows and values in the matches of one moment');
    if (isUndecided) this.#undecided.push(this.#times.length);
    this.#times.push(time);
    this.#positions.push(position);
    this.#keys.push(key);
  }

  /** Empties the buffer. */
  cut(time: number, log: RowLog, sortWidth: number): PatternChunk {
    const ids = this.#keys.take();
    const rows = indicesOf(this.rows.take(), log);
    const distinct = renumber(rows, placeScratch.take(log.end - log.base));
    const chunk = {
      time,
      times: this.#times.take(),
      positions: this.#positions.take(),
      keys: sortWidth > 0 ? log.keyTable.keysOf(new Int32Array(ids)).slice(0, sortWidth) : [],
      undecided: this.#undecided,
      numbers: this.numbers.take(),
      values: this.values,
      rows,
      records: log.recordsAt(distinct),
    };
    [this.values, this.#undecided] = [[], []];
    return chunk;
  }
}

function indicesOf(rows: Float64Array, { base }: RowLog): Int32Array {
  const indices = new Int32Array(rows.length);
  for (let at = 0; at < rows.length; at++) indices[at] = rows[at] - base;
  return indices;
}

/** Answer i of a chunk. They must be read in order. */
export type ReadAnswer = (buffer: AnswerCursor, chunk: PatternChunk, i: number) => object;

/** Answers go by time and then by key if the chunks have keys, and else by the places of their last rows. */
export const orderingOf = (read: ReadAnswer, typing: Typing): Ordering<PatternChunk> => ({
  keysOf: ({ times, keys, positions }) => (keys.length > 0 ? [times, ...keys] : [positions]),
  answersOf(chunk) {
    const cursor = new AnswerCursor(chunk, typing);
    const answers: object[] = [];
    for (let i = 0; i < chunk.times.length; i++) answers.push(read(cursor, chunk, i));
    for (const i of chunk.undecided) Object.assign(answers[i], { undecided: true });
    return (i) => answers[i];
  },
});

/** Gives back what was written, in the same order. */
export class AnswerCursor {
  readonly #chunk: PatternChunk;
  readonly #rows: Row[] = [];
  #number = 0;
  #value = 0;
  #row = 0;

  constructor(chunk: PatternChunk, typing: Typing) {
    this.#chunk = chunk;
    for (let at = 0; chunk.records && at < chunk.records.length; at++) this.#rows.push(chunk.records.row(at, typing));
  }

  number(): number {
    return this.#chunk.numbers[this.#number++];
  }

  value(): Value {
    return this.#chunk.values[this.#value++];
  }

  row(): Row {
    return this.#rows[this.#chunk.rows[this.#row++]];
  }

  /** A length, and then that many items. */
  list<T>(item: () => T): T[] {
    const items = [];
    for (let left = this.number(); left > 0; left--) items.push(item());
    return items;
  }
}
