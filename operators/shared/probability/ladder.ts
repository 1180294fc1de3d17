/** P(sum > threshold), between bounds that always hold. Each rung costs more than the last, and says more. */
import { UNKNOWN, exactly, narrowed, widthOf, type Bracket, type Effort } from './bracket.ts';
import { bracketFromShape, cantelliTail, shapeOf } from './inequalities.ts';
import { latticeOf } from './lattice.ts';
import { listSum, massAbove, meetInTheMiddle } from './listing.ts';
import { casesOf, type Case } from './outliers.ts';
import { fourierBrackets } from './spectrum.ts';
import { firstAtomOf, hasFewWorlds, isDiscrete, type Sum } from './sum.ts';
import { TIE } from './ties.ts';

/** The budget of one question: for the spectrum, and apart from that for exact convolution. */
const STEPS = 2 ** 25;
const STEPS_AN_OUTCOME = 512;
const EXACT_STEPS = 2 ** 25;
const MOST_DEGREE = 2 ** 16;
/** With a precision, the degree may rise to this over it. */
const DEGREE_BY_PRECISION = 8;
/** Exact convolution is tried early if it is cheap, and otherwise once the spectrum gets no further. */
const [CHEAP_AT, STALLS_FROM] = [128, 1024];
const [CHEAP_STEPS, CHEAP_TERMS] = [2 ** 18, 28];

/** What is left of a sum by rounding, as a share of what was added up. */
const ROUNDING = 1e-12;

export interface Goal {
  /** The most that the bracket may be wide. */
  readonly precision?: number | undefined;
  /** Whether a bracket says enough. By default, one of that precision does. */
  readonly isMet?: (bracket: Bracket) => boolean;
  /** Whether a bracket shows that the number will not be used at all. */
  readonly isRuledOut?: (bracket: Bracket) => boolean;
}

/** One question, and what may still be spent on it. */
interface Climb {
  readonly threshold: number;
  readonly edge: number;
  readonly spectrum: Effort;
  readonly exact: Effort;
  readonly degree: number;
}

/** A number this near a threshold is tied with it. `size` is that of what was added up. */
function tieAt(threshold: number, size: number): number {
  return Math.max(TIE * Math.abs(threshold) + ROUNDING * size, 1e-300);
}

/** The point that a number has to be above, to count as above the threshold or, with `orEqual`, as not below it. */
export function edgeOf(threshold: number, orEqual: boolean, size: number): number {
  return Number.isFinite(threshold) ? threshold + (orEqual ? -1 : 1) * tieAt(threshold, size) : threshold;
}

/** The first rung, which needs no terms: the paper's pruning. Its estimate is the mean of its bounds. */
export function bracketFromSketch(
  mean: number,
  variance: number,
  size: number,
  threshold: number,
  orEqual: boolean,
): Bracket {
  if (variance === 0) return exactly(+(mean > edgeOf(threshold, orEqual, size)));
  const tie = tieAt(threshold, size);
  const low = 1 - cantelliTail(mean - threshold - tie, variance);
  const high = cantelliTail(threshold - tie - mean, variance);
  return { low, estimate: (low + high) / 2, high, method: 'cantelli' };
}

/** Climbs until the goal is met or the budget is spent. Either way, the bracket holds. */
export function chanceAbove(sum: Sum, threshold: number, orEqual: boolean, goal: Goal): Bracket {
  const { precision = 1, isMet = (bracket) => widthOf(bracket) <= precision } = goal;
  const hasTies = sum.variance === 0 && (!sum.hasNoise || firstAtomOf(sum) > 0);
  const degree = Math.max(MOST_DEGREE, DEGREE_BY_PRECISION / precision);
  const climb = {
    threshold,
    edge: hasTies ? edgeOf(threshold, orEqual, sum.size) : threshold,
    spectrum: { steps: STEPS + STEPS_AN_OUTCOME * sum.values.length + 32 * degree },
    exact: { steps: EXACT_STEPS },
    degree,
  };
  let known = UNKNOWN;
  for (const bracket of rungs(sum, climb)) {
    known = narrowed(known, bracket);
    if (widthOf(known) === 0 || isMet(known)) break;
  }
  return known;
}

function* rungs(sum: Sum, climb: Climb): Generator<Bracket, void> {
  const { edge, threshold } = climb;
  const atoms = hasFewWorlds(sum) ? listSum(sum, { steps: Infinity }) : undefined;
  if (atoms) {
    climb.spectrum.steps -= 16 * atoms.xs.length;
    return yield exactly(massAbove(atoms, edge, threshold));
  }
  const shape = shapeOf(sum);
  // Past the range of doubles, nothing can be said.
  if (!(shape.third < Infinity && shape.variance ** 1.5 > 0)) return;
  yield bracketFromShape(shape, edge);

  const cases = casesOf(sum);
  if (cases) return yield* mixture(cases, climb);

  // Equal values merge, so many worlds may still make a short list. Only trying tells, and `mostTerms` says when to.
  const convolve = (effort: Effort, mostTerms: number): number | undefined => {
    const lattice = latticeOf(sum, shape, effort);
    if (lattice) return massAbove(lattice, edge);
    if (sum.starts.length > mostTerms) return undefined;
    if (isDiscrete(sum)) return meetInTheMiddle(sum, edge, effort);
    const listed = listSum(sum, effort);
    return listed && massAbove(listed, edge, threshold);
  };
  let [width, hasStalled] = [1, false];
  for (const { degree, bracket } of fourierBrackets(sum, shape, edge, climb.degree, climb.spectrum)) {
    yield bracket;
    // Twice the degree halves the width, but for atoms near the edge. Those are what convolution is good at.
    const stalls: boolean = !hasStalled && degree >= STALLS_FROM && widthOf(bracket) > 0.75 * width;
    [width, hasStalled] = [widthOf(bracket), hasStalled || stalls];
    if (!stalls && degree !== CHEAP_AT) continue;
    const exact = stalls ? convolve(climb.exact, Infinity) : convolve({ steps: CHEAP_STEPS }, CHEAP_TERMS);
    if (exact !== undefined) return yield exactly(exact);
  }
  const exact = hasStalled ? undefined : convolve(climb.exact, 2 * CHEAP_TERMS);
  if (exact !== undefined) yield exactly(exact);
}

/** Climbs a ladder for each case, always the one that leaves most open. */
function* mixture(cases: readonly Case[], climb: Climb): Generator<Bracket, void> {
  const ladderOf = function* (each: Case): Generator<Bracket, void> {
    const sum = each.sum();
    climb.spectrum.steps -= 32 * sum.values.length + 1024;
    yield* rungs(sum, climb);
  };
  const all = cases.map((each) => ({ probability: each.probability, ladder: ladderOf(each), known: UNKNOWN }));
  type Climber = (typeof all)[number];
  const doubtOf = ({ probability, known }: Climber): number => probability * widthOf(known);
  const total = (part: 'low' | 'estimate' | 'high'): number =>
    all.reduce((sum, { probability, known }) => sum + probability * known[part], 0);

  for (const open = new Set(all); open.size > 0 && climb.spectrum.steps > 0;) {
    const widest = [...open].reduce((a, b) => (doubtOf(b) > doubtOf(a) ? b : a));
    const { value } = widest.ladder.next();
    climb.spectrum.steps -= 16 * all.length;
    if (value) widest.known = narrowed(widest.known, value);
    if (!value || doubtOf(widest) === 0) open.delete(widest);
    const [low, high] = [total('low'), total('high')];
    yield low === high ? exactly(low) : { low, estimate: total('estimate'), high, method: 'conditioned' };
  }
}
