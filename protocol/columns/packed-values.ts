/**
 * A list of values in one array of words, so that millions of keys can be hashed, compared and sent without becoming
 * strings. Text is UTF-8, padded with zeros to a whole word. Any other value starts with a word whose first byte is 0.
 */
import { isAscii } from 'node:buffer';
import { allocate } from './arena.ts';
import { totalLength, withRoom, type Codes } from './arrays.ts';

export type Value = string | number | boolean | null;

/** The first word of a double, and that of JSON: for null, true, false, and text that has a 0 or half a surrogate pair. */
const [DOUBLE, JSON_TEXT] = [1 << 8, 2 << 8];
/** That of bytes which have yet to be decoded. Its third byte is the length of their padding. */
const RAW = 3 << 8;
const NULL_WORD = Buffer.from('null').readInt32LE();
/** V8 copies a slice of up to this length. A longer one would keep the whole text alive. */
const SHORT_TEXT = 12;

const double = new Float64Array(1);
const halves = new Int32Array(double.buffer);

export class PackedValues {
  /** Value i has the words from `starts[i]` up to `starts[i + 1]`. Both arrays may have room to spare. */
  words: Int32Array;
  starts: Int32Array;
  length: number;
  #list: readonly Value[] | undefined;
  #bytes: Buffer | undefined;

  constructor(words: Int32Array, starts: Int32Array, length = starts.length - 1) {
    this.words = words;
    this.starts = starts;
    this.length = length;
  }

  static withRoom(values: number, words: number): PackedValues {
    return new PackedValues(allocate(Int32Array, words), allocate(Int32Array, values + 1).fill(0, 0, 1), 0);
  }

  static of(values: readonly Value[]): PackedValues {
    const packed = PackedValues.withRoom(values.length, 3 * values.length);
    for (const value of values) packed.add(value);
    packed.#list = values;
    return packed;
  }

  /** One list after another. A value that several have is then there several times. */
  static concat(lists: readonly PackedValues[]): PackedValues {
    const allWords = lists.reduce((sum, { size }) => sum + size, 0);
    const all = PackedValues.withRoom(totalLength(lists), allWords);
    for (const { words, starts, length, size } of lists) {
      const [into, first, shift] = [all.starts, all.length, all.size];
      all.words.set(words.subarray(0, size), shift);
      for (let code = 1; code <= length; code++) into[first + code] = starts[code] + shift;
      all.length += length;
    }
    return all;
  }

  /** In words. */
  get size(): number {
    return this.starts[this.length];
  }

