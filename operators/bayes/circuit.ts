/**
 * Variable elimination, run once on symbols. What is left is a flat list of multiply-adds over one array of registers,
 * in which the likelihoods of the observed nodes are the only inputs. Constants are folded and zeros are dropped.
 */
import { concatArrays, withRoom } from '../../protocol/columns/arrays.ts';
import { ValueError, grouped } from '../../protocol/errors.ts';
import { planElimination, withAncestors } from './elimination.ts';
import type { Network } from './network.ts';

/** The most cells in the tables that elimination forms. */
const MOST_CELLS = 2 ** 22;
/** A table that falls below this is scaled up, which no posterior can tell, so that much evidence cannot underflow. */
const TINY = 2 ** -200;

/** A table over some nodes, the last changing fastest. */
interface Factor {
  readonly nodes: readonly number[];
  /** A constant factor's values. For one that varies, 0 in the cells that are always 0. */
  readonly values: Float64Array;
  /** The first register of a factor that varies. */
  readonly start?: number;
}

export type Circuit = ReturnType<typeof circuitOf>;

export function circuitOf(network: Network, target: number, observed: readonly number[]) {
  const { order, size, width } = planElimination(network, target, observed, MOST_CELLS);
  if (size > MOST_CELLS) {
    const [needed, limit] = [size, MOST_CELLS].map(grouped);
    const cause = `it joins ${width} nodes in one table, and needs ${needed} cells or more, where the limit is ${limit}`;
    throw new ValueError(`The network is too wide for exact inference on ${network.nodes[target].name}: ${cause}`);
  }
  const tape = new Tape(network.nodes.map(({ states }) => states.length));
  const inputs = observed.map((node) => tape.input(node));
  const tables = withAncestors(network, [target, ...observed]).map((node): Factor => {
    const { parents, table } = network.nodes[node];
    return { nodes: [...parents, node], values: table };
  });
  let factors = [...tables, ...inputs];
  for (const node of order) {
    const touching = factors.filter(({ nodes }) => nodes.includes(node));
    factors = [...factors.filter(({ nodes }) => !nodes.includes(node)), tape.productOf(touching, node)];
  }
  return circuitFromTape(tape, inputs, tape.stored(tape.productOf(factors)));
}

/** A function of its own, so that `run` does not keep the tape alive. */
function circuitFromTape(tape: Tape, inputs: readonly Factor[], product: Factor) {
  const [registers, terms, steps] = [tape.registers, concatArrays(Int32Array, tape.terms), Int32Array.from(tape.steps)];
  const cellsOf = ({ start = 0, values }: Factor): Float64Array => registers.subarray(start, start + values.length);
  const result = cellsOf(product);
  const posterior = result.slice();
  return {
    /** For each observed node, the likelihood of each of its states. The caller writes them all before each `run`. */
    likelihoods: inputs.map(cellsOf),
    /** The multiply-adds of one run. */
    size: terms.length / 3,
    /** Gives the target's distribution, in the same array each time. */
    run(): Float64Array {
      runSteps(registers, terms, steps);
      let total = 0;
      for (let state = 0; state < result.length; state++) total += result[state];
      if (!(total > 0)) throw new ValueError('The evidence is impossible');
      for (let state = 0; state < result.length; state++) posterior[state] = result[state] / total;
      return posterior;
    },
  };
}

function runSteps(registers: Float64Array, terms: Int32Array, steps: Int32Array): void {
  for (let step = 0, at = 0; step < steps.length; step += 3) {
    let sum = 0;
    let total = 0;
    for (const last = steps[step + 2]; at < last; at += 3) {
      const product = registers[terms[at + 1]] * registers[terms[at + 2]];
      total += product;
      registers[terms[at] >> 1] = sum = sum * (terms[at] & 1) + product;
    }
    if (total < TINY) rescale(registers, steps[step], steps[step + 1]);
  }
}

