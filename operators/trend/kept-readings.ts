import { rangeOf } from '../../protocol/columns/arrays.ts';
import { sizeOf } from '../../protocol/columns/codec.ts';
import { gatherer } from './gatherer.ts';
import { copyKept, divideKept, joinKept, type Kept, type Rows } from './kept.ts';

/** Smaller blocks are joined, so that a trickle of rows costs no more than a flood. */
const SMALL = 4096;

type Block = Readonly<ReturnType<typeof blockOf>>;

function blockOf(kept: Kept) {
  const [earliest, latest] = rangeOf(kept.rows.times);
  return { kept, length: kept.groups.length, earliest, latest, means: rangeOf(kept.rows.means) };
}

/** The readings that an owner keeps, in the blocks in which they came. */
export class KeptReadings {
  #blocks: Block[] = [];
  #count = 0;
  #tidyAt = SMALL;

  /** Undefined if there are none. */
  get all(): Kept | undefined {
    return joinKept(this.#blocks.map(({ kept }) => kept));
  }

  /** No two means are further apart than this, and none is further from 0. */
  get range(): number {
    let [least, most] = [0, 0];
    for (const { means } of this.#blocks) [least, most] = [Math.min(least, means[0]), Math.max(most, means[1])];
    return most - least;
  }

  add(kept: Kept): void {
    if (kept.groups.length === 0) return;
    const blocks = this.#blocks;
    this.#count += kept.groups.length;
    // A view of a message would keep all of that alive.
    let joined = kept.groups.buffer.byteLength > 2 * sizeOf(kept) ? copyKept(kept) : kept;
    while (joined.groups.length < SMALL && blocks[blocks.length - 1]?.length <= 2 * joined.groups.length)
      joined = joinKept([(blocks.pop() as Block).kept, joined]) as Kept;
    blocks.push(blockOf(joined));
  }

  /** Drops the readings before `oldest`, and those of cells that no longer need them. It copies only once they have doubled. */
  tidy(oldest: number, isNeeded?: (cell: number) => boolean): void {
    while (this.#blocks[0]?.latest < oldest) this.#count -= (this.#blocks.shift() as Block).length;
    if (this.#count <= this.#tidyAt) return;
    const blocks = this.#blocks;
    [this.#blocks, this.#count] = [[], 0];
    // There is one owner, and the cells of owner 1 are left out.
    const ownerOf = (cell: number): number => +(isNeeded?.(cell) === false);
    for (const { kept, earliest } of blocks) {
      if (earliest >= oldest && !isNeeded) this.add(kept);
      else this.add(divideKept(kept, kept.linkCells.map(ownerOf), 1, oldest)[0]);
    }
    this.#tidyAt = 2 * this.#count + SMALL;
  }

  /**
   * The readings of `cells[at]` at the times [low, high), in the order in which they came. `at` may not fall from call
   * to call, and what one call gives lasts until the next, of any reader. No work is done before the first.
   */
  reader(cells: Int32Array, cellCount: number, low: number, high: number): (at: number) => Rows {
    const blocks = this.#blocks
      .filter(({ earliest, latest }) => latest >= low && earliest < high)
      .map(({ kept }) => kept);
    let rowsOf: ((slot: number) => Rows) | undefined;
    return (at) => (rowsOf ??= gatherer(blocks, cells, cellCount, low, high))(at);
  }
}
