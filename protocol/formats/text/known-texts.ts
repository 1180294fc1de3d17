import { ValueTable } from '../../columns/value-table.ts';
import { FieldDictionary, type Spelling } from './dictionary.ts';

export const TEXT_BITS = 13;
export const MOST_KNOWN_TEXTS = 1 << (TEXT_BITS - 2);
export const MIXERS = [0x9e3779b1, 0x85ebca6b, 0xc2b2ae35].map((mixer) => mixer | 0);
const [LINE_FEED, RETURN] = [10, 13];
const LONGEST = 47;
const LISTED_BATCHES = 31;

/**
 * What one text column remembers from batch to batch. While its fields are few, that is their dictionary, and a hash table
 * in which the generated loop finds their codes. Once they are many, it is only how large a dictionary to expect.
 *
 * A key of the table is a field with the byte that ends it, `stop`. Its first `prefix` bytes, in which the loop need not look
 * for that end, fill words of their own.
 */
export class KnownTexts {
  readonly stop: number;
  readonly prefix: number;
  /** How many words a key has after those of its prefix. None if all the fields have one length. */
  readonly openWords: number;
  /** The words from one entry to the next. An entry is a code, or -1 where empty, and then a key. */
  readonly stride: number;
  readonly entries: Int32Array;
  readonly #key: Int32Array;
  /** Where each code that has an entry has it. */
  readonly #entryOf = new Map<number, number>();

  /** The least and the most length of the fields that it was made for. */
  readonly #madeFor: readonly number[];
  /** The same, with the fields that it has been shown since the last `reset`. */
  lengths: readonly number[];
  /** How many of this batch's fields were too short or too long for a key. */
  #misfits = 0;
  /** Whether the last batch had so many of those that the loop should be made anew. */
  isOutgrown = false;

  #dictionary: FieldDictionary | undefined;
  /** The fields and words to make room for, if the last batch had too many to keep. */
  #expected: [fields: number, words: number] | undefined;
  #mayRepeat = false;
  /** For so many more batches, fields are listed with no search for repeats, as the last search found few. */
  #batchesToList = 0;

  /** It is made for fields of these lengths, and those between. */
  constructor(stop: number, lengths: readonly number[]) {
    const [least, most] = [Math.min(LONGEST, ...lengths), Math.min(LONGEST, Math.max(...lengths))];
    this.lengths = this.#madeFor = [least, most];
    this.stop = stop;
    this.prefix = least === most ? least + 1 : least;
    this.openWords = (most + 4 - this.prefix) >> 2;
    this.#key = new Int32Array(((this.prefix + 3) >> 2) + this.openWords);
    this.stride = 2 ** Math.ceil(Math.log2(this.#key.length + 1));
    this.entries = new Int32Array(this.stride << TEXT_BITS).fill(-1);
  }

  get isLearning(): boolean {
    return this.#expected === undefined;
  }

  get isListing(): boolean {
    return this.#batchesToList > 0;
  }

  dictionaryFor(spelling: Spelling): FieldDictionary {
    return (this.#dictionary ??= new FieldDictionary(spelling, new ValueTable(...(this.#expected ?? []))));
  }

  /** Takes in a field that the loop has not found. */
  learn(code: number, view: DataView, start: number, end: number): void {
    const { prefix, openWords } = this;
    const length = end - start;
    const fits = openWords === 0 ? length + 1 === prefix : length >= prefix && length < prefix + 4 * openWords;
    if (fits) {
      if (!this.#entryOf.has(code) && this.#readKey(view, start, length)) this.#insertKey(code);
    } else if (length <= LONGEST) {
      this.lengths = [Math.min(this.lengths[0], length), Math.max(this.lengths[1], length)];
      this.#misfits++;
    }
  }

  /** After a batch of so many rows. Unless it `mayLast`, the dictionary is of no more use. */
  finish(rows: number, mayLast: boolean): void {
    const { length, size } = (this.#dictionary as FieldDictionary).fields.values;
    if (length > MOST_KNOWN_TEXTS) {
      const seldomRepeat = this.#mayRepeat && 2 * length > rows;
      const batchesToList = this.isListing ? this.#batchesToList - 1 : seldomRepeat ? LISTED_BATCHES : 0;
      this.reset();
      this.#batchesToList = batchesToList;
      this.#expected = [Math.ceil(1.1 * length), Math.ceil(1.1 * size)];
    } else if (mayLast && this.isLearning) this.isOutgrown = this.#misfits > 1000 + rows / 32;
    else this.reset();
    this.#misfits = 0;
  }

  reset(mayRepeat = this.#mayRepeat): void {
    for (const entry of this.#entryOf.values()) this.entries[entry] = -1;
    this.#entryOf.clear();
    this.#dictionary = this.#expected = undefined;
    [this.lengths, this.isOutgrown] = [this.#madeFor, false];
    [this.#mayRepeat, this.#batchesToList] = [mayRepeat, 0];
  }

  /** False if the loop would end the field elsewhere, or if it has a line break, which the loop would fail to count. */
  #readKey(view: DataView, start: number, length: number): boolean {
    const { prefix, stop } = this;
    if (view.getUint8(start + length) !== stop) return false;
    const key = this.#key.fill(0);
    for (let at = 0; at <= length; at++) {
      const byte = view.getUint8(start + at);
      const isBreak = byte === LINE_FEED || (byte === RETURN && at < length - 1);
      if (at < length && (isBreak || (byte === stop && at >= prefix))) return false;
      const place = at < prefix ? at : at + (-prefix & 3);
      key[place >> 2] |= byte << (8 * place);
    }
    return true;
  }

  /** The hash and the linear probing are those of `textField`. */
  #insertKey(code: number): void {
    const { entries, stride } = this;
    const hash = this.#key.reduce((rest, word, at) => Math.imul(rest ^ word, MIXERS[at % 3]), 0);
    let entry = (hash >>> (32 - TEXT_BITS)) * stride;
    while (entries[entry] >= 0) entry = (entry + stride) % entries.length;
    entries[entry] = code;
    entries.set(this.#key, entry + 1);
    this.#entryOf.set(code, entry);
  }
}
