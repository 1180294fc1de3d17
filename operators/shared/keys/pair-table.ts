import { withRoom } from '../../../protocol/columns/arrays.ts';

/** Gives each distinct pair of 32-bit numbers an id, counting from 0. */
export class PairTable {
  size = 0;
  /** Id + 1, or 0 where empty. */
  #slots: Int32Array;
  #pairs: Int32Array;

  constructor(expected = 16) {
    this.#slots = new Int32Array(2 ** Math.ceil(Math.log2(2 * Math.max(16, expected))));
    this.#pairs = new Int32Array(this.#slots.length);
  }

  firstOf(id: number): number {
    return this.#pairs[2 * id];
  }

  secondOf(id: number): number {
    return this.#pairs[2 * id + 1];
  }

  idOf(first: number, second: number): number {
    const slots = this.#slots;
    const pairs = this.#pairs;
    let slot = slotOf(first, second, slots.length);
    for (; slots[slot] !== 0; slot = (slot + 1) & (slots.length - 1)) {
      const id = slots[slot] - 1;
      if (pairs[2 * id] === first && pairs[2 * id + 1] === second) return id;
    }
    pairs[2 * this.size] = first;
    pairs[2 * this.size + 1] = second;
    slots[slot] = ++this.size;
    if (2 * this.size >= slots.length) this.#grow();
    return this.size - 1;
  }

  #grow(): void {
    const slots = (this.#slots = new Int32Array(4 * this.#slots.length));
    const pairs = (this.#pairs = withRoom(this.#pairs, slots.length));
    for (let id = 0; id < this.size; id++) {
      let slot = slotOf(pairs[2 * id], pairs[2 * id + 1], slots.length);
      while (slots[slot] !== 0) slot = (slot + 1) & (slots.length - 1);
      slots[slot] = id + 1;
    }
  }
}

function slotOf(first: number, second: number, capacity: number): number {
  const mixed = Math.imul(first, 0x85ebca6b) + second;
  return Math.imul(mixed ^ (mixed >>> 15), 0x9e3779b1) >>> (Math.clz32(capacity) + 1);
}
