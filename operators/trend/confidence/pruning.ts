/** What a cell's sketch alone says of a confidence: the paper's pruning, and the two classical questions. */
import { exactly, type Bracket } from '../../shared/probability/bracket.ts';
import { bracketFromShape } from '../../shared/probability/inequalities.ts';
import { bracketFromSketch, edgeOf } from '../../shared/probability/ladder.ts';
import { normalTail } from '../../shared/probability/normal.ts';
import { studentTail } from '../../shared/probability/student.ts';
import type { Sketch } from '../sketch.ts';
import { edgeFor, sizeOf, weightOf, type Comparison } from './cell.ts';

/** An estimated spread can be far too small, where a few readings hold the line. */
const CAUTION = 4;

export const NO_LINE: Bracket = { low: NaN, estimate: NaN, high: NaN, method: 'exact' };

/** Its method is `cantelli` if the cell's rows could say more. `isNormal` says that the sketch is all there is to know. */
export function overWorlds(comparison: Comparison, sketch: Sketch, isNormal: boolean): Bracket {
  const { quantity, sign, threshold, orEqual } = comparison;
  if (Number.isNaN(sketch.slope + threshold)) return NO_LINE;
  const variance = sketch.varianceOf(quantity);
  if (isNormal && variance > 0) return exactly(asNormal(comparison, sketch));
  const cautious = sketch.isEstimate ? CAUTION * variance : variance;
  const size = sizeOf(quantity, sketch);
  const bracket = bracketFromSketch(sign * sketch[quantity], cautious, size, sign * threshold, orEqual);
  // The sketch is of the worlds that have a line, and the others count against the confidence.
  return sketch.doubters > 0 ? { ...bracket, low: 0, method: 'cantelli' } : bracket;
}

export function asNormal({ quantity, sign, threshold }: Comparison, sketch: Sketch): number {
  return normalTail((sign * (threshold - sketch[quantity])) / Math.sqrt(sketch.varianceOf(quantity)));
}

/** The second rung, for a linear cell whose values have no noise and span no more than `range`, 0 included. */
export function withinRange(comparison: Comparison, sketch: Sketch, range: number, lastX: number): Bracket {
  const { quantity, sign } = comparison;
  const weight = Math.max(Math.abs(weightOf(quantity, 1, sketch)), Math.abs(weightOf(quantity, lastX, sketch)));
  const [mean, variance, largest] = [sign * sketch[quantity], sketch.varianceOf(quantity), range * weight];
  const third = largest * variance;
  const shape = { mean, variance, third, largest, widestVariance: variance, least: -Infinity, most: Infinity };
  return bracketFromShape(shape, edgeFor(comparison, sizeOf(quantity, sketch)));
}

/** Of the slope behind the scatter or, given its x, of one more point. Two points have no scatter to go by. */
export function byScatter({ sign, threshold, orEqual }: Comparison, sketch: Sketch, x?: number): Bracket {
  const { slope, intercept, scatterVariance, points, centre, spread } = sketch;
  const mean = x === undefined ? slope : intercept + slope * x;
  const variance = scatterVariance * (x === undefined ? 1 : spread * (1 + 1 / points) + (x - centre) ** 2);
  if (Number.isNaN(variance + threshold)) return NO_LINE;
  if (variance > 0)
    return exactly(studentTail((sign * (threshold - mean)) / Math.sqrt(variance), points - 2), 'student');
  const size = sizeOf(x === undefined ? 'slope' : 'intercept', sketch);
  return exactly(+(sign * mean > edgeOf(sign * threshold, orEqual, size)), 'student');
}
