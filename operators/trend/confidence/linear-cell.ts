/** A cell whose line is linear in its rows, so that its slope and its intercept are sums of independent terms. */
import { exactly } from '../../shared/probability/bracket.ts';
import { chanceAbove } from '../../shared/probability/ladder.ts';
import { noiseVariance } from '../../shared/probability/noise.ts';
import { quantileOf } from '../../shared/probability/quantile.ts';
import { SumBuilder, type Sum } from '../../shared/probability/sum.ts';
import { TIE } from '../../shared/probability/ties.ts';
import { endOfObject, type Rows } from '../kept.ts';
import { edgeFor, weightOf, type Cell, type CellData } from './cell.ts';
import type { Quantity } from './inquiry.ts';
import { LineDistribution } from './line-distribution.ts';
import type { Measure, Weights } from './regression.ts';

const builder = new SumBuilder();

export function linearCell(data: CellData): Cell {
  return {
    chance: ({ quantity, sign, threshold, orEqual }, goal) =>
      chanceAbove(sumOf(data, quantity, sign), sign * threshold, orEqual, goal),
    quantile: (quantity, share, precision) => quantileOf(sumOf(data, quantity, 1), share, precision),
    lines() {
      const all = distributionOf(data, true);
      return { value: all.atoms, method: all.isExact && !hasNoise(data.rows) ? 'exact' : 'grid' };
    },
    chanceByLines(comparison) {
      const { quantity, sign } = comparison;
      const all = hasNoise(data.rows) ? undefined : distributionOf(data, false);
      if (!all?.isExact) return undefined;
      const { xs, ys, probabilities } = all.atoms;
      const edge = edgeFor(comparison, sumOf(data, quantity, sign).size);
      const values = quantity === 'slope' ? xs : ys;
      return exactly(values.reduce((total, value, at) => (sign * value > edge ? total + probabilities[at] : total), 0));
    },
  };
}

/** The paper's ⊗, object by object. Unless it `mayUseGrid`, it stops as soon as it is on one. */
function distributionOf({ rows, sketch, xOf }: CellData, mayUseGrid: boolean): LineDistribution {
  const certain = { slope: 0, intercept: 0, probability: 1 };
  const objects: [Measure, Weights][] = [];
  for (let start = 0, end = 0; start < rows.times.length; start = end) {
    end = endOfObject(rows, start);
    const x = xOf(rows.times[start]);
    const weights: Weights = [weightOf('slope', x, sketch), weightOf('intercept', x, sketch)];
    const measure = measureOf(rows, start, end);
    if (measure.some(({ value }) => value !== measure[0].value)) objects.push([measure, weights]);
    else {
      certain.slope += weights[0] * measure[0].value;
      certain.intercept += weights[1] * measure[0].value;
    }
  }
  return objects.reduce(
    (line, object) => (line.isExact || mayUseGrid ? line.plus(...object) : line),
    new LineDistribution(0, [certain]),
  );
}

/** It lasts until the next is made. */
function sumOf({ rows, sketch, xOf }: CellData, quantity: Quantity, sign: number): Sum {
  const { times, probabilities, means, variances, halfWidths } = rows;
  builder.start();
  for (let row = 0; row < times.length;) {
    const weight = sign * weightOf(quantity, xOf(times[row]), sketch);
    const end = endOfObject(rows, row);
    if (end === row + 1 && !variances) {
      builder.addPlainTerm(weight * means[row], probabilities[row++]);
      continue;
    }
    for (; row < end; row++) {
      const halfWidth = halfWidths ? halfWidths[row] : 0;
      const normal = variances ? variances[row] - noiseVariance(0, halfWidth) : 0;
      builder.add(weight * means[row], probabilities[row], weight * weight * normal, Math.abs(weight) * halfWidth);
    }
    builder.endTerm();
  }
  return builder.sum;
}

export function hasNoise({ variances }: Rows): boolean {
  return variances?.some((variance) => variance > 0) ?? false;
}

/** Noise becomes three points that have its first five moments. */
function measureOf({ probabilities, means, variances, halfWidths }: Rows, start: number, end: number): Measure {
  const measure = [];
  let left = 1;
  for (let row = start; row < end; row++) {
    const [value, probability, variance] = [means[row], probabilities[row], variances?.[row] ?? 0];
    left -= probability;
    const kurtosis = variance > 0 ? 3 - 1.2 * (noiseVariance(0, halfWidths?.[row] ?? 0) / variance) ** 2 : Infinity;
    measure.push({ value, probability: probability * (1 - 1 / kurtosis) });
    for (const side of variance > 0 ? [-1, 1] : [])
      measure.push({ value: value + side * Math.sqrt(kurtosis * variance), probability: probability / (2 * kurtosis) });
  }
  return left > TIE ? [...measure, { value: 0, probability: left }] : measure;
}
