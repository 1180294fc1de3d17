/** The literals of rspu:distribution, such as "Normal(85, 10)". */
import { ValueError, didYouMean, quoted } from '../../protocol/errors.ts';
import { chanceAboveZero } from '../shared/probability/noise.ts';

/** A continuous distribution that an extension adds. Each function gets the literal's parameters. */
export interface DistributionType {
  /** P(X ≤ x). */
  cdf(x: number, parameters: readonly number[]): number;
  /** P(X > x), for more digits in the upper tail than 1 − cdf has. */
  tail?(x: number, parameters: readonly number[]): number;
  /** The parameters of X + by. Without this, nothing can be added to it. */
  shift?(by: number, parameters: readonly number[]): readonly number[];
  accepts?(parameters: readonly number[]): boolean;
}

export class Distribution {
  readonly name: string;
  readonly parameters: readonly number[];
  /** Absent for the normal and the uniform, which are a mean with noise. */
  readonly type: DistributionType | undefined;

  constructor(name: string, parameters: readonly number[], type?: DistributionType) {
    this.name = name;
    this.parameters = parameters;
    this.type = type;
  }

  get mean(): number {
    return this.name === 'Uniform' ? (this.parameters[0] + this.parameters[1]) / 2 : this.parameters[0];
  }

  get variance(): number {
    return this.name === 'Normal' ? this.parameters[1] : 0;
  }

  get halfWidth(): number {
    return this.name === 'Uniform' ? (this.parameters[1] - this.parameters[0]) / 2 : 0;
  }

  plus(by: number): Distribution {
    const { name, parameters, type } = this;
    if (!Number.isFinite(by)) throw new ValueError('Only a finite number can be added to a distribution');
    if (!type) return new Distribution(name, [parameters[0] + by, parameters[1] + (name === 'Uniform' ? by : 0)]);
    if (!type.shift) throw new ValueError(`Nothing can be added to a ${name} distribution`);
    return new Distribution(name, type.shift(by, parameters), type);
  }

  negated(): Distribution {
    const [first, second] = this.parameters;
    if (this.type) throw new ValueError(`A ${this.name} distribution cannot be subtracted`);
    return new Distribution(this.name, this.name === 'Uniform' ? [-second, -first] : [-first, second]);
  }

  /** P(X > x) for a `sign` of 1, and P(X < x) for −1. */
  chanceBeyond(x: number, sign: number, orEqual: boolean): number {
    const { type, parameters } = this;
    if (!type) return chanceAboveZero(sign * (this.mean - x), this.variance, this.halfWidth, orEqual);
    return sign < 0 ? type.cdf(x, parameters) : (type.tail?.(x, parameters) ?? 1 - type.cdf(x, parameters));
  }

  /** P(X > Y), for an independent Y. */
  chanceAbove(other: Distribution, orEqual: boolean): number {
    if (this.type ?? other.type)
      throw new ValueError('Only normal and uniform distributions can be compared with each other');
    const [mean, a, b] = [this.mean - other.mean, this.halfWidth, other.halfWidth];
    if (a === 0 || b === 0) return chanceAboveZero(mean, this.variance + other.variance, a + b, orEqual);
    // The difference of two uniforms has a trapezoid for its density. The smaller side keeps its digits.
    const [narrow, wide, reach] = [Math.min(a, b), Math.max(a, b), Math.max(0, a + b - Math.abs(mean))];
    const beyond = reach < 2 * narrow ? (reach * reach) / (8 * a * b) : (reach - narrow) / (2 * wide);
    return mean > 0 ? 1 - beyond : beyond;
  }

  toString(): string {
    return `${this.name}(${this.parameters.join(', ')})`;
  }
}

const DISTRIBUTION_FORM = /^\s*([A-Za-z]\w*)\s*\(([^()]*)\)\s*$/;
const NUMBER = /^\s*[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?\s*$/;
export const BUILT_IN = new Map(Object.entries({ Normal: 'Normal', N: 'Normal', Uniform: 'Uniform', U: 'Uniform' }));

export function distributionFrom(text: string, types: ReadonlyMap<string, DistributionType>): Distribution {
  const refuse = (why: string): never => {
    throw new ValueError(`${quoted(text)} is no distribution: ${why}`);
  };
  const [, written, list] =
    DISTRIBUTION_FORM.exec(text) ?? refuse('write Normal(mean, variance) or Uniform(low, high)');
  const parameters = (list.trim() ? list.split(',') : []).map((part) =>
    NUMBER.test(part) && Number.isFinite(+part) ? +part : refuse(`${quoted(part.trim())} is not a number`),
  );
  const [name, type] = [BUILT_IN.get(written), types.get(written)];
  if (type?.accepts?.(parameters) === false) refuse(`${written} does not take these parameters`);
  if (type) return new Distribution(written, parameters, type);
  const hint = (): string => didYouMean(written, ['Normal', 'Uniform', ...types.keys()]);
  if (!name) return refuse(`${written} is unknown. ${hint()}An --extension can add a type`);
  if (parameters.length !== 2) refuse(`${name} takes 2 parameters`);
  if (name === 'Normal' && parameters[1] < 0) refuse('a variance cannot be negative');
  if (name === 'Uniform' && parameters[1] < parameters[0]) refuse('its larger end comes first');
  return new Distribution(name, parameters);
}
