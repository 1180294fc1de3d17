/** A line's sketch by its definition: over the worlds of a cell's doubtful readings, listed or sampled. */
import { seededRandom } from '../probability/random.ts';
import { varianceOf, type Readings } from './model.ts';
import { MOMENTS, anchorAndAdd } from './moments.ts';
import { Sketch } from './sketch.ts';

/** This many doubtful readings make 4,096 worlds. */
export const MOST_LISTED = 12;
const SAMPLES = 2048;

/** The mean and spread of weighted lines, each with a spread of its own. */
class Mixture {
  #weight = 0;
  #slope = 0;
  #intercept = 0;
  #slopeSquares = 0;
  #interceptSquares = 0;
  #products = 0;

  add(line: Sketch, weight: number): void {
    if (weight === 0) return;
    this.#weight += weight;
    const [bySlope, byIntercept] = [line.slope - this.#slope, line.intercept - this.#intercept];
    const share = weight / this.#weight;
    this.#slope += share * bySlope;
    this.#intercept += share * byIntercept;
    this.#slopeSquares += weight * ((1 - share) * bySlope * bySlope + line.slopeVariance);
    this.#interceptSquares += weight * ((1 - share) * byIntercept * byIntercept + line.interceptVariance);
    this.#products += weight * ((1 - share) * bySlope * byIntercept + line.covariance);
  }

  /** With no lines at all, the sketch stays as it is. */
  writeTo(sketch: Sketch): void {
    if (this.#weight === 0) return;
    sketch.slope = this.#slope;
    sketch.intercept = this.#intercept;
    sketch.slopeVariance = this.#slopeSquares / this.#weight;
    sketch.interceptVariance = this.#interceptSquares / this.#weight;
    sketch.covariance = this.#products / this.#weight;
  }
}

/** Hears of a world: its moments, and its weight. */
type Visitor = (moments: Float64Array, at: number, weight: number) => void;

const stack = new Float64Array((MOST_LISTED + 1) * MOMENTS);

function listWorlds(certain: Float64Array, readings: Readings, visit: Visitor): void {
  const { times, probabilities, means } = readings;
  const branch = (row: number, at: number, weight: number): void => {
    if (row === times.length) return visit(stack, at, weight);
    branch(row + 1, at, weight * (1 - probabilities[row]));
    for (let i = at; i < at + MOMENTS; i++) stack[i + MOMENTS] = stack[i];
    anchorAndAdd(stack, at + MOMENTS, times[row], means[row], 1, varianceOf(readings, row));
    return branch(row + 1, at + MOMENTS, weight * probabilities[row]);
  };
  stack.set(certain.subarray(0, MOMENTS));
  branch(0, 0, 1);
}

/** The readings are put in an order of their own, so that the samples do not depend on how the input was cut. */
function sampleWorlds(certain: Float64Array, readings: Readings, visit: Visitor): void {
  const { times, probabilities, means } = readings;
  const order = [...times.keys()].toSorted(
    (a, b) => times[a] - times[b] || means[a] - means[b] || probabilities[a] - probabilities[b],
  );
  const random = seededRandom(times.length);
  for (let sample = 0; sample < SAMPLES; sample++) {
    for (let i = 0; i < MOMENTS; i++) stack[i] = certain[i];
    for (const row of order) {
      if (random() < probabilities[row]) anchorAndAdd(stack, 0, times[row], means[row], 1, varianceOf(readings, row));
    }
    visit(stack, 0, 1);
  }
}

/** Sets the five numbers of the sketch, over the worlds that have a line. `certain` starts with the other readings' moments. */
export function sketchOverWorlds(
  certain: Float64Array,
  doubtful: Readings,
  origin: number,
  unit: number,
  sketch: Sketch,
): void {
  const mixture = new Mixture();
  const line = new Sketch();
  const explore = doubtful.times.length <= MOST_LISTED ? listWorlds : sampleWorlds;
  explore(certain, doubtful, (moments, at, weight) => {
    if (line.fit(moments, at, origin, unit)) mixture.add(line, weight);
  });
  mixture.writeTo(sketch);
}
