import { expect, test } from 'vitest';
import { widthOf } from '../../../operators/shared/probability/bracket.ts';
import { chanceAbove } from '../../../operators/shared/probability/ladder.ts';
import { normalTail } from '../../../operators/shared/probability/normal.ts';
import { quantileOf } from '../../../operators/shared/probability/quantile.ts';
import { studentTail } from '../../../operators/shared/probability/student.ts';
import { dice } from '../../worlds.ts';
import { KINDS, sumOf, tailOf, worldsOfSum } from './sums.ts';

const ROUNDING = 1e-9;

// 8 kinds × 250 sums × 5 thresholds are 10,000 cases.
test.each(Object.keys(KINDS))('every rung holds the exact value, with %s', (kind) => {
  const faults = [];
  for (let seed = 0; seed < 250; seed++) {
    const die = dice(seed);
    const terms = KINDS[kind](die);
    const [sum, worlds] = [sumOf(terms), worldsOfSum(terms)];
    const small = worlds.filter(({ value, probability }) => Math.abs(value) < 100 && probability > 1e-4);
    const likeliest = small.reduce((a, b) => (b.probability > a.probability ? b : a));
    // The first three are atoms, where there is no noise.
    const thresholds = [0, likeliest.value, die.pick(small).value, die.pick(small).value + 0.3, 80 * die.random() - 40];
    for (const threshold of thresholds) {
      const orEqual = die.chance(0.5);
      const truth = tailOf(worlds, threshold, orEqual);
      const precision = die.pick([0.1, 0.01, 0.001]);
      const check = (bracket) => {
        const { low, estimate, high } = bracket;
        if (!(low - ROUNDING <= truth && truth <= high + ROUNDING && low <= estimate && estimate <= high))
          faults.push({ seed, threshold, truth, ...bracket });
        return widthOf(bracket) <= precision;
      };
      const last = chanceAbove(sum, threshold, orEqual, { precision, isMet: check });
      // Under uniform noise, only the likeliest atom is told apart from a threshold that it lies on.
      if (!check(last) && !(kind === 'uniform noise' && threshold % 1 === 0)) faults.push({ seed, precision, ...last });
    }
  }
  expect(faults).toEqual([]);
});

const coins = (count, probability, value = 1) => Array.from({ length: count }, () => [{ value, probability }]);

test('a large lattice is exact, even at an atom', () => {
  // P(10,000 fair coins show more than 5,000 heads) is half of what the tie leaves.
  let tie = 1;
  for (let i = 1; i <= 5000; i++) tie *= (2 * i - 1) / (2 * i);
  const bracket = chanceAbove(sumOf(coins(10_000, 0.5, 0.37)), 1850, false, { precision: 1e-6 });
  expect(bracket.method).toBe('exact');
  expect(bracket.estimate).toBeCloseTo((1 - tie) / 2, 9);
});

test('a goal that cannot be met ends the climb with true bounds', () => {
  const die = dice(1);
  const terms = Array.from({ length: 300 }, () => die.random()).map((value) => [
    { value, probability: 0.5 },
    { value: -value, probability: 0.5 },
  ]);
  const { low, high } = chanceAbove(sumOf(terms), 0, false, { isMet: () => false });
  expect([low < 0.5, high > 0.5, high - low < 1e-4]).toEqual([true, true, true]);
});

test('dozens of huge values do not hide the rest', () => {
  const die = dice(2);
  const bulk = Array.from({ length: 200 }, () => [{ value: die.random() - 0.5, probability: 0.5 }]);
  const huge = Array.from({ length: 40 }, () => [{ value: 1e7 * (1 + die.random()), probability: 0.01 }]);
  const alone = chanceAbove(sumOf(bulk), 0.5, false, { precision: 1e-4 }).estimate;
  const { low, high } = chanceAbove(sumOf([...bulk, ...huge]), 0.5, false, { precision: 0.001 });
  const truth = 1 - 0.99 ** 40 * (1 - alone);
  expect([low <= truth, truth <= high, high - low <= 0.001]).toEqual([true, true, true]);
});

test.each(Object.keys(KINDS))('a quantile has its share below it, with %s', (kind) => {
  for (let seed = 0; seed < 10; seed++) {
    const die = dice(seed);
    const terms = KINDS[kind](die);
    const share = die.pick([0.05, 0.3, 0.5, 0.95]);
    const { value, method } = quantileOf(sumOf(terms), share, 0.001);
    const isExact = method === 'exact';
    const worlds = worldsOfSum(terms);
    const slack = isExact ? 1e-8 : 0.002;
    const near = (isExact ? 1e-6 : 0.002) * (1 + Math.abs(value));
    expect(1 - tailOf(worlds, value + near, false), `seed ${seed}`).toBeGreaterThan(share - slack);
    expect(1 - tailOf(worlds, value - near, true), `seed ${seed}`).toBeLessThan(share + slack);
  }
});

test("Student's tail has its closed forms, and becomes the normal one", () => {
  for (const t of [-1e9, -30, -2, 0, 0.1, 1, 5, 1e9]) {
    expect(studentTail(t, 1)).toBeCloseTo(0.5 - Math.atan(t) / Math.PI, 7);
    expect(studentTail(t, 2)).toBeCloseTo(0.5 - t / (2 * Math.sqrt(2 + t * t)), 7);
    expect(studentTail(t, 19_999)).toBeCloseTo(studentTail(t, 20_001), 6);
    expect(studentTail(t, 1e9)).toBeCloseTo(normalTail(t), 8);
  }
});
