/**
 * Convolution once there are too many lines to list. The lines in a square of a grid become one, at their mean, and
 * all are then stretched to the true five numbers. So no term is lost for being smaller than a square.
 */
import { atomsOfLength, sliceAtoms, type Atoms } from '../../shared/probability/atoms.ts';
import type { FiveNumbers } from './line-sketch.ts';

/** Squares to a standard deviation: of the slope, and of the part of the intercept that the slope leaves open. */
const [COLUMNS_A_SD, ROWS_A_SD] = [16, 2];
/** The outermost squares take all that lies beyond this many standard deviations. */
const REACH = 5;
const [COLUMNS, ROWS] = [2 * REACH * COLUMNS_A_SD, 2 * REACH * ROWS_A_SD];

/** For each square: its probability, and the sums of probability × x and × y. */
const squares = new Float64Array(3 * COLUMNS * ROWS);

/** An atom's x is a slope, and its y an intercept. */
export function fiveNumbersOf({ xs, ys, probabilities }: Atoms): FiveNumbers {
  let [total, slope, intercept, slopeVariance, interceptVariance, covariance] = [0, 0, 0, 0, 0, 0];
  for (let at = 0; at < xs.length; at++) {
    total += probabilities[at];
    slope += probabilities[at] * (xs[at] - xs[0]);
    intercept += probabilities[at] * (ys[at] - ys[0]);
  }
  [slope, intercept] = [xs[0] + slope / total, ys[0] + intercept / total];
  for (let at = 0; at < xs.length; at++) {
    const weight = probabilities[at] / total;
    slopeVariance += weight * (xs[at] - slope) ** 2;
    interceptVariance += weight * (ys[at] - intercept) ** 2;
    covariance += weight * (xs[at] - slope) * (ys[at] - intercept);
  }
  return { slope, intercept, slopeVariance, interceptVariance, covariance };
}

/** With u and v of variance 1 and uncorrelated, the slope is `width` × u, and the intercept `lean` × u + `height` × v. */
export function axesOf({ slopeVariance, interceptVariance, covariance }: FiveNumbers) {
  const width = Math.sqrt(slopeVariance);
  const lean = width > 0 ? covariance / width : 0;
  const open = interceptVariance - lean * lean;
  return { width, lean, height: open > 1e-12 * interceptVariance ? Math.sqrt(open) : 0 };
}

const inverse = (length: number): number => (length > 0 ? 1 / length : 0);

/** The sum of `atoms` and `term`, which has the five numbers `target`. The result is not sorted. */
export function convolveOnGrid(atoms: Atoms, term: Atoms, target: FiveNumbers): Atoms {
  const { xs, ys, probabilities } = atoms;
  const { width, lean, height } = axesOf(target);
  const [perWidth, perHeight] = [inverse(width), inverse(height)];
  squares.fill(0);
  for (let outcome = 0; outcome < term.xs.length; outcome++) {
    const dx = term.xs[outcome] - target.slope;
    const dy = term.ys[outcome] - target.intercept;
    const weight = term.probabilities[outcome];
    for (let at = 0; at < xs.length; at++) {
      const u = (xs[at] + dx) * perWidth;
      const v = (ys[at] + dy - lean * u) * perHeight;
      const column = ((u < -REACH ? 0 : u > REACH - 0.01 ? 2 * REACH - 0.01 : u + REACH) * COLUMNS_A_SD) | 0;
      const row = ((v < -REACH ? 0 : v > REACH - 0.01 ? 2 * REACH - 0.01 : v + REACH) * ROWS_A_SD) | 0;
      const square = 3 * (column * ROWS + row);
      const probability = probabilities[at] * weight;
      squares[square] += probability;
      squares[square + 1] += probability * u;
      squares[square + 2] += probability * v;
    }
  }
  return stretch(meansOfSquares(), target);
}

/** Squares that are all but empty are left out. */
function meansOfSquares(): Atoms {
  const means = atomsOfLength(COLUMNS * ROWS);
  let count = 0;
  for (let square = 0; square < squares.length; square += 3) {
    if (!(squares[square] > 1e-30)) continue;
    means.xs[count] = squares[square + 1] / squares[square];
    means.ys[count] = squares[square + 2] / squares[square];
    means.probabilities[count++] = squares[square];
  }
  return sliceAtoms(means, 0, count);
}

function stretch(atoms: Atoms, target: FiveNumbers): Atoms {
  const { xs, ys } = atoms;
  const own = fiveNumbersOf(atoms);
  const [from, to] = [axesOf(own), axesOf(target)];
  const [perWidth, perHeight] = [inverse(from.width), inverse(from.height)];
  for (let at = 0; at < xs.length; at++) {
    const u = (xs[at] - own.slope) * perWidth;
    const v = (ys[at] - own.intercept - from.lean * u) * perHeight;
    xs[at] = target.slope + to.width * u;
    ys[at] = target.intercept + to.lean * u + to.height * v;
  }
  return atoms;
}
