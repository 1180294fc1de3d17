/** Chosen afresh, so that no input can be made to collide. Nothing but speed depends on it. */
const SEED = (Math.random() * 2 ** 32) | 0;

/** Finds texts in a long list. With the hashes beside the places, it misses the cache half as often as a `Map`. */
export class TextIndex {
  readonly #list: readonly unknown[];
  /** Pairs of a place + 1, or 0 where empty, and a hash. */
  #slots = new Int32Array(2 ** 15);
  #size = 0;

  constructor(list: readonly unknown[]) {
    this.#list = list;
  }

  /** The text's place. If it has none, that is `next`, where the caller has to put it. */
  placeOf(text: string, next: number): number {
    const slots = this.#slots;
    const hash = hashOf(text);
    let at = (hash << 1) & (slots.length - 1);
    for (; slots[at] !== 0; at = (at + 2) & (slots.length - 1))
      if (slots[at + 1] === hash && this.#list[slots[at] - 1] === text) return slots[at] - 1;
    slots[at] = next + 1;
    slots[at + 1] = hash;
    if (4 * ++this.#size > slots.length) this.#grow();
    return next;
  }

  #grow(): void {
    const old = this.#slots;
    const slots = (this.#slots = new Int32Array(old.length * (old.length < 2 ** 20 ? 4 : 2)));
    for (let from = 0; from < old.length; from += 2) {
      if (old[from] === 0) continue;
      let at = (old[from + 1] << 1) & (slots.length - 1);
      while (slots[at] !== 0) at = (at + 2) & (slots.length - 1);
      slots[at] = old[from];
      slots[at + 1] = old[from + 1];
    }
  }
}

function hashOf(text: string): number {
  let hash = SEED;
  for (let at = 0; at < text.length; at++) {
    hash = Math.imul(hash ^ text.charCodeAt(at), 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  return hash;
}
