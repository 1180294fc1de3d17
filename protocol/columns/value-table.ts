import { sequence, type Codes } from './arrays.ts';
import { PackedValues } from './packed-values.ts';

/** Chosen afresh, so that no input can be made to collide. Nothing but speed depends on it. */
const SEED = (Math.random() * 2 ** 32) | 0;
/** Values are looked up so many at a time, which lets the processor wait for all of their cache misses at once. */
const BLOCK = 256;
const CACHED_SLOTS = 1 << 15;

const hashes = new Int32Array(BLOCK + 1);

/** Gives each distinct value a code, in the order of arrival. */
export class ValueTable {
  readonly values = new PackedValues(new Int32Array(0), new Int32Array(1));
  /** Pairs of a code + 1, or 0 where empty, and a hash. */
  #slots = new Int32Array(0);

  /** The code for each of some values of a list. */
  codesOf(list: PackedValues, wanted: Codes = sequence(list.length)): Int32Array {
    const codes = new Int32Array(wanted);
    for (let first = 0; first < codes.length; first += BLOCK) {
      const block = codes.subarray(first, first + BLOCK);
      if (4 * (this.values.length + block.length) > this.#slots.length) this.#grow(block.length);
      hashAll(list, block);
      if (this.#slots.length > CACHED_SLOTS) this.#fetch(block.length);
      this.#lookUp(list, block);
    }
    return codes;
  }

  /** Brings into the cache what the lookups will read. The result is stored only so that V8 keeps the loads. */
  #fetch(count: number): void {
    const slots = this.#slots;
    const { words, starts } = this.values;
    let any = 0;
    for (let i = 0; i < count; i++) any ^= slots[(hashes[i] << 1) & (slots.length - 1)];
    for (let i = 0; i < count; i++) any ^= words[starts[Math.max(0, slots[(hashes[i] << 1) & (slots.length - 1)] - 1)]];
    hashes[BLOCK] = any;
  }

  #lookUp(list: PackedValues, block: Int32Array): void {
    const slots = this.#slots;
    const { values } = this;
    for (let i = 0; i < block.length; i++) {
      let at = (hashes[i] << 1) & (slots.length - 1);
      while (slots[at] !== 0 && !(slots[at + 1] === hashes[i] && areEqual(values, slots[at] - 1, list, block[i])))
        at = (at + 2) & (slots.length - 1);
      if (slots[at] === 0) {
        values.addFrom(list, block[i]);
        slots[at] = values.length;
        slots[at + 1] = hashes[i];
      }
      block[i] = slots[at] - 1;
    }
  }

  #grow(more: number): void {
    const old = this.#slots;
    const slots = (this.#slots = new Int32Array(2 ** Math.ceil(Math.log2(8 * (this.values.length + more)))));
    for (let from = 0; from < old.length; from += 2) {
      if (old[from] === 0) continue;
      let at = (old[from + 1] << 1) & (slots.length - 1);
      while (slots[at] !== 0) at = (at + 2) & (slots.length - 1);
      slots[at] = old[from];
      slots[at + 1] = old[from + 1];
    }
  }
}

function hashAll({ words, starts }: PackedValues, block: Int32Array): void {
  for (let i = 0; i < block.length; i++) {
    let hash = SEED;
    for (let at = starts[block[i]], end = starts[block[i] + 1]; at < end; at++) {
      hash = Math.imul(hash ^ words[at], 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    hash = Math.imul(hash, 0x85ebca6b);
    hashes[i] = hash ^ (hash >>> 13);
  }
}

function areEqual(a: PackedValues, aCode: number, b: PackedValues, bCode: number): boolean {
  const aStart = a.starts[aCode];
  const bStart = b.starts[bCode];
  const size = a.starts[aCode + 1] - aStart;
  if (size !== b.starts[bCode + 1] - bStart) return false;
  for (let at = 0; at < size; at++) if (a.words[aStart + at] !== b.words[bStart + at]) return false;
  return true;
}
