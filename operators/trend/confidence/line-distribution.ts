import { atomAt, atomsOfLength, convolve, sortAtoms, type Atoms, type Slack } from '../../shared/probability/atoms.ts';
import { edgeOf } from '../../shared/probability/ladder.ts';
import { linesFromAtoms, type Line } from './beliefs.ts';
import { convolveOnGrid, fiveNumbersOf } from './line-grid.ts';
import { LineSketch, plusTerm } from './line-sketch.ts';
import { Regression, type Carried, type Measure, type Weights } from './regression.ts';

export const MOST_LINES = 65_536;

/** Lines whose numbers differ by no more than this share of the largest are one. */
const ROUNDING = 1e-12;

/** The paper's probabilistic regression line (PRL), and its convolution-based regression (Lemmas 1 and 2). */
export class LineDistribution extends Regression<LineDistribution> {
  readonly ticks: number;
  /** False once it has outgrown 65,536 lines, and is on a grid. Its sketch is exact even then. */
  readonly isExact: boolean;
  /** An atom's x is a slope, and its y an intercept. They are sorted only while exact. */
  readonly #atoms: Atoms;

  /** A line through so many ticks, by default the level one at 0. */
  constructor(ticks = 0, lines: readonly Line[] | Atoms = atomAt(0, 0), isExact = true) {
    super();
    this.ticks = ticks;
    this.isExact = isExact;
    this.#atoms = 'xs' in lines ? lines : mergedLines(atomsFromLines(lines));
  }

  get size(): number {
    return this.#atoms.xs.length;
  }

  /** By rising slope. */
  get atoms(): Atoms {
    return this.isExact ? this.#atoms : sortAtoms(this.#atoms, [0, 0]);
  }

  get lines(): Line[] {
    return linesFromAtoms(this.atoms);
  }

  get sketch(): LineSketch {
    return new LineSketch(this.ticks, fiveNumbersOf(this.#atoms));
  }

  /** P(slope ≥ threshold): the paper's exception query. */
  confidence(threshold: number): number {
    const { xs, probabilities } = this.#atoms;
    const edge = edgeOf(threshold, true, largestOf(xs));
    return xs.reduce((total, slope, at) => (slope > edge ? total + probabilities[at] : total), 0);
  }

  /** ⊗ for any least-squares line, such as one through readings. The measure's probabilities add up to 1. */
  plus(measure: Measure, weights: Weights): LineDistribution {
    return this.step(this.ticks, measure, weights);
  }

  protected step(ticks: number, measure: Measure, weights: Weights, carried?: Carried): LineDistribution {
    const moved = carried ? carry(this.#atoms, carried) : this.#atoms;
    const term = termOf(measure, weights);
    if (this.isExact && moved.xs.length * measure.length <= 64 * MOST_LINES) {
      const exact = convolve(carried ? mergedLines(moved) : moved, term, slackOf(moved, term));
      if (exact.xs.length <= MOST_LINES) return new LineDistribution(ticks, exact);
    }
    const target = plusTerm(fiveNumbersOf(moved), measure, weights);
    return new LineDistribution(ticks, convolveOnGrid(moved, term, target), false);
  }
}

/** Sorted, and each line once. */
export function mergedLines(atoms: Atoms): Atoms {
  return sortAtoms(atoms, slackOf(atoms));
}

export function atomsFromLines(lines: readonly Line[]): Atoms {
  const atoms = atomsOfLength(lines.length);
  lines.forEach(({ slope, intercept, probability }, at) => {
    atoms.xs[at] = slope;
    atoms.ys[at] = intercept;
    atoms.probabilities[at] = probability;
  });
  return atoms;
}

/** What an object adds to a line. */
function termOf(measure: Measure, [onSlope, onIntercept]: Weights): Atoms {
  return atomsFromLines(
    measure.map(({ value, probability }) => ({ slope: onSlope * value, intercept: onIntercept * value, probability })),
  );
}

function largestOf(numbers: Float64Array): number {
  let largest = 0;
  for (let at = 0; at < numbers.length; at++) largest = Math.max(largest, Math.abs(numbers[at]));
  return largest;
}

function slackOf(...all: Atoms[]): Slack {
  return [
    ROUNDING * Math.max(...all.map(({ xs }) => largestOf(xs))),
    ROUNDING * Math.max(...all.map(({ ys }) => largestOf(ys))),
  ];
}

function carry({ xs, ys, probabilities }: Atoms, { slope, intercept }: Carried): Atoms {
  return {
    xs: xs.map((x, at) => slope[0] * x + intercept[0] * ys[at]),
    ys: xs.map((x, at) => slope[1] * x + intercept[1] * ys[at]),
    probabilities,
  };
}
