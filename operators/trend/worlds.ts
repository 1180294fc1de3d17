/** A line by its definition: over the worlds of a cell's doubtful readings, listed or sampled. */
import { seededRandom } from '../shared/probability/random.ts';
import { TIE } from '../shared/probability/ties.ts';
import { countUpTo } from '../shared/windows/span.ts';
import { endOfObject, type Rows } from './kept.ts';
import { varianceOf } from './model.ts';
import { MOMENTS, anchorAndAdd } from './moments.ts';
import { Sketch } from './sketch.ts';

/** This many doubtful readings make 4,096 worlds. */
export const MOST_LISTED = 12;
const SAMPLES = 2048;
/** Objects less likely than this are not asked one by one whether they are in a sample. */
const RARE = 1 / 16;

/** Is called for each world, with its moments and its weight. */
type Visitor = (moments: Float64Array, at: number, weight: number) => void;

/** Visits the line of each world that has one. x is (time − `origin`) / `unit` + 1. */
export function fitting(origin: number, unit: number, visit: (line: Sketch, weight: number) => void): Visitor {
  const line = new Sketch();
  return (moments, at, weight) => {
    if (line.fit(moments, at, origin, unit)) visit(line, weight);
  };
}

/** The rows [start, end), of which one is there with `probability`. */
interface Choice {
  readonly start: number;
  readonly end: number;
  readonly probability: number;
}

export class Worlds {
  /** It may be Infinity. */
  readonly count: number = 1;
  readonly #rows: Rows;
  readonly #choices: Choice[] = [];
  /** The moments of the readings that are in every world. */
  readonly #certain = new Float64Array(MOMENTS);

  /** `others` starts with the moments of some more readings, which are certain. */
  constructor(rows: Rows, others?: Float64Array) {
    this.#rows = rows;
    if (others) this.#certain.set(others.subarray(0, MOMENTS));
    for (let start = 0, end = 0; start < rows.times.length; start = end) {
      end = endOfObject(rows, start);
      let probability = 0;
      for (let row = start; row < end; row++) probability += rows.probabilities[row];
      if (probability > 1 - TIE) probability = 1;
      const ways = end - start + +(probability < 1);
      this.count *= ways;
      if (ways === 1) this.#add(this.#certain, 0, start);
      else this.#choices.push({ start, end, probability });
    }
  }

  list(visit: Visitor): void {
    const choices = this.#choices;
    const { probabilities } = this.#rows;
    const stack = new Float64Array((choices.length + 1) * MOMENTS);
    const branch = (depth: number, at: number, weight: number): void => {
      if (depth === choices.length) return visit(stack, at, weight);
      const { start, end, probability } = choices[depth];
      if (probability < 1) branch(depth + 1, at, weight * (1 - probability));
      for (let row = start; row < end; row++) {
        for (let i = at; i < at + MOMENTS; i++) stack[i + MOMENTS] = stack[i];
        this.#add(stack, at + MOMENTS, row);
        branch(depth + 1, at + MOMENTS, weight * probabilities[row]);
      }
    };
    stack.set(this.#certain);
    branch(0, 0, 1);
  }

  /** The objects are put in an order of their own, so that the samples do not depend on how the input was cut. */
  sample(samples: number, visit: Visitor): void {
    const { times, probabilities, means } = this.#rows;
    const choices = this.#choices.toSorted(
      ({ start: a }, { start: b }) => times[a] - times[b] || means[a] - means[b] || probabilities[a] - probabilities[b],
    );
    const common = choices.filter(({ probability }) => probability >= RARE);
    const rare = choices.filter(({ probability }) => probability < RARE);
    // The wait for the next rare object that is there is exponential, in the sum of these hazards.
    let total = 0;
    const hazards = Float64Array.from(rare, ({ probability }) => (total -= Math.log1p(-probability)));
    const random = seededRandom(choices.length);
    const moments = new Float64Array(MOMENTS);
    const choose = ({ start, end }: Choice, share: number): void => {
      let row = start;
      while (row < end - 1 && (share -= probabilities[row]) >= 0) row++;
      this.#add(moments, 0, row);
    };
    for (let sample = 0; sample < samples; sample++) {
      for (let i = 0; i < MOMENTS; i++) moments[i] = this.#certain[i];
      for (let at = 0; at < common.length; at++) {
        const share = random();
        if (share < common[at].probability) choose(common[at], share);
      }
      for (let passed = 0; passed < total;) {
        const at = countUpTo(hazards, passed - Math.log(1 - random()), true);
        if (at === rare.length) break;
        choose(rare[at], random() * rare[at].probability);
        passed = hazards[at];
      }
      visit(moments, 0, 1 / samples);
    }
  }

  #add(moments: Float64Array, at: number, row: number): void {
    const rows = this.#rows;
    anchorAndAdd(moments, at, rows.times[row], rows.means[row], 1, varianceOf(rows, row));
  }
}

/** Sets the five numbers of the sketch, over the worlds that have a line. `certain` starts with the other readings' moments. */
export function sketchOverWorlds(certain: Float64Array, doubtful: Rows, origin: number, unit: number, sketch: Sketch) {
  // Running means, and sums of squares about them, to which each line adds its own spread.
  const mixture = { weight: 0, slope: 0, intercept: 0, slopeSquares: 0, interceptSquares: 0, products: 0 };
  const visit = fitting(origin, unit, (line, weight) => {
    if (weight === 0) return;
    mixture.weight += weight;
    const [bySlope, byIntercept] = [line.slope - mixture.slope, line.intercept - mixture.intercept];
    const share = weight / mixture.weight;
    mixture.slope += share * bySlope;
    mixture.intercept += share * byIntercept;
    mixture.slopeSquares += weight * ((1 - share) * bySlope * bySlope + line.slopeVariance);
    mixture.interceptSquares += weight * ((1 - share) * byIntercept * byIntercept + line.interceptVariance);
    mixture.products += weight * ((1 - share) * bySlope * byIntercept + line.covariance);
  });
  const worlds = new Worlds(doubtful, certain);
  if (doubtful.times.length <= MOST_LISTED) worlds.list(visit);
  else worlds.sample(SAMPLES, visit);
  // With no lines at all, the sketch stays as it is.
  if (mixture.weight === 0) return;
  sketch.slope = mixture.slope;
  sketch.intercept = mixture.intercept;
  sketch.slopeVariance = mixture.slopeSquares / mixture.weight;
  sketch.interceptVariance = mixture.interceptSquares / mixture.weight;
  sketch.covariance = mixture.products / mixture.weight;
}
