/** The paper's two operators. Each is a linear map of (slope, intercept), and then one more independent term. */
import { UsageError } from '../../../protocol/errors.ts';
import { TIE } from '../../shared/probability/ties.ts';

/** An object's measure: the values that it may have. What their probabilities leave of 1 goes to the value 0. */
export type Measure = readonly { readonly value: number; readonly probability: number }[];

/** How much a value counts towards the slope, and towards the intercept. */
export type Weights = readonly [onSlope: number, onIntercept: number];

/** The least-squares line through the totals of ticks 1 … `ticks`, over the worlds. It never changes. */
export abstract class Regression<Self> {
  abstract readonly ticks: number;

  /** ⊗: an object joins the total of a tick that the line already has. */
  intra(tick: number, measure: Measure): Self {
    const { ticks } = this;
    if (!(Number.isInteger(tick) && tick >= 1 && tick <= ticks))
      throw new UsageError(`The line has ${ticks} ticks, so it has no tick ${tick}. extra() adds the next.`);
    const onSlope = (6 * (2 * tick - ticks - 1)) / (ticks ** 3 - ticks);
    const onIntercept = (2 * (2 * ticks - 3 * tick + 1)) / (ticks * (ticks - 1));
    return this.step(ticks, completed(measure), ticks === 1 ? LEVEL : [onSlope, onIntercept]);
  }

  /** ⊙: an object opens the next tick. */
  extra(measure: Measure): Self {
    const { ticks } = this;
    if (ticks === 0) return this.step(1, completed(measure), LEVEL);
    const onSlope = 6 / ((ticks + 1) * (ticks + 2));
    return this.step(ticks + 1, completed(measure), [onSlope, -2 / (ticks + 1)], {
      slope: [(ticks - 4) / (ticks + 2), 2],
      intercept: [-onSlope, (ticks + 3) / (ticks + 1)],
    });
  }

  /** `carried` says how the old slope and intercept count towards the new ones, if not each as itself. */
  protected abstract step(ticks: number, measure: Measure, weights: Weights, carried?: Carried): Self;
}

export interface Carried {
  readonly slope: Weights;
  readonly intercept: Weights;
}

/** Through one tick, the line is level. */
const LEVEL: Weights = [0, 1];

function completed(measure: Measure): Measure {
  const total = measure.reduce((sum, { probability }) => sum + probability, 0);
  if (total > 1 + TIE || !measure.every(({ value, probability }) => Number.isFinite(value) && probability >= 0))
    throw new UsageError('A measure is a list of { value, probability }, whose probabilities add up to at most 1.');
  return total < 1 - TIE ? [...measure, { value: 0, probability: 1 - total }] : measure;
}
