import { withRoom } from '../columns.ts';
import { viewOf } from './lanes.ts';

/** Gives each distinct stretch of a buffer a code, without making a string of it. */
export class SpanTable {
  size = 0;
  readonly #view: DataView;
  /** Code + 1, or 0 where empty. */
  #slots = new Int32Array(256);
  /** For each code: its hash, and where it was first seen. */
  #spans: Int32Array = new Int32Array(3 * 64);

  constructor(bytes: Uint8Array) {
    this.#view = viewOf(bytes);
  }

  startOf(code: number): number {
    return this.#spans[3 * code + 1];
  }

  endOf(code: number): number {
    return this.#spans[3 * code + 2];
  }

  codeOf(start: number, end: number): number {
    const view = this.#view;
    const slots = this.#slots;
    const spans = this.#spans;
    const hash = hashOf(view, start, end);
    let slot = slotOf(hash, slots.length);
    for (; slots[slot] !== 0; slot = (slot + 1) & (slots.length - 1)) {
      const code = slots[slot] - 1;
      if (spans[3 * code] !== hash) continue;
      const seen = spans[3 * code + 1];
      if (spans[3 * code + 2] - seen === end - start && (end - start < 4 || areSame(view, start, seen, end - start)))
        return code;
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

/** Of fewer than four bytes, the hash is the text. The last word of a longer one may overlap the one before. */
function hashOf(view: DataView, start: number, end: number): number {
  let hash = 0;
  if (end - start < 4) {
    for (let at = start; at < end; at++) hash = (hash << 8) | view.getUint8(at);
    return hash;
  }
  for (let at = start; at < end - 4; at += 4) {
    hash = Math.imul(hash ^ view.getInt32(at, true), 0x85ebca6b);
    hash ^= hash >>> 15;
  }
  hash = Math.imul(hash ^ view.getInt32(end - 4, true), 0xc2b2ae35);
  return hash ^ (hash >>> 15);
}

/** `length` is 4 or more. */
function areSame(view: DataView, a: number, b: number, length: number): boolean {
  for (let at = 0; at < length - 4; at += 4)
    if (view.getInt32(a + at, true) !== view.getInt32(b + at, true)) return false;
  return view.getInt32(a + length - 4, true) === view.getInt32(b + length - 4, true);
}

/** `capacity` is a power of two. */
function slotOf(hash: number, capacity: number): number {
  return Math.imul(hash, 0x9e3779b1) >>> (Math.clz32(capacity) + 1);
}
