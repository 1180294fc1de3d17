/** Shrinks a batch to its sums by cell and pane, in every cuboid. */
import { concatArrays, sequence, takeCodes, takeNumbers, type Coded } from '../../protocol/columns.ts';
import { sortedOrder } from '../front/sorting.ts';
import { bucket, group, keyFrom, type Groups, type Key } from '../keys/grouping.ts';
import { Scratch } from '../scratch.ts';
import { Collapser, type Alternatives } from './collapse.ts';
import type { Cuboid } from './cuboids.ts';
import type { Model, Readings } from './model.ts';
import { divide, joinKept, takeReadings, type TrendPart } from './part.ts';
import type { Windows } from './windows.ts';

/** One cuboid's share of a batch. */
interface Layer {
  /** For each cell, a row of the batch that is in it. */
  readonly cellRows: Int32Array;
  /** For each entry: its cell, the code of its pane, and its sums. */
  readonly cells: Int32Array;
  readonly panes: Int32Array;
  readonly sums: Float64Array;
  /** Set while some object has alternatives in different cells. Coarser cuboids cannot then just add up these sums. */
  readonly alternatives?: Alternatives | undefined;
  /** The doubtful readings that the model may need, each with its entry. */
  readonly kept?: { readonly readings: Readings; readonly entries: Int32Array } | undefined;
}

const [cellScratch, paneScratch, entryScratch] = [0, 1, 2].map(() => new Scratch(Int32Array));

export class Splitter {
  readonly #model: Model;
  readonly #windows: Windows;
  readonly #cuboids: readonly Cuboid[];
  /** One for each number of dimensions: a cuboid's readings have to last while those below it are made. */
  readonly #collapsers: Collapser[] = [];

  constructor(model: Model, windows: Windows, cuboids: readonly Cuboid[]) {
    this.#model = model;
    this.#windows = windows;
    this.#cuboids = cuboids;
  }

