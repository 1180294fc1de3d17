import { allocate, allocateZeros } from './arena.ts';
import { sequence, type Codes } from './arrays.ts';
import { PackedValues } from './packed-values.ts';

/** Chosen afresh, so that no input can be made to collide. Nothing but speed depends on it. */
const SEED = (Math.random() * 2 ** 32) | 0;
/** Values are looked up so many at a time, which lets the processor wait for all of their cache misses at once. */
const BLOCK = 256;
const CACHED_SLOTS = 1 << 17;
const hashes = new Int32Array(BLOCK + 1);
const [single, FIRST] = [PackedValues.withRoom(0, 0), new Int32Array(1)];

function mixed(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1);
  return Math.imul(product ^ (product >>> 15), 0x85ebca6b);
}

/** Gives each distinct value a code, in the order of arrival. */
export class ValueTable {
  readonly values: PackedValues;
  /** Pairs of a code + 1, or 0 where empty, and a hash. The hash's top bits are its first place. */
  #slots: Int32Array;
  #shift: number;

  /** With room for so many values and words, it lies in the arena that is being filled. */
  constructor(values = 0, words = 0) {
    this.values = PackedValues.withRoom(values, words);
    this.#slots = allocateZeros(Int32Array, 2 << (32 - Math.clz32(1.5 * values + 8)));
    this.#shift = Math.clz32(this.#slots.length) + 1;
  }

  /** The code for each of some values of a list. */
  codesOf(list: PackedValues, wanted: Codes = sequence(list.length)): Int32Array {
    const codes = allocate(Int32Array, wanted.length);
    codes.set(wanted);
    for (let first = 0; first < codes.length; first += BLOCK) {
      const block = codes.subarray(first, first + BLOCK);
      this.#reserve(block.length, hashAll(list, block));
      if (this.#slots.length > CACHED_SLOTS) this.#fetch(block.length);
      this.#lookUp(list, block);
    }
    return codes;
  }

  /** The code of one value, as `PackedValues.addBytes` takes it. */
  codeOfBytes(view: DataView, start: number, end: number, isText: boolean): number {
    single.length = 0;
    single.addBytes(view, start, end, isText);
    this.#reserve(1, hashAll(single, FIRST));
    return this.#codeOf(single.words, 0, single.size, hashes[0]);
  }

  /** Brings into the cache what the lookups will read. The result is stored only so that V8 keeps the loads. */
  #fetch(count: number): void {
    const [slots, shift, { words, starts }] = [this.#slots, this.#shift, this.values];
    let any = 0;
    for (let i = 0; i < count; i++) any ^= slots[(hashes[i] >>> shift) & -2];
    for (let i = 0; i < count; i++) any ^= starts[slots[(hashes[i] >>> shift) & -2]];
    for (let i = 0; i < count; i++) any ^= words[starts[slots[(hashes[i] >>> shift) & -2]]];
    hashes[BLOCK] = any;
  }

  #lookUp({ words, starts }: PackedValues, block: Int32Array): void {
    for (let i = 0; i < block.length; i++)
      block[i] = this.#codeOf(words, starts[block[i]], starts[block[i] + 1], hashes[i]);
  }

  /** There has to be room for the value. */
  #codeOf(from: Int32Array, start: number, end: number, hash: number): number {
    const [slots, values] = [this.#slots, this.values];
    const { words, starts } = values;
    let slot = (hash >>> this.#shift) & -2;
    for (let next; (next = slots[slot]) !== 0; slot = (slot + 2) & (slots.length - 1)) {
      if (slots[slot + 1] !== hash || starts[next] - starts[next - 1] !== end - start) continue;
      let at = start;
      for (const shift = starts[next] - end; at < end && from[at] === words[at + shift];) at++;
      if (at === end) return next - 1;
    }
    const code = values.length++;
    let to = starts[code];
    for (let at = start; at < end; at++) words[to++] = from[at];
    starts[code + 1] = to;
    slots[slot] = code + 1;
    slots[slot + 1] = hash;
    return code;
  }

  #reserve(count: number, words: number): void {
    this.values.reserve(count, words + 1);
    if (3 * (this.values.length + count) > this.#slots.length) this.#grow(count);
  }

  /** Slots are in the order of their hashes, so moving them misses no cache. */
  #grow(more: number): void {
    const old = this.#slots;
    const slots = (this.#slots = new Int32Array(2 << (32 - Math.clz32(4 * (this.values.length + more)))));
    const shift = (this.#shift = Math.clz32(slots.length) + 1);
    for (let from = 0; from < old.length; from += 2) {
      if (old[from] === 0) continue;
      let at = (old[from + 1] >>> shift) & -2;
      while (slots[at] !== 0) at = (at + 2) & (slots.length - 1);
      slots[at] = old[from];
      slots[at + 1] = old[from + 1];
    }
  }
}

/** Gives how many words they have. */
function hashAll({ words, starts }: PackedValues, block: Int32Array): number {
  let size = 0;
  for (let i = 0; i < block.length; i++) {
    let hash = SEED;
    for (let at = starts[block[i]], end = starts[block[i] + 1]; at < end; at++, size++) hash = mixed(hash, words[at]);
    hashes[i] = hash;
  }
  return size;
}
