/** The elements of one stream that an owner holds, from which it makes the windows. */
import { takeNumbers } from '../../protocol/columns/arrays.ts';
import { sortedOrder } from '../../protocol/columns/sorting.ts';
import { gatherElements, type Elements } from '../../protocol/formats/rdf/elements.ts';
import { GENERATED_AT } from '../../protocol/terms/vocabulary.ts';
import { cached } from '../shared/cached.ts';
import { countUpTo } from '../shared/windows/span.ts';
import type { TermDictionary } from './dictionary.ts';
import { Graph } from './graph.ts';

/** Elements in time order. */
export type Block = { readonly elements: Elements; readonly times: Float64Array };

/** The chosen elements of some blocks as one, or undefined if there are none. Equal times keep their order. */
export function mergeBlocks(blocks: Block[], isChosen: (time: number, block: number) => boolean): Block | undefined {
  const [from, rows, chosen]: number[][] = [[], [], []];
  blocks.forEach(({ times }, block) =>
    times.forEach((time, row) => isChosen(time, block) && [from.push(block), rows.push(row), chosen.push(time)]),
  );
  if (chosen.length === 0) return undefined;
  const times = new Float64Array(chosen);
  const order = sortedOrder(times);
  const sources = blocks.map(({ elements }) => elements);
  const inOrder = (numbers: number[]): Int32Array => order.map((at) => numbers[at]);
  return { elements: gatherElements(sources, inOrder(rows), inOrder(from)), times: takeNumbers(times, order) };
}

const termsIn = ({ elements }: Block): number => elements.keys.length + elements.nested.length / 3;

export class StreamLog {
  readonly blocks: Block[] = [];
  /** How many terms its blocks have. */
  size = 0;
  /** Blocks keep their own codes, so the dictionary can forget at any time. These are found again when needed. */
  #ids = new WeakMap<Block, Int32Array>();
  readonly #dictionary: TermDictionary;

  /** Each of `copies` has all the elements of any time that it has. */
  constructor(dictionary: TermDictionary, copies: Block[]) {
    this.#dictionary = dictionary;
    const holders = new Map<number, number>();
    this.add(mergeBlocks(copies, (time, block) => cached(holders, time, () => block) === block));
  }

  add(block: Block | undefined): void {
    if (!block) return;
    this.blocks.push(block);
    this.size += termsIn(block);
  }

  dropBefore(time: number): void {
    const kept = this.blocks.findIndex(({ times }) => times[times.length - 1] >= time);
    for (const block of this.blocks.splice(0, kept < 0 ? Infinity : kept)) this.size -= termsIn(block);
  }

  forgetIds(): void {
    this.#ids = new WeakMap();
  }

  /** The time of the first element from `time` on. */
  firstFrom(time: number): number {
    const times = this.blocks.find((block) => block.times[block.times.length - 1] >= time)?.times;
    return times ? times[countUpTo(times, time, false)] : Infinity;
  }

  window(from: number, to: number): Graph {
    const stretches = [];
    let [elements, quads] = [0, 0];
    for (const block of this.blocks) {
      if (block.times[0] >= to) break;
      const [first, end] = [countUpTo(block.times, from, false), countUpTo(block.times, to, false)];
      if (first < end) stretches.push({ block, first, end, element: elements, quad: quads });
      elements += end - first;
      quads += (block.elements.starts[end] - block.elements.starts[first]) / 3;
    }
    const [subjects, predicates, objects, graphs] = [0, 1, 2, 3].map(() => new Int32Array(quads));
    const [names, dates] = [new Int32Array(elements), new Int32Array(elements)];
    for (const stretch of stretches) {
      const { triples, starts, nested, graphs: nameCodes, dates: dateCodes } = stretch.block.elements;
      const ids = cached(this.#ids, stretch.block, () => this.#dictionary.ofCodebook(stretch.block.elements));
      const zero = nested.length / 3;
      for (let { first: row, element, quad } = stretch; row < stretch.end; row++, element++) {
        const name = (names[element] = ids[zero + nameCodes[row]]);
        dates[element] = ids[zero + dateCodes[row]];
        for (let at = starts[row]; at < starts[row + 1]; at += 3, quad++) {
          subjects[quad] = ids[zero + triples[at]];
          predicates[quad] = ids[zero + triples[at + 1]];
          objects[quad] = ids[zero + triples[at + 2]];
          graphs[quad] = name;
        }
      }
    }
    const window = new Graph([subjects, predicates, objects, graphs], names, false);
    window.dates = [names, new Int32Array(elements).fill(this.#dictionary.ofKey(GENERATED_AT)), dates, names];
    return window;
  }
}