  split(
    readings: Readings,
    objects: Int32Array | undefined,
    keys: readonly Coded[],
    owners: number,
  ): (TrendPart | undefined)[] {
    const { length } = readings.times;
    const { panes, ...paneKey } = panesOf(readings.times, this.#windows, paneScratch.take(length));
    const cells = group(keys.map(keyFrom), cellScratch.take(length));
    const entries = group([paneKey, cells], entryScratch.take(length));
    const shape = {
      cellRows: cells.firstRows,
      cells: takeCodes(cells.codes, entries.firstRows),
      panes: takeCodes(paneKey.codes, entries.firstRows),
    };
    const finest = this.#cuboids.length - 1;
    const layers: Layer[] = [];
    const descend = (cuboid: number, layer: Layer): void => {
      layers[cuboid] = layer;
      this.#cuboids.forEach(
        (coarser, at) => coarser.finer === cuboid && descend(at, this.#rollUp(layer, coarser, keys, paneKey.size)),
      );
    };
    const alternatives =
      objects &&
      this.#collapser(keys.length).collapse({ readings, entries: entries.codes, objects }, { size: entries.size });
    descend(finest, { ...shape, ...this.#sum(alternatives ?? { readings, entries: entries.codes }, entries.size) });
    return this.#parts(layers, keys, panes, owners);
  }

  #collapser(dimensions: number): Collapser {
    return (this.#collapsers[dimensions] ??= new Collapser());
  }

  #sum(
    rows: Omit<Alternatives, 'objects'> & Partial<Alternatives>,
    size: number,
  ): Pick<Layer, 'sums' | 'alternatives' | 'kept'> {
    const { readings, entries, objects } = rows;
    const sums = new Float64Array(size * this.#model.entryWidth);
    this.#model.accumulate(readings, { codes: entries, size }, sums);
    const areApart = objects && entries.length > objects.length - 1;
    return {
      sums,
      alternatives: areApart ? { readings, entries, objects } : undefined,
      kept: this.#keep(readings, entries, sums),
    };
  }

  #keep(readings: Readings, entries: Int32Array, sums: Float64Array): Layer['kept'] {
    const model = this.#model;
    if (!model.needsReadings) return undefined;
    const rows = new Int32Array(entries.length);
    let count = 0;
    for (let row = 0; row < rows.length; row++) {
      if (readings.probabilities[row] < 1 && model.needsReadings(sums, entries[row] * model.entryWidth))
        rows[count++] = row;
    }
    return {
      readings: takeReadings(readings, rows.subarray(0, count)),
      entries: takeCodes(entries, rows.subarray(0, count)),
    };
  }

  #rollUp(finer: Layer, { dimensions }: Cuboid, keys: readonly Coded[], paneCount: number): Layer {
    const keyAt = (at: number): Key => ({
      codes: takeCodes(keys[at].codes, finer.cellRows),
      size: keys[at].values.length,
    });
    const cells = group(dimensions.map(keyAt), cellScratch.take(finer.cellRows.length));
    const cellOfFiner = takeCodes(cells.codes, finer.cells);
    const entries = group(
      [
        { codes: finer.panes, size: paneCount },
        { codes: cellOfFiner, size: cells.size },
      ],
      entryScratch.take(finer.cells.length),
    );
    const shape = {
      cellRows: takeCodes(finer.cellRows, cells.firstRows),
      cells: takeCodes(cellOfFiner, entries.firstRows),
      panes: takeCodes(finer.panes, entries.firstRows),
    };
    if (finer.alternatives)
      return {
        ...shape,
        ...this.#sum(this.#collapser(dimensions.length).collapse(finer.alternatives, entries), entries.size),
      };
    const sums = combine(this.#model, finer.sums, entries);
    return {
      ...shape,
      sums,
      kept: finer.kept && this.#keep(finer.kept.readings, takeCodes(entries.codes, finer.kept.entries), sums),
    };
  }

  /** Lays the layers end to end, and deals them out. */
  #parts(
    layers: readonly Layer[],
    keys: readonly Coded[],
    panes: Float64Array,
    owners: number,
  ): (TrendPart | undefined)[] {
    const joined = (part: (layer: Layer, cuboid: number) => Int32Array): Int32Array =>
      concatArrays(Int32Array, layers.map(part));
    const filled = ({ cellRows }: Layer, code: number): Int32Array => new Int32Array(cellRows.length).fill(code);
    const cellKeys = keys.map(({ codes, values }, at): Coded => {
      const withNull = values.includes(null) ? values : [...values, null];
      const isKept = (cuboid: number): boolean => this.#cuboids[cuboid].dimensions.includes(at);
      const rolledUp = withNull.indexOf(null);
      return {
        codes: joined((layer, cuboid) => (isKept(cuboid) ? takeCodes(codes, layer.cellRows) : filled(layer, rolledUp))),
        values: withNull,
      };
    });
    let cellsBefore = 0;
    const cells = layers.map((layer) => {
      const shifted = layer.cells.map((cell) => cellsBefore + cell);
      cellsBefore += layer.cellRows.length;
      return shifted;
    });
    const paneCodes = joined((layer) => layer.panes);
    const whole: TrendPart = {
      keys: [{ codes: joined(filled), values: [...layers.keys()] }, ...cellKeys],
      cells: concatArrays(Int32Array, cells),
      panes: takeNumbers(panes, paneCodes),
      sums: concatArrays(
        Float64Array,
        layers.map(({ sums }) => sums),
      ),
      kept: joinKept(
        layers.flatMap(({ kept }, cuboid) =>
          kept ? [{ ...kept.readings, cells: takeCodes(cells[cuboid], kept.entries) }] : [],
        ),
      ),
    };
    const ranks = new Int32Array(panes.length);
    sortedOrder(panes).forEach((code, rank) => (ranks[code] = rank));
    const order =
      panes.length > 1
        ? bucket({ codes: takeCodes(ranks, paneCodes), size: panes.length }).rows
        : sequence(paneCodes.length);
    return divide(whole, this.#model.entryWidth, owners, order).map((share) => share?.part);
  }
}

function combine(model: Model, finer: Float64Array, { codes, size }: Groups): Float64Array {
  const width = model.entryWidth;
  const sums = new Float64Array(size * width);
  for (let entry = 0; entry < codes.length; entry++) model.combine(sums, codes[entry] * width, finer, entry * width);
  return sums;
}

/** Gives each row the code of its pane. Neighbouring rows mostly share one. */
function panesOf(times: Float64Array, windows: Windows, codes: Int32Array): Key & { panes: Float64Array } {
  const panes: number[] = [];
  /** Made only once a row steps back in time. */
  let known: Map<number, number> | undefined;
  for (let row = 0; row < times.length;) {
    const { pane, start, end } = windows.paneOf(times[row]);
    if (!known && pane < panes[panes.length - 1]) known = new Map(panes.map((each, code) => [each, code]));
    const code = known?.get(pane) ?? (pane === panes.at(-1) ? panes.length : panes.push(pane)) - 1;
    known?.set(pane, code);
    do codes[row++] = code;
    while (row < times.length && times[row] < end && times[row] >= start);
  }
  return { codes, size: panes.length, panes: Float64Array.from(panes) };
}
