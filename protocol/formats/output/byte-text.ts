import { viewOf } from '../values/lanes.ts';
import { writeNumber } from './numbers.ts';

const FIRST_BYTES = 1 << 12;
const NUMBER_BYTES = 32;

/** 1 for each byte but the control characters and these. */
export function allBut(characters: string): Uint8Array {
  return new Uint8Array(256).map((_, code) => +(code >= 32 && !characters.includes(String.fromCharCode(code))));
}

/** Adds an answer's lines to a text. */
export type Encode = (answer: object) => void;

/** Text built up as UTF-8. Making a string of each answer, joining those and encoding them takes four times as long. */
export class ByteText {
  #bytes = Buffer.allocUnsafe(FIRST_BYTES);
  #view = viewOf(this.#bytes);
  #length = 0;

  get length(): number {
    return this.#length;
  }

  /** All that was added since the last time. It is valid only until more is added. */
  lend(): Uint8Array {
    const lent = this.#bytes.subarray(0, this.#length);
    this.#length = 0;
    return lent;
  }

  byte(byte: number): void {
    this.#room(1)[this.#length++] = byte;
  }

  text(text: string): void {
    if (text.length > NUMBER_BYTES || !this.plain(text, ANY))
      this.#length += this.#room(3 * text.length).write(text, this.#length);
  }

  /** Adds the text if it has none but the `allowed` characters, between two of `quote` if that is given. */
  plain(text: string, allowed: Uint8Array, quote = 0): boolean {
    const bytes = this.#room(text.length + 2);
    let end = this.#length;
    if (quote !== 0) bytes[end++] = quote;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code > 127 || allowed[code] === 0) return false;
      bytes[end++] = code;
    }
    if (quote !== 0) bytes[end++] = quote;
    this.#length = end;
    return true;
  }

  /** So many bytes, from the word `start` on. */
  words(words: Int32Array, start: number, length: number): void {
    this.#room(length + 3);
    const [view, end] = [this.#view, this.#length + length];
    for (let from = start, to = this.#length; to < end; to += 4) view.setInt32(to, words[from++], true);
    this.#length = end;
  }

  /** As `String` spells it. */
  number(number: number): void {
    this.#room(NUMBER_BYTES);
    const end = writeNumber(number, this.#view, this.#length);
    if (end < 0) this.text(String(number));
    else this.#length = end;
  }

  #room(more: number): Buffer {
    if (this.#length + more > this.#bytes.length) this.#grow(more);
    return this.#bytes;
  }

  #grow(more: number): void {
    this.#bytes = Buffer.concat([this.#bytes.subarray(0, this.#length)], 2 * this.#length + more);
    this.#view = viewOf(this.#bytes);
  }
}

const ANY = allBut('');
