/**
 * Memory for the columns of one batch, which is used again for a later batch. Fresh memory costs more in page faults
 * and collections than most loops over it.
 */

interface ArrayType<A> {
  readonly BYTES_PER_ELEMENT: number;
  new (length: number): A;
  new (buffer: ArrayBuffer, offset: number, length: number): A;
}

const BLOCK_BYTES = 8 << 20;
/** Smaller arrays are cheap as they are. */
const LEAST_BYTES = 1 << 12;
const MOST_FREE_BLOCKS = 8;

const blocks = new WeakSet<ArrayBufferLike>();
const free: ArrayBuffer[] = [];
let current: Arena | undefined;

function using<T>(arena: Arena | undefined, work: () => T): T {
  const outer = current;
  current = arena;
  try {
    return work();
  } finally {
    current = outer;
  }
}

/** For what has to outlast the arena that is being filled. */
export const withoutArena = <T>(work: () => T): T => using(undefined, work);

export class Arena {
  readonly #blocks: ArrayBuffer[] = [];
  #used = BLOCK_BYTES;

  /** While `work` runs, `allocate` takes its memory from here. */
  fill<T>(work: () => T): T {
    return using(this, work);
  }

  /** Nothing that was allocated here may be used after this. An arena that is never freed is simply collected. */
  free(): void {
    free.push(...this.#blocks.splice(0).slice(0, MOST_FREE_BLOCKS - free.length));
    this.#used = BLOCK_BYTES;
  }

  take<A>(type: ArrayType<A>, length: number): A {
    const size = Math.ceil((length * type.BYTES_PER_ELEMENT) / 64) * 64;
    if (this.#used + size > BLOCK_BYTES) {
      const block = free.pop() ?? new ArrayBuffer(BLOCK_BYTES);
      blocks.add(block);
      this.#blocks.push(block);
      this.#used = 0;
    }
    return new type(this.#blocks[this.#blocks.length - 1], (this.#used += size) - size, length);
  }
}

/** An array with any contents, from the arena that is being filled, if there is one. */
export function allocate<A>(type: ArrayType<A>, length: number): A {
  const size = length * type.BYTES_PER_ELEMENT;
  return current && size >= LEAST_BYTES && size <= BLOCK_BYTES ? current.take(type, length) : new type(length);
}

export const isInArena = ({ buffer }: ArrayBufferView): boolean => blocks.has(buffer);

export function allocateZeros<A extends ArrayBufferView & { fill(value: number): A }>(
  type: ArrayType<A>,
  length: number,
): A {
  const array = allocate(type, length);
  return isInArena(array) ? array.fill(0) : array;
}
