import { ValueError } from '../../protocol/errors.ts';
import { TIE } from '../shared/probability/ties.ts';
import { circuitOf, type Circuit } from './circuit.ts';
import { listOf, trueStateOf, type Network } from './network.ts';

/**
 * What is known of a node: its state, by name or as a truth value; a likelihood for each of its states; or for a node
 * that is true or false, a number v from 0 to 1, which is Pearl's virtual evidence with the likelihoods (v, 1 − v).
 */
export type Evidence = string | boolean | number | ArrayLike<number>;

/** One question to a network, compiled: the distribution of `target`, given evidence on each of `observed`. */
export class Inference {
  readonly states: readonly string[];
  readonly #network: Network;
  readonly #target: number;
  readonly #observed: readonly number[];
  /** For each observed node, its state that is true, or -1 unless its states are true and false. */
  readonly #trueStates: readonly number[];
  readonly #circuit: Circuit;
  #prior: Float64Array | undefined;

  /** A node may be observed more than once, and its likelihoods then multiply. */
  constructor(network: Network, target: string, observed: readonly string[] = []) {
    this.#network = network;
    this.#target = network.nodeNamed(target);
    this.#observed = observed.map((name) => network.nodeNamed(name));
    this.#trueStates = this.#observed.map((node) => trueStateOf(network.nodes[node].states));
    this.#circuit = circuitOf(network, this.#target, this.#observed);
    this.states = network.nodes[this.#target].states;
  }

  /** The multiply-adds that one posterior takes. */
  get size(): number {
    return this.#circuit.size;
  }

  /** The probability of each of `states`. The array is written again by the next call. */
  posterior(evidence: readonly Evidence[] = []): Float64Array {
    const count = this.#observed.length;
    if (evidence.length !== count) throw new ValueError(`Expected evidence on ${count} nodes, not ${evidence.length}`);
    for (let at = 0; at < count; at++) this.observe(at, evidence[at]);
    return this.#circuit.run();
  }

  /** The place of one of the target's states in a posterior. */
  indexOf(state: string | boolean): number {
    return this.#network.stateOf(this.#target, state);
  }

  /** The state with the highest P(state | evidence). Of equals, the first. */
  map(evidence: readonly Evidence[]): string {
    return this.#best(this.posterior(evidence));
  }

  /** The state with the highest P(evidence | state), among those that can occur. */
  mle(evidence: readonly Evidence[]): string {
    this.#prior ??= new Inference(this.#network, this.#network.nodes[this.#target].name).posterior();
    return this.#best(this.posterior(evidence), this.#prior);
  }

  /** Whether the `at`-th observed node is true or false, so that a number is evidence on it. */
  takesNumbers(at: number): boolean {
    return this.#trueStates[at] >= 0;
  }

  /** Fails for evidence that the `at`-th observed node cannot take. */
  observe(at: number, evidence: Evidence): void {
    const likelihoods = this.#circuit.likelihoods[at];
    if (typeof evidence === 'number') {
      const trueState = this.#trueStates[at];
      if (trueState < 0) this.#refuse(at, 'is a number, but the node is not true or false');
      if (!(evidence >= 0 && evidence <= 1)) this.#refuse(at, 'is not a number from 0 to 1');
      likelihoods[trueState] = evidence;
      likelihoods[1 - trueState] = 1 - evidence;
    } else if (typeof evidence === 'object') {
      if (!copyScaled(evidence, likelihoods)) this.#refuse(at, 'is not a likelihood of 0 or more for each state');
    } else likelihoods.fill(0)[this.#network.stateOf(this.#observed[at], evidence)] = 1;
  }

  #refuse(at: number, problem: string): never {
    const { name, states } = this.#network.nodes[this.#observed[at]];
    throw new ValueError(`The evidence on ${name} ${problem}. Its states are ${listOf(states)}`);
  }

  #best(posterior: Float64Array, prior?: Float64Array): string {
    let [best, highest] = [0, 0];
    for (let state = 0; state < posterior.length; state++) {
      const score = posterior[state] / (prior?.[state] ?? 1);
      if (score > highest * (1 + TIE)) [best, highest] = [state, score];
    }
    return this.states[best];
  }
}

/** Only the ratios of likelihoods count, so they are scaled to keep their products in range. False if they are no likelihoods. */
function copyScaled(from: ArrayLike<number>, into: Float64Array): boolean {
  let sum = from.length === into.length ? 0 : NaN;
  for (let state = 0; state < into.length; state++) sum += (into[state] = from[state]) >= 0 ? into[state] : NaN;
  if (sum > 1 || (sum > 0 && sum < 2 ** -20)) for (let state = 0; state < into.length; state++) into[state] /= sum;
  return sum < Infinity;
}
