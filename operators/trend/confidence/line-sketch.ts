import type { Bracket } from '../../shared/probability/bracket.ts';
import { bracketFromSketch } from '../../shared/probability/ladder.ts';
import { Regression, type Carried, type Measure, type Weights } from './regression.ts';

/** The paper's E(η), E(θ), Var(η), Var(θ) and Cov(η, θ). */
export interface FiveNumbers {
  readonly slope: number;
  readonly intercept: number;
  readonly slopeVariance: number;
  readonly interceptVariance: number;
  readonly covariance: number;
}

/** The paper's sketch-based regression (Lemmas 3 and 4): five numbers, whatever the number of objects. */
export class LineSketch extends Regression<LineSketch> implements FiveNumbers {
  readonly ticks: number;
  readonly slope: number;
  readonly intercept: number;
  readonly slopeVariance: number;
  readonly interceptVariance: number;
  readonly covariance: number;

  constructor(ticks = 0, numbers: Partial<FiveNumbers> = {}) {
    super();
    this.ticks = ticks;
    this.slope = numbers.slope ?? 0;
    this.intercept = numbers.intercept ?? 0;
    this.slopeVariance = numbers.slopeVariance ?? 0;
    this.interceptVariance = numbers.interceptVariance ?? 0;
    this.covariance = numbers.covariance ?? 0;
  }

  /** Bounds on P(slope ≥ threshold), by Lemmas 5 and 6. */
  confidence(threshold: number): Pick<Bracket, 'low' | 'high'> {
    const size = Math.abs(this.slope) + Math.abs(this.intercept);
    const { low, high } = bracketFromSketch(this.slope, this.slopeVariance, size, threshold, true);
    return { low, high };
  }

  protected step(ticks: number, measure: Measure, weights: Weights, carried?: Carried): LineSketch {
    return new LineSketch(ticks, plusTerm(carried ? carry(this, carried) : this, measure, weights));
  }
}

function carry(old: FiveNumbers, { slope: [c1, d1], intercept: [c2, d2] }: Carried): FiveNumbers {
  const { slope, intercept, slopeVariance, interceptVariance, covariance } = old;
  return {
    slope: c1 * slope + c2 * intercept,
    intercept: d1 * slope + d2 * intercept,
    slopeVariance: Math.max(0, c1 * c1 * slopeVariance + c2 * c2 * interceptVariance + 2 * c1 * c2 * covariance),
    interceptVariance: Math.max(0, d1 * d1 * slopeVariance + d2 * d2 * interceptVariance + 2 * d1 * d2 * covariance),
    covariance: (c1 * d2 + c2 * d1) * covariance + c1 * d1 * slopeVariance + c2 * d2 * interceptVariance,
  };
}

export function plusTerm(old: FiveNumbers, measure: Measure, [onSlope, onIntercept]: Weights): FiveNumbers {
  let [mean, variance] = [0, 0];
  for (const { value, probability } of measure) mean += probability * value;
  for (const { value, probability } of measure) variance += probability * (value - mean) ** 2;
  return {
    slope: old.slope + onSlope * mean,
    intercept: old.intercept + onIntercept * mean,
    slopeVariance: old.slopeVariance + onSlope * onSlope * variance,
    interceptVariance: old.interceptVariance + onIntercept * onIntercept * variance,
    covariance: old.covariance + onSlope * onIntercept * variance,
  };
}