  get bytes(): Buffer {
    return (this.#bytes ??= Buffer.from(this.words.buffer, this.words.byteOffset, this.words.byteLength));
  }

  get list(): readonly Value[] {
    if (this.#list?.length === this.length) return this.#list;
    const all = this.bytes.subarray(0, 4 * this.size);
    const text = all.length < 2 ** 28 && isAscii(all) ? all.toString('latin1') : undefined;
    const values: Value[] = [];
    for (let code = 0; code < this.length; code++) {
      const [start, end] = [4 * this.starts[code], this.endOf(code)];
      values.push(text && end - start <= SHORT_TEXT && this.isText(code) ? text.slice(start, end) : this.at(code));
    }
    return (this.#list = values);
  }

  isText(code: number): boolean {
    const start = this.starts[code];
    return start === this.starts[code + 1] || (this.words[start] & 255) !== 0;
  }

  /** Where a text ends among the bytes. */
  endOf(code: number): number {
    const end = this.starts[code + 1];
    return end === this.starts[code] ? 4 * end : 4 * end - (Math.clz32(this.words[end - 1]) >> 3);
  }

  at(code: number): Value {
    const { words } = this;
    const start = this.starts[code];
    if (this.isText(code)) return this.bytes.toString('utf8', 4 * start, this.endOf(code));
    if (words[start] === JSON_TEXT)
      return JSON.parse(this.bytes.toString('utf8', 4 * start + 4, this.endOf(code))) as Value;
    halves[0] = words[start + 1];
    halves[1] = words[start + 2];
    return double[0];
  }

  /** The bytes of a text, or of a raw value. */
  bytesAt(code: number): Buffer {
    const start = 4 * this.starts[code];
    if (this.isText(code)) return this.bytes.subarray(start, this.endOf(code));
    return this.bytes.subarray(start + 4, 4 * this.starts[code + 1] - this.bytes[start + 2]);
  }

  /** -1 if there is none. */
  codeOfNull(): number {
    const { words, starts } = this;
    for (let code = 0; code < this.length; code++)
      if (!this.isText(code) && words[starts[code]] === JSON_TEXT && words[starts[code] + 1] === NULL_WORD) return code;
    return -1;
  }

  add(value: Value): void {
    if (typeof value === 'number') {
      double[0] = value + 0;
      const start = this.#open(3);
      [this.words[start], this.words[start + 1], this.words[start + 2]] = [DOUBLE, halves[0], halves[1]];
    } else if (typeof value !== 'string' || !this.#addAscii(value)) {
      const isPlain = typeof value === 'string' && !/[\0\p{Cs}]/u.test(value);
      const text = isPlain ? value : `\0\x02\0\0${JSON.stringify(value)}`;
      const start = this.#open((Buffer.byteLength(text) + 3) >> 2);
      this.words[this.size - 1] = 0;
      this.bytes.write(text, 4 * start);
    }
  }

  /** A stretch of bytes: as text if it `isText` and has no 0, and otherwise as a raw value. */
  addBytes(view: DataView, start: number, end: number, isText: boolean): void {
    let to = this.#open(((end - start + 3) >> 2) + +!isText);
    const { words } = this;
    let zeros = 0;
    if (!isText) words[to++] = RAW + (((start - end) << 16) & 0x30000);
    let at = start;
    for (; at + 4 <= end; at += 4) zeros |= zeroLanes((words[to++] = view.getInt32(at, true)));
    if (at < end) zeros |= zeroLanes((words[to] = lastBytes(view, at, end)) | (-1 << (8 * (end - at))));
    if (zeros === 0 || !isText) return;
    this.length--;
    this.addBytes(view, start, end, false);
  }

  addFrom({ words, starts }: PackedValues, code: number): void {
    const end = starts[code + 1];
    let to = this.#open(end - starts[code]);
    for (let at = starts[code]; at < end; at++) this.words[to++] = words[at];
  }

  take(codes: Codes): PackedValues {
    const { words, starts } = this;
    const places = allocate(Int32Array, codes.length + 1).fill(0, 0, 1);
    for (let i = 0; i < codes.length; i++) places[i + 1] = places[i] + starts[codes[i] + 1] - starts[codes[i]];
    const taken = allocate(Int32Array, places[codes.length]);
    for (let i = 0, to = 0; i < codes.length; i++)
      for (let at = starts[codes[i]], end = places[i + 1]; to < end;) taken[to++] = words[at++];
    return new PackedValues(taken, places);
  }

  #addAscii(text: string): boolean {
    let to = this.#open((text.length + 3) >> 2);
    const { words } = this;
    for (let at = 0, word = 0; at < text.length; at++) {
      const unit = text.charCodeAt(at);
      if (unit === 0 || unit > 127) {
        this.length--;
        return false;
      }
      words[to] = word = (at & 3) === 0 ? unit : word | (unit << (8 * at));
      to += +((at & 3) === 3);
    }
    return true;
  }

  reserve(values: number, words: number): void {
    const { length, size } = this;
    if (length + values >= this.starts.length) this.starts = withRoom(this.starts, length + values + 1);
    if (size + words > this.words.length) [this.words, this.#bytes] = [withRoom(this.words, size + words), undefined];
  }

  /** Adds a value of so many words, which have yet to be written, and gives its start. */
  #open(size: number): number {
    this.reserve(1, size);
    const start = this.starts[this.length++];
    this.starts[this.length] = start + size;
    return start;
  }
}

const zeroLanes = (word: number): number => (word - 0x01010101) & ~word & 0x80808080;

/** One to three of them. No byte after them is read, as there may be none. */
function lastBytes(view: DataView, start: number, end: number): number {
  if (end >= 4) return view.getInt32(end - 4, true) >>> (8 * (4 - end + start));
  let word = 0;
  for (let at = end - 1; at >= start; at--) word = (word << 8) | view.getUint8(at);
  return word;
}
