/** Distributions on finitely many points of the plane, and their convolution. */
import { sequence, takeNumbers } from '../../../protocol/columns/arrays.ts';

/** Sorted by x, then by y. */
export type Atoms = {
  readonly xs: Float64Array;
  readonly ys: Float64Array;
  readonly probabilities: Float64Array;
};

/** Points that are no further apart than this, in x and in y, are one. */
export type Slack = readonly [x: number, y: number];

/** Room for some atoms. */
export function atomsOfLength(length: number): Atoms {
  const all = new Float64Array(3 * length);
  return { xs: all.subarray(0, length), ys: all.subarray(length, 2 * length), probabilities: all.subarray(2 * length) };
}

function mapAtoms({ xs, ys, probabilities }: Atoms, change: (column: Float64Array) => Float64Array): Atoms {
  return { xs: change(xs), ys: change(ys), probabilities: change(probabilities) };
}

export function sliceAtoms(atoms: Atoms, start: number, end: number): Atoms {
  return mapAtoms(atoms, (column) => column.subarray(start, end));
}

export function atomAt(x: number, y: number): Atoms {
  return { xs: Float64Array.of(x), ys: Float64Array.of(y), probabilities: Float64Array.of(1) };
}

/** The distribution of the sum of two independent points. `term` need not be sorted. */
export function convolve(atoms: Atoms, term: Atoms, slack: Slack): Atoms {
  const shifted = (start: number, end: number): Shifted => {
    if (end - start === 1) return { atoms, x: term.xs[start], y: term.ys[start], weight: term.probabilities[start] };
    const middle = (start + end) >> 1;
    return { atoms: merge(shifted(start, middle), shifted(middle, end), slack), x: 0, y: 0, weight: 1 };
  };
  const whole = shifted(0, term.xs.length);
  return whole.atoms === atoms ? merge(whole, NOTHING, slack) : whole.atoms;
}

/** Puts any points in order, and makes one of those that are the same. */
export function sortAtoms(atoms: Atoms, slack: Slack): Atoms {
  const { xs, ys } = atoms;
  const order = sequence(xs.length).toSorted((a, b) =>
    Math.abs(xs[a] - xs[b]) <= slack[0] ? ys[a] - ys[b] : xs[a] - xs[b],
  );
  const sorted = mapAtoms(atoms, (column) => takeNumbers(column, order));
  return merge({ atoms: sorted, x: 0, y: 0, weight: 1 }, NOTHING, slack);
}

/** Atoms moved by (x, y), with their probabilities times `weight`. */
type Shifted = { readonly atoms: Atoms; readonly x: number; readonly y: number; readonly weight: number };

const NOTHING: Shifted = { atoms: atomsOfLength(0), x: 0, y: 0, weight: 0 };

function merge(a: Shifted, b: Shifted, [xSlack, ySlack]: Slack): Atoms {
  const { xs: aXs, ys: aYs, probabilities: aProbabilities } = a.atoms;
  const { xs: bXs, ys: bYs, probabilities: bProbabilities } = b.atoms;
  const merged = atomsOfLength(aXs.length + bXs.length);
  const { xs, ys, probabilities } = merged;
  let count = 0;
  for (let i = 0, j = 0; i < aXs.length || j < bXs.length;) {
    let isFromA = j === bXs.length;
    if (!isFromA && i < aXs.length) {
      const lead = aXs[i] + a.x - (bXs[j] + b.x);
      isFromA = Math.abs(lead) <= xSlack ? aYs[i] + a.y <= bYs[j] + b.y : lead < 0;
    }
    const x = isFromA ? aXs[i] + a.x : bXs[j] + b.x;
    const y = isFromA ? aYs[i] + a.y : bYs[j] + b.y;
    const probability = isFromA ? aProbabilities[i++] * a.weight : bProbabilities[j++] * b.weight;
    if (count > 0 && Math.abs(x - xs[count - 1]) <= xSlack && Math.abs(y - ys[count - 1]) <= ySlack)
      probabilities[count - 1] += probability;
    else if (probability > 0) {
      xs[count] = x;
      ys[count] = y;
      probabilities[count++] = probability;
    }
  }
  return sliceAtoms(merged, 0, count);
}
