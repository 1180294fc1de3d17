import { ValueTable } from '../../columns/value-table.ts';
import { bytes } from './window.ts';

export const TEXT_BITS = 13;
export const MOST_KNOWN_TEXTS = 1 << (TEXT_BITS - 2);
const MOST_TEXT_WORDS = 12;

/** What a loop knows of one column's texts. While they are few, it lasts from batch to batch, and so do their codes. */
export class KnownTexts {
  dictionary = new ValueTable();
  /** What share of the last batch's rows had a text that was new. */
  variety = 0;
  /** How many words a text may have, with the byte that ends it. */
  readonly words: number;
  readonly usualWords: number;
  readonly stride: number;
  /** A hash table. An entry is a code plus 1, or 0 where empty, and then the words of a spelling. */
  readonly entries: Int32Array;
  readonly #used: number[] = [];

  /** `longest` is the length of the longest text in a sample. */
  constructor(longest: number) {
    this.words = Math.min(MOST_TEXT_WORDS, (longest + 5) >> 2);
    this.usualWords = (longest + 4) >> 2;
    this.stride = 2 ** Math.ceil(Math.log2(this.words + 1));
    this.entries = new Int32Array(this.stride << TEXT_BITS);
  }

  reset(): void {
    for (const entry of this.#used.splice(0)) this.entries[entry] = 0;
    this.dictionary = new ValueTable();
  }

  recode(codes: Int32Array): void {
    for (const entry of this.#used) this.entries[entry] = codes[this.entries[entry] - 1] + 1;
  }

  /** For the text from `start` up to and with the byte at `stop`. One with a line break is not kept, as a look at it has to count lines. */
  add(entry: number, code: number, start: number, stop: number): void {
    if (this.#used.length >= MOST_KNOWN_TEXTS) return;
    const { entries } = this;
    entries.fill(0, entry, entry + this.stride);
    for (let at = 0; at <= stop - start; at++) {
      if ((bytes[start + at] === 10 || bytes[start + at] === 13) && at < stop - start - 1) return;
      entries[entry + 1 + (at >> 2)] |= bytes[start + at] << (8 * at);
    }
    entries[entry] = code + 1;
    this.#used.push(entry);
  }
}
