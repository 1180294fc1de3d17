import { withRoom } from '../columns.ts';

/** Gives each distinct stretch of a buffer a code, without making a string of it. */
export class SpanTable {
  size = 0;
  readonly #bytes: Uint8Array;
  /** Code + 1, or 0 where empty. */
  #slots = new Int32Array(256);
  /** For each code: its hash, and where it was first seen. */
  #spans: Int32Array = new Int32Array(3 * 64);

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
  }

  startOf(code: number): number {
    return this.#spans[3 * code + 1];
  }

  endOf(code: number): number {
    return this.#spans[3 * code + 2];
  }

  codeOf(start: number, end: number): number {
    const bytes = this.#bytes;
    const slots = this.#slots;
    const spans = this.#spans;
    let hash = 0;
    for (let at = start; at < end; at++) hash = (Math.imul(hash, 257) + bytes[at]) | 0;
    let slot = slotOf(hash, slots.length);
    for (; slots[slot] !== 0; slot = (slot + 1) & (slots.length - 1)) {
      const code = slots[slot] - 1;
      let seen = spans[3 * code + 1];
      if (spans[3 * code] !== hash || spans[3 * code + 2] - seen !== end - start) continue;
      // Up to three bytes, the hash is the text.
      let at = end - start <= 3 ? end : start;
      while (at < end && bytes[at] === bytes[seen++]) at++;
      if (at >= end) return code;
    }
    return this.#add(slot, hash, start, end);
  }

  #add(slot: number, hash: number, start: number, end: number): number {
    const code = this.size++;
    const spans = (this.#spans = withRoom(this.#spans, 3 * this.size));
    spans[3 * code] = hash;
    spans[3 * code + 1] = start;
    spans[3 * code + 2] = end;
    this.#slots[slot] = code + 1;
    if (4 * this.size > this.#slots.length) this.#grow();
    return code;
  }

  #grow(): void {
    const slots = (this.#slots = new Int32Array(4 * this.#slots.length));
    for (let code = 0; code < this.size; code++) {
      let slot = slotOf(this.#spans[3 * code], slots.length);
      while (slots[slot] !== 0) slot = (slot + 1) & (slots.length - 1);
      slots[slot] = code + 1;
    }
  }
}

/** `capacity` is a power of two. */
function slotOf(hash: number, capacity: number): number {
  return Math.imul(hash, 0x9e3779b1) >>> (Math.clz32(capacity) + 1);
}