function rescale(values: Float64Array, start: number, end: number): void {
  let most = 0;
  for (let cell = start; cell < end; cell++) if (values[cell] > most) most = values[cell];
  if (most > 0 && most < TINY) for (let cell = start; cell < end; cell++) values[cell] /= most;
}

const bySize = (a: Factor, b: Factor): number => a.values.length - b.values.length;

/** A circuit in the making. */
class Tape {
  registers: Float64Array = new Float64Array(64);
  /**
   * Three numbers a term: the register that it goes to, and the two to multiply. The first is doubled, and has 1 added
   * if the term continues the sum of the one before.
   */
  readonly terms: Int32Array[] = [];
  /** For each table that is worked out: where its registers start and end, and where its terms end. */
  readonly steps: number[] = [];
  readonly #sizes: readonly number[];
  #used = 0;

  constructor(sizes: readonly number[]) {
    this.#sizes = sizes;
  }

  input(node: number): Factor {
    return this.stored({ nodes: [node], values: new Float64Array(this.#sizes[node]).fill(1) });
  }

  /** The factor, with registers. */
  stored(factor: Factor): Required<Factor> {
    if (factor.start !== undefined) return factor as Required<Factor>;
    const start = this.#used;
    this.registers = withRoom(this.registers, (this.#used += factor.values.length));
    this.registers.set(factor.values, start);
    return { ...factor, start };
  }

  /** Constants meet each other first, and small tables before large ones. */
  productOf(factors: readonly Factor[], summedOut?: number): Factor {
    const one: Factor = { nodes: [], values: Float64Array.of(1) };
    const constants = factors.filter(({ start }) => start === undefined).toSorted(bySize);
    const constant = constants.reduce((a, b) => this.#multiply(a, b), one);
    const rest = [constant, ...factors.filter(({ start }) => start !== undefined)].toSorted(bySize);
    if (rest.length === 1) rest.push(one);
    return rest.reduce((a, b, at) => this.#multiply(a, b, at === rest.length - 1 ? summedOut : undefined));
  }

  #multiply(a: Factor, b: Factor, summedOut?: number): Factor {
    const nodes = [...new Set([...a.nodes, ...b.nodes])].filter((node) => node !== summedOut);
    // With the summed node changing fastest, each cell's terms are consecutive.
    const all = summedOut === undefined ? nodes : [...nodes, summedOut];
    const values = new Float64Array(nodes.reduce((size, node) => size * this.#sizes[node], 1));
    const [into, fromA, fromB] = [nodes, a.nodes, b.nodes].map((some) => this.#cellsOf(some, all));
    if (a.start === undefined && b.start === undefined) {
      into.forEach((cell, at) => (values[cell] += a.values[fromA[at]] * b.values[fromB[at]]));
      rescale(values, 0, values.length);
      return { nodes, values };
    }
    const [aStart, bStart, start] = [a, b, { nodes, values }].map((factor) => this.stored(factor).start);
    const terms = new Int32Array(3 * into.length);
    let count = 0;
    into.forEach((cell, at) => {
      if (a.values[fromA[at]] === 0 || b.values[fromB[at]] === 0) return;
      terms[count++] = 2 * (start + cell) + values[cell];
      values[cell] = 1;
      terms[count++] = aStart + fromA[at];
      terms[count++] = bStart + fromB[at];
    });
    this.terms.push(terms.subarray(0, count));
    this.steps.push(start, start + values.length, (this.steps.at(-1) ?? 0) + count);
    return { nodes, values, start };
  }

  /** For each cell of a table over `all`, the cell that it falls in of a table over `some` of them. */
  #cellsOf(some: readonly number[], all: readonly number[]): Int32Array {
    return all.reduce((cells, node) => {
      const size = this.#sizes[node];
      const at = some.indexOf(node);
      const stride = at < 0 ? 0 : some.slice(at + 1).reduce((product, later) => product * this.#sizes[later], 1);
      return new Int32Array(cells.length * size).map(
        (_, cell) => cells[Math.floor(cell / size)] + stride * (cell % size),
      );
    }, Int32Array.of(0));
  }
}
