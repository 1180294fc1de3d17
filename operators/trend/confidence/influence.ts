/** Most readings of a large cell move its line so little that they can be linearised. The others cannot. */
import { TIE } from '../../shared/probability/ties.ts';
import { endOfObject, takeRows } from '../kept.ts';
import { varianceOf } from '../model.ts';
import { MOMENTS, anchorAndAdd } from '../moments.ts';
import { Worlds } from '../worlds.ts';
import { sizeOf, type CellData } from './cell.ts';

/** An object is influential if it can move the slope or the level by this many of their standard deviations, */
const JUMP = 0.2;
/** or if it may be absent, and has this share of the spread of x. */
const LEVERAGE = 0.02;
/** A residual this much smaller than the line's values is rounding. Taken for noise, it would split a tie. */
const ROUNDING = 1e-13;

/**
 * The worlds of the influential objects. Each other one is in all of them, as a point that weighs its probability, with
 * normal noise for what its doubt does to the line.
 */
export function influentialWorlds({ rows, sketch, xOf }: CellData): Worlds {
  const { times, probabilities, means } = rows;
  const size = sizeOf('intercept', sketch);
  // An object's residual is about the cell's line, and is 0 where it is absent: `variance` is that residual's, and
  // `largest` its largest square. `lever` is the square of the object's distance in x from the centre.
  const object = { start: 0, end: 0, probability: 0, mean: 0, variance: 0, largest: 0, lever: 0 };
  const eachObject = (visit: (each: typeof object) => void): void => {
    for (let start = 0; start < times.length; start = object.end) {
      const x = xOf(times[start]);
      const level = sketch.intercept + sketch.slope * x;
      let total = 0;
      let squares = 0;
      object.start = start;
      object.end = endOfObject(rows, start);
      object.probability = object.largest = 0;
      for (let row = start; row < object.end; row++) {
        const residual = Math.abs(means[row] - level) > ROUNDING * size ? means[row] - level : 0;
        const square = residual ** 2 + varianceOf(rows, row);
        object.probability += probabilities[row];
        total += probabilities[row] * residual;
        squares += probabilities[row] * square;
        if (square > object.largest) object.largest = square;
      }
      object.mean = level + total / object.probability;
      object.variance = Math.max(0, squares - total * total);
      object.lever = (x - sketch.centre) ** 2;
      visit(object);
    }
  };

  const variances = { ofLevel: 0, ofSlope: 0 };
  eachObject(({ variance, lever }) => {
    variances.ofLevel += variance;
    variances.ofSlope += variance * lever;
  });
  const others = new Float64Array(MOMENTS);
  const influential: number[] = [];
  eachObject(({ start, end, probability, mean, variance, largest, lever }) => {
    const jumps = largest > JUMP * JUMP * variances.ofLevel || largest * lever > JUMP * JUMP * variances.ofSlope;
    const tilts = probability < 1 - TIE && lever > LEVERAGE * sketch.spread;
    if (jumps || tilts) for (let row = start; row < end; row++) influential.push(row);
    else anchorAndAdd(others, 0, times[start], mean, probability, variance);
  });
  return new Worlds(takeRows(rows, Int32Array.from(influential)), others);
}
