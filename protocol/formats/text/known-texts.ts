import { ValueTable } from '../../columns/value-table.ts';
import { FieldDictionary, type Spelling } from './dictionary.ts';

export const TEXT_BITS = 13;
export const MOST_KNOWN_TEXTS = 1 << (TEXT_BITS - 2);
export const MIXERS = [0x9e3779b1, 0x85ebca6b, 0xc2b2ae35].map((mixer) => mixer | 0);
const LONGEST = 47;
const UNCHECKED_BATCHES = 31;

/** The least and the most length of some fields. */
export type Lengths = readonly [least: number, most: number];

/**
 * A hash table of one column's fields, which the generated loop reads. While they are few, it lasts from batch to batch.
 * A key is a field with the byte that ends it. Its first `prefix` bytes, in which the loop need not look for that end, fill
 * words of their own.
 */
export class KnownTexts {
  readonly stop: number;
  readonly prefix: number;
  /** How many words a key has after those of its prefix. None if all the fields have one length. */
  readonly openWords: number;
  readonly stride: number;
  /** An entry is a code, or -1 where empty, and then the words of a key. */
  readonly entries: Int32Array;
  /** Of the fields that it was made for, and those that it has been shown since the last `reset`. */
  lengths: Lengths;
  readonly #madeFor: Lengths;
  /** Whether many of the last batch's fields had other lengths than it was made for. */
  isOutgrown = false;
  readonly #words: Int32Array;
  /** By code: its entry plus 1, or 0. */
  readonly #places = new Int32Array(MOST_KNOWN_TEXTS);
  #misfits = 0;
  #mayRepeat = false;
  /** For so many more batches, fields are only listed. Most of those that were last looked up had been new. */
  unchecked = 0;
  #dictionary: FieldDictionary | undefined;
  /** How many fields the last batch had, and how many words those, if they were too many to last. */
  #expected: [fields: number, words: number] = [0, 0];

  constructor(stop: number, lengths: Lengths) {
    const [least, most] =
      (this.lengths =
      this.#madeFor =
        [Math.min(LONGEST, lengths[0]), Math.min(LONGEST, lengths[1])]);
    this.stop = stop;
    this.prefix = least === most ? least + 1 : least;
    this.openWords = (most + 4 - this.prefix) >> 2;
    this.#words = new Int32Array(((this.prefix + 3) >> 2) + this.openWords);
    this.stride = 2 ** Math.ceil(Math.log2(this.#words.length + 1));
    this.entries = new Int32Array(this.stride << TEXT_BITS).fill(-1);
  }

  get isLearning(): boolean {
    return this.#expected[0] === 0;
  }

  dictionaryFor(spelling: Spelling): FieldDictionary {
    return (this.#dictionary ??= new FieldDictionary(spelling, new ValueTable(...this.#expected)));
  }

  /** Takes in a field that the loop has not found. One with a line break is not kept, as a look at it has to count lines. */
  learn(code: number, view: DataView, start: number, end: number): void {
    const [{ prefix, stop, entries, stride }, words, length] = [this, this.#words, end - start];
    if (length + +(this.openWords === 0) < prefix || length >= prefix + 4 * this.openWords) {
      if (length > LONGEST) return;
      this.lengths = [Math.min(this.lengths[0], length), Math.max(this.lengths[1], length)];
      this.#misfits++;
    } else if (this.#places[code] === 0 && view.getUint8(end) === stop) {
      words.fill(0);
      for (let at = 0; at <= length; at++) {
        const [byte, place] = [view.getUint8(start + at), at < prefix ? at : at + (-prefix & 3)];
        if (at < length && (byte === 10 || (byte === 13 && at < length - 1) || (byte === stop && at >= prefix))) return;
        words[place >> 2] |= byte << (8 * place);
      }
      let entry = 0;
      for (let at = 0; at < words.length; at++) entry = Math.imul(entry ^ words[at], MIXERS[at % 3]);
      for (entry = (entry >>> (32 - TEXT_BITS)) * stride; entries[entry] >= 0;)
        entry = (entry + stride) % entries.length;
      entries[entry] = code;
      entries.set(words, entry + 1);
      this.#places[code] = entry + 1;
    }
  }

  /** After a batch of so many rows. */
  finish(rows: number, mayLast: boolean): void {
    const { length, size } = (this.#dictionary as FieldDictionary).fields.values;
    const unchecked =
      this.unchecked > 0 ? this.unchecked - 1 : this.#mayRepeat && 2 * length > rows ? UNCHECKED_BATCHES : 0;
    const areFew = length <= MOST_KNOWN_TEXTS;
    this.isOutgrown = areFew && this.#misfits > 1000 + rows / 32;
    this.#misfits = 0;
    if (!areFew || !mayLast || this.#expected[0] > 0) this.reset();
    if (!areFew) [this.#expected, this.unchecked] = [[Math.ceil(1.1 * length), Math.ceil(1.1 * size)], unchecked];
  }

  reset(mayRepeat = this.#mayRepeat): void {
    [this.#mayRepeat, this.unchecked] = [mayRepeat, 0];
    for (const place of this.#places.subarray(0, this.#dictionary?.fields.values.length ?? 0))
      if (place > 0) this.entries[place - 1] = -1;
    this.#places.fill(0);
    [this.#dictionary, this.#expected, this.lengths, this.isOutgrown] = [undefined, [0, 0], this.#madeFor, false];
  }
}
