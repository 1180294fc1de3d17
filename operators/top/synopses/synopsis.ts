import { UsageError, quoted } from '../../../protocol/errors.ts';
import type { TopEntry } from '../answer.ts';
import { listTheSame, type Method } from '../compact-set.ts';
import { MAX_K, METHODS, methodFor, type Question } from '../methods/by-name.ts';
import { joined, oldestIn, rankedFrom, reaches, type Tuple, type Tuples } from './tuples.ts';

export type SynopsisOptions = Question & {
  /** How many of the latest rows the answer is about. */
  readonly window: number;
};

/**
 * The top k of the latest rows of a stream of independent rows. All the synopses give the same answers. This class keeps
 * the window's own compact set; they differ in what they keep so as to find the next one, when a row of it expires.
 */
export abstract class Synopsis<Row = unknown> {
  protected readonly method: Method;
  protected readonly window: number;
  /** The position of the window's oldest row. It is negative until the window is full. */
  protected start: number;
  /** The window's compact set, or all its tuples while it has none. */
  #current: Tuples<Row> = [];
  #isSettled = false;
  #oldest = Infinity;
  #listed: number[] = [];
  #top: TopEntry<Row>[] = [];

  constructor(options: SynopsisOptions) {
    check(options);
    this.method = methodFor(options);
    this.window = options.window;
    this.start = -options.window;
  }

  /** How many tuples it stores, counting each time that one is stored. This is the paper's measure of space. */
  get size(): number {
    return this.#current.length + this.stored;
  }

  /** Adds the next row. True if that changed the listed rows, as EMIT ON CHANGE means it. */
  push(score: number, probability: number, row: Row): boolean {
    if (!(Number.isFinite(score) && typeof probability === 'number' && probability >= 0 && probability <= 1)) {
      const given = `${quoted(score)} and ${quoted(probability)}`;
      throw new UsageError(`A row needs a finite score and a probability from 0 to 1, not ${given}.`);
    }
    if (probability === 0) return false;
    const tuple = { score, probability, position: this.start++ + this.window, row };
    this.add(tuple);
    if (this.#oldest < this.start)
      return this.#answer(this.#isSettled ? this.supply() : joined(this.#current, [tuple]).filter(this.isLive));
    return (!this.#isSettled || reaches(tuple, this.#current)) && this.#answer(joined(this.#current, [tuple]));
  }

  top(): readonly TopEntry<Row>[] {
    return this.#top;
  }

  protected readonly isLive = ({ position }: Tuple<Row>): boolean => position >= this.start;

  protected abstract get stored(): number;

  /** The window has just moved on to take in this tuple. */
  protected abstract add(tuple: Tuple<Row>): void;

  /** Tuples of the window in order of rank: at least its compact set, or all if it has none. */
  protected abstract supply(): Tuples<Row>;

  #answer(tuples: Tuples<Row>): boolean {
    const ranked = rankedFrom(tuples);
    const depth = this.method.settle(ranked, 1);
    const { rows, probabilities } = this.method.listing(ranked);
    this.#isSettled = depth > 0;
    this.#current = depth > 0 ? tuples.slice(0, depth) : tuples;
    this.#oldest = oldestIn(this.#current);
    this.#top = rows.map((place, at) => ({ probability: probabilities[at], row: tuples[place].row }));
    const before = this.#listed;
    this.#listed = rows.map((place) => tuples[place].position);
    return !listTheSame(before, this.#listed, this.method);
  }
}

function check(options: SynopsisOptions): void {
  const { k, window, method = 'PK_TOPK' } = options;
  if (!Number.isInteger(k) || k < 1 || k > MAX_K)
    throw new UsageError(`k must be a whole number from 1 to ${MAX_K}, not ${quoted(k)}.`);
  if (!Number.isSafeInteger(window) || window < 1)
    throw new UsageError(`window must be a whole number of rows from 1 up, not ${quoted(window)}.`);
  if (!METHODS.includes(method))
    throw new UsageError(`method must be one of ${METHODS.join(', ')}, not ${quoted(method)}.`);
  if (options.method === 'PT_K' && !(options.threshold > 0 && options.threshold < 1))
    throw new UsageError(`PT_K needs a threshold above 0 and below 1, not ${quoted(options.threshold)}.`);
}
