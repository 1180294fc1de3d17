/** Random sums of the kinds that are hard to bracket, and their exact tails by other means than the ladder's. */
import { normalTail } from '../../../operators/shared/probability/normal.ts';
import { SumBuilder } from '../../../operators/shared/probability/sum.ts';

/** Each term is a list of `{ value, probability, variance, halfWidth }`. What they leave of 1 is the value 0. */
export function sumOf(terms) {
  const builder = new SumBuilder().start();
  for (const term of terms) {
    for (const { value, probability, variance, halfWidth } of term)
      builder.add(value, probability, variance, halfWidth);
    builder.endTerm();
  }
  return builder.sum;
}

const times = (count, make) => Array.from({ length: count }, make);
const whole = (die) => die.below(13) - 6;
const term = (die, valueOf, most = 3) =>
  times(1 + die.below(most), () => ({ value: valueOf(die), probability: (0.05 + 0.95 * die.random()) / most }));
const rows = (die, count) => times(count, () => term(die, whole));

export const KINDS = {
  'a lattice': (die) => rows(die, 10 + die.below(30)),
  'two lattices that share no step': (die) => [
    ...rows(die, 8 + die.below(8)),
    ...times(3, () => term(die, () => Math.PI * whole(die), 1)),
  ],
  'no lattice': (die) => times(13, () => term(die, () => 10 * die.random() - 4, 1)),
  'a sparse cell': (die) => times(20 + die.below(60), () => [{ value: whole(die), probability: 0.03 * die.random() }]),
  'huge, unlikely values': (die) => [
    ...rows(die, 15),
    ...times(1 + die.below(2), () => [
      { value: die.pick([-1, 1]) * 10 ** (3 + die.below(6)), probability: 10 ** -(1 + die.below(5)) },
    ]),
  ],
  'no variance': (die) => times(20, () => [{ value: whole(die), probability: 1 }]),
  'normal noise': (die) => [
    ...rows(die, 12),
    ...times(2, () => [{ value: whole(die), probability: die.pick([1, 0.5, 0.1]), variance: die.pick([1e-4, 1, 30]) }]),
  ],
  'uniform noise': (die) => [
    ...rows(die, die.pick([2, 12])),
    ...times(2, () => [{ value: whole(die), probability: die.pick([1, 0.5, 0.1]), halfWidth: die.pick([0.25, 1, 9]) }]),
  ],
};

/** Every value that the sum can have, with its noise. */
export function worldsOfSum(terms) {
  const isPlain = (outcomes) =>
    outcomes.every(
      ({ value, variance, halfWidth }) => Math.abs(value) <= 6 && value % 1 === 0 && !variance && !halfWidth,
    );
  const withAbsence = (outcomes) =>
    [...outcomes, { value: 0, probability: outcomes.reduce((left, { probability }) => left - probability, 1) }].filter(
      ({ probability }) => probability > 0,
    );
  let masses = Float64Array.of(1);
  for (const outcomes of terms.filter(isPlain)) {
    const next = new Float64Array(masses.length + 12);
    for (const { value, probability } of withAbsence(outcomes))
      for (let at = 0; at < masses.length; at++) next[at + value + 6] += masses[at] * probability;
    masses = next;
  }
  let worlds = Array.from(masses, (probability, at) => ({
    value: at - (masses.length - 1) / 2,
    probability,
    variance: 0,
    halfWidths: [],
  })).filter(({ probability }) => probability > 1e-18);
  for (const outcomes of terms.filter((each) => !isPlain(each))) {
    const next = [];
    for (const { value, probability, variance = 0, halfWidth } of withAbsence(outcomes)) {
      for (const world of worlds) {
        next.push({
          value: world.value + value,
          probability: world.probability * probability,
          variance: world.variance + variance,
          halfWidths: halfWidth ? [...world.halfWidths, halfWidth] : world.halfWidths,
        });
      }
    }
    worlds = next;
  }
  return worlds;
}

export function tailOf(worlds, threshold, orEqual) {
  const ramp = (x, power) => Math.max(0, x) ** power;
  let total = 0;
  for (const { value, probability, variance, halfWidths } of worlds) {
    const [x, a, b] = [value - threshold, halfWidths[0], halfWidths[1]];
    let chance = Math.abs(x) < 1e-10 ? +orEqual : +(x > 0);
    if (variance) chance = normalTail(-x / Math.sqrt(variance));
    else if (b)
      chance = (ramp(x + a + b, 2) - ramp(x + a - b, 2) - ramp(x - a + b, 2) + ramp(x - a - b, 2)) / (8 * a * b);
    else if (a) chance = (ramp(x + a, 1) - ramp(x - a, 1)) / (2 * a);
    total += probability * chance;
  }
  return total;
}
