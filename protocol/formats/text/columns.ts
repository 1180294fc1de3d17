/** The columns that are filled in while text is scanned. */
import { allocate } from '../../columns/arena.ts';
import { withRoom } from '../../columns/arrays.ts';
import type { Coded } from '../../columns/columns.ts';
import { PackedValues } from '../../columns/packed-values.ts';
import { viewOf } from '../values/lanes.ts';
import { FieldDictionary, type Spelling } from './dictionary.ts';
import { MOST_KNOWN_TEXTS, KnownTexts } from './known-texts.ts';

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

  finish(length: number): void {
    this.values = this.values.subarray(0, length);
  }
}

export class TextColumn {
  values: Int32Array;
  /** These two are set by `finish`. */
  coded!: Coded;
  notUtf8: readonly number[] = [];
  readonly #view: DataView;
  readonly #dictionary: FieldDictionary;
  readonly #known: KnownTexts | undefined;
  readonly #isListing: boolean;
  /** The fields that have yet to be looked up, and for each its row, start and end. */
  readonly #waiting: PackedValues;
  readonly #places = allocate(Int32Array, 3 * 512);

  constructor(rows: number, bytes: Buffer, spelling: Spelling, known: KnownTexts | undefined) {
    this.values = allocate(Int32Array, rows);
    this.#view = viewOf(bytes);
    this.#dictionary = known?.dictionaryFor(spelling) ?? new FieldDictionary(spelling);
    this.#known = known;
    this.#isListing = known?.isListing ?? false;
    this.#waiting = this.#isListing ? this.#dictionary.fields.values : PackedValues.withRoom(0, 0);
  }

  put(row: number, start: number, end: number): void {
    const at = 3 * (this.values[row] = this.#waiting.length);
    this.#dictionary.pack(this.#view, start, end, this.#waiting);
    if (this.#isListing) return;
    [this.#places[at], this.#places[at + 1], this.#places[at + 2]] = [row, start, end];
    if (at + 3 === this.#places.length) this.lookUp();
  }

  /** Fields are looked up many at a time, so that their cache misses overlap. */
  lookUp(): void {
    if (this.#isListing || this.#waiting.length === 0) return;
    const [codes, places] = [this.#dictionary.fields.codesOf(this.#waiting), this.#places];
    const known = this.#known?.isLearning ? this.#known : undefined;
    this.#waiting.length = 0;
    for (let at = 0; at < codes.length; at++) {
      this.values[places[3 * at]] = codes[at];
      if (known && codes[at] < MOST_KNOWN_TEXTS)
        known.learn(codes[at], this.#view, places[3 * at + 1], places[3 * at + 2]);
    }
  }

  makeRoom(rows: number): void {
    this.values = withRoom(this.values, rows);
  }

  finish(length: number): void {
    this.lookUp();
    Object.assign(this, this.#dictionary.decode(this.values.subarray(0, length)));
    this.#known?.finish(length, this.notUtf8.length === 0);
  }
}
