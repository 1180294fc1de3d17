import { allocate, allocateZeros } from '../../protocol/columns/arena.ts';
import { concatArrays, positionsOf, sequence, takeCodes } from '../../protocol/columns/arrays.ts';
import { PackedCoded, packedOf, type Coded } from '../../protocol/columns/columns.ts';
import { PackedValues } from '../../protocol/columns/packed-values.ts';
import { group, keyFrom } from '../shared/keys/grouping.ts';
import type { Cuboid } from './cuboids.ts';
import type { Kept } from './kept.ts';

const NULL = PackedValues.of([null]);

/** One cuboid's cells, which are numbered from `first` on. */
interface Layer {
  readonly first: number;
  readonly all: Int32Array;
  /** For each dimension that it keeps, each cell's code. */
  readonly codes: ReadonlyMap<number, Int32Array>;
  /** For each cell of the finer cuboid, by its number, the one of these that it is in. */
  readonly parents: Int32Array;
  readonly touched: Int32Array;
}

function raise(numbers: Int32Array, by: number): void {
  for (let i = 0; i < numbers.length; i++) numbers[i] += by;
}

/** Numbers the cells of one batch, across all the cuboids. Some may have no row. */
export class BatchCells {
  readonly size: number;
  /** In the finest cuboid. Other rows of the same cells may take their place. */
  cellOfRow: Int32Array;
  /** As in a part. */
  readonly keys: Coded[];
  readonly #layers: Layer[] = [];
  readonly #stamps: Int32Array;
  #stamp = 0;

  constructor(keys: readonly Coded[], length: number, cuboids: readonly Cuboid[]) {
    this.cellOfRow = allocate(Int32Array, length);
    let size = 0;
    for (const [cuboid, { dimensions, finer }] of [...cuboids.entries()].toReversed()) {
      const below = finer === undefined ? undefined : this.#layers[finer];
      const members = dimensions.map((at) => ({ ...keyFrom(keys[at]), codes: below?.codes.get(at) ?? keys[at].codes }));
      const parents = allocateZeros(Int32Array, below ? below.first + below.all.length : 0);
      const groups = group(members, below ? parents.subarray(below.first) : this.cellOfRow);
      const first = size;
      const all = sequence(groups.size, first);
      raise(parents.subarray(below?.first), first);
      const codes = new Map(dimensions.map((at, place) => [at, takeCodes(members[place].codes, groups.firstRows)]));
      this.#layers[cuboid] = { first, all, codes, parents, touched: allocateZeros(Int32Array, all.length + 1) };
      size += all.length;
    }
    this.size = size;
    this.#stamps = allocateZeros(Int32Array, size);

    const column = (codesOf: (layer: Layer, cuboid: number) => Int32Array | number): Int32Array => {
      const codes = allocateZeros(Int32Array, size);
      this.#layers.forEach((layer, cuboid) => {
        const own = codesOf(layer, cuboid);
        if (typeof own === 'number') codes.fill(own, layer.first, layer.first + layer.all.length);
        else codes.set(own, layer.first);
      });
      return codes;
    };
    const dimensions = keys.map((key, at): Coded => {
      const own = packedOf(key);
      const lacksNull = this.#layers.some(({ codes }) => !codes.has(at)) && own.codeOfNull() < 0;
      const values = lacksNull ? PackedValues.concat([own, NULL]) : own;
      const codes = column((layer) => layer.codes.get(at) ?? values.codeOfNull());
      return new PackedCoded(codes, values);
    });
    this.keys = [{ codes: column((_, cuboid) => cuboid), values: [...cuboids.keys()] }, ...dimensions];
  }

  parentsIn(cuboid: number): Int32Array {
    return this.#layers[cuboid].parents;
  }

  /**
   * A list that has each of `cells[start]` up to `cells[end]` once, or each of their `parents`. Where that is quicker,
   * it is all the cuboid's cells. It lasts until this is next asked of that cuboid.
   */
  touchedBy(cuboid: number, cells: Int32Array, start: number, end: number, parents?: Int32Array): Int32Array {
    const { all, touched } = this.#layers[cuboid];
    if (end - start >= all.length) return all;
    const stamps = this.#stamps;
    if (this.#stamp === 2 ** 30) this.#stamp = stamps.fill(0)[0];
    const stamp = ++this.#stamp;
    let count = 0;
    for (let i = start; i < end; i++) {
      const cell = parents ? parents[cells[i]] : cells[i];
      touched[count] = cell;
      count += +(stamps[cell] !== stamp);
      stamps[cell] = stamp;
    }
    return touched.subarray(0, count);
  }

  /** Links each cell of the finest cuboid that has rows to itself, and to the cell that it is in in every other. */
  links(cuboids: readonly Cuboid[]): Pick<Kept, 'groupCount' | 'linkGroups' | 'linkCells'> {
    const groupCount = this.#layers[cuboids.length - 1].all.length;
    const hasRows = new Uint8Array(groupCount);
    const { cellOfRow } = this;
    for (let row = 0; row < cellOfRow.length; row++) hasRows[cellOfRow[row]] = 1;
    const groups = positionsOf(hasRows, 1);
    const cells: Int32Array[] = [];
    for (const [cuboid, { finer }] of [...cuboids.entries()].toReversed())
      cells[cuboid] = finer === undefined ? groups : takeCodes(this.parentsIn(cuboid), cells[finer]);
    const repeated = cells.map(() => groups);
    return { groupCount, linkGroups: concatArrays(Int32Array, repeated), linkCells: concatArrays(Int32Array, cells) };
  }

  /** How many entries panes with these starts can make. */
  mostEntries(starts: readonly number[]): number {
    let most = 0;
    for (const { all } of this.#layers) {
      for (let run = 1; run < starts.length; run++) most += Math.min(all.length, starts[run] - starts[run - 1]);
    }
    return most;
  }
}
