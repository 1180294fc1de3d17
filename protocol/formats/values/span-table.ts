import { allocate, allocateZeros } from '../../columns/arena.ts';
import { withRoom } from '../../columns/arrays.ts';
import { viewOf } from './lanes.ts';

/** A slot: two words that tell the text, its length plus 1 (or 0 where empty), and its code. */
const SLOT = 4;
/** Up to this length, the two words are the text itself. */
const SHORT = 8;

/** The table is nearly empty while it fits the cache, as a second look is a mispredicted branch. */
const slotsEach = (size: number): number => (size < 4096 ? 8 : 1.5);

/** Gives each distinct stretch of a buffer a code, without making a string of it. */
export class SpanTable {
  size = 0;
  readonly #view: DataView;
  #slots: Int32Array;
  /** For each code, where it was first seen. */
  #spans: Int32Array;

  constructor(bytes: Uint8Array, expected = 0) {
    this.#slots = allocateZeros(
      Int32Array,
      SLOT * 2 ** Math.ceil(Math.log2(Math.max(256, expected * slotsEach(expected)))),
    );
    this.#spans = allocate(Int32Array, 2 * expected + 128);
    this.#view = viewOf(bytes);
  }

  startOf(code: number): number {
    return this.#spans[2 * code];
  }

  endOf(code: number): number {
    return this.#spans[2 * code + 1];
  }

  codeOf(start: number, end: number): number {
    const view = this.#view;
    const slots = this.#slots;
    const length = (end - start) | 0;
    const head = length > SHORT ? hashOf(view, start, end - 4) : length < 4 ? 0 : view.getInt32(start, true);
    let tail = length < 4 ? 0 : view.getInt32(end - 4, true);
    if (length < 4) for (let at = start; at < end; at++) tail = (tail << 8) | view.getUint8(at);
    let slot = slotOf(head, tail, slots.length);
    for (; slots[slot | 2] !== 0; slot = (slot + SLOT) & (slots.length - 1)) {
      if (slots[slot | 1] !== tail || slots[slot] !== head || slots[slot | 2] !== length + 1) continue;
      const code = slots[slot | 3];
      if (length <= SHORT || areSame(view, start, this.startOf(code), length - 4)) return code;
    }
    slots[slot] = head;
    slots[slot | 1] = tail;
    slots[slot | 2] = length + 1;
    slots[slot | 3] = this.size;
    return this.#add(start, end);
  }

  #add(start: number, end: number): number {
    const code = this.size++;
    const spans = (this.#spans = withRoom(this.#spans, 2 * this.size));
    spans[2 * code] = start;
    spans[2 * code + 1] = end;
    if (SLOT * this.size * slotsEach(this.size) > this.#slots.length) this.#slots = spread(this.#slots);
    return code;
  }
}

/** The same slots in a larger table. */
function spread(old: Int32Array): Int32Array {
  const slots = new Int32Array(4 * old.length);
  for (let from = 0; from < old.length; from += SLOT) {
    if (old[from | 2] === 0) continue;
    let slot = slotOf(old[from], old[from | 1], slots.length);
    while (slots[slot | 2] !== 0) slot = (slot + SLOT) & (slots.length - 1);
    for (let i = 0; i < SLOT; i++) slots[slot | i] = old[from | i];
  }
  return slots;
}

/** This and `areSame` go by whole words, and so may take in up to three bytes more. */
function hashOf(view: DataView, start: number, end: number): number {
  let hash = 0;
  for (let at = start; at < end; at += 4) {
    hash = Math.imul(hash ^ view.getInt32(at, true), 0x85ebca6b);
    hash ^= hash >>> 15;
  }
  return hash;
}

/** Whether the stretches of that length at `a` and `b` have the same bytes. */
export function areSame(view: DataView, a: number, b: number, length: number): boolean {
  if (length < 4) {
    for (let at = 0; at < length; at++) if (view.getUint8(a + at) !== view.getUint8(b + at)) return false;
    return true;
  }
  for (let at = 0; at < length - 4; at += 4)
    if (view.getInt32(a + at, true) !== view.getInt32(b + at, true)) return false;
  return view.getInt32(a + length - 4, true) === view.getInt32(b + length - 4, true);
}

/** `capacity` is a power of two. */
function slotOf(head: number, tail: number, capacity: number): number {
  const mixed = Math.imul(head, 0xc2b2ae35) + Math.imul(tail, 0x85ebca6b);
  return (Math.imul(mixed ^ (mixed >>> 15), 0x9e3779b1) >>> (Math.clz32(capacity) + 1)) & -SLOT;
}
