import { expect, test } from 'vitest';
import { LineDistribution, LineSketch } from '../../../operators/index.ts';
import { chanceAbove } from '../../../operators/shared/probability/ladder.ts';
import { expectClose } from '../../harness.ts';
import { dice, worldsOf } from '../../worlds.ts';
import { sumOf } from '../probability/sums.ts';
import { fit } from './oracle.ts';

const measure = (...pairs) => pairs.map(([value, probability]) => ({ value, probability }));
const lines = (...triples) => triples.map(([slope, intercept, probability]) => ({ slope, intercept, probability }));
const numbersOf = (sketch) => Object.fromEntries(Object.entries(sketch));

test("the paper's Table 1", () => {
  const line = new LineDistribution().extra(measure([2, 0.6], [1, 0.4])).extra(measure([3, 0.5], [7, 0.5]));
  expectClose(line.lines, lines([1, 1, 0.3], [2, -1, 0.2], [5, -3, 0.3], [6, -5, 0.2]));
  expect(line.confidence(5)).toBeCloseTo(0.5, 12);
});

test("the paper's Figure 5", () => {
  const line = new LineDistribution(2, lines([6, -4, 1])).extra(measure([6, 0.5], [13, 0.5]));
  expectClose(line.lines, lines([2, 4 / 3, 0.5], [5.5, -10 / 3, 0.5]));
});

test("the paper's Table 3, where Var(θ′) is 1/36 and not 6.31", () => {
  const object = measure([7, 0.5], [8, 0.5]);
  const sketch = { ticks: 3, slope: 5, intercept: -2.5, slopeVariance: 0, interceptVariance: 1 / 36, covariance: 0 };
  const line = new LineDistribution(3, lines([5, -5, 1])).intra(2, object);
  expectClose(line.lines, lines([5, -8 / 3, 0.5], [5, -7 / 3, 0.5]));
  expectClose(numbersOf(line.sketch), sketch);
  expectClose(numbersOf(new LineSketch(3, { slope: 5, intercept: -5 }).intra(2, object)), sketch);
});

/** Objects in an order of arrival in which each is in a tick that the line has, or in the next. */
function randomObjects(die, count, valueOf) {
  let ticks = 0;
  return Array.from({ length: count }, () => {
    const tick = ticks < 2 || die.chance(2 / ticks ** 2) ? ++ticks : 1 + die.below(ticks);
    return Array.from({ length: 1 + die.below(3) }, () => ({ tick, value: valueOf(), prob: (1 + die.below(8)) / 24 }));
  });
}

const regress = (start, objects) =>
  objects.reduce((line, rows) => {
    const object = measure(...rows.map(({ value, prob }) => [value, prob]));
    return rows[0].tick > line.ticks ? line.extra(object) : line.intra(rows[0].tick, object);
  }, start);

test('⊗ and ⊙ give the lines of the possible worlds, and their sketch', () => {
  for (let seed = 0; seed < 100; seed++) {
    const die = dice(seed);
    const objects = randomObjects(die, 2 + die.below(4), () => die.below(9) - 2);
    const [line, sketch] = [regress(new LineDistribution(), objects), regress(new LineSketch(), objects)];
    const merged = new Map();
    for (const { probability, rows } of worldsOf(objects)) {
      const total = (x) => rows.reduce((sum, { tick, value }) => sum + (tick === x ? value : 0), 0);
      const points = Array.from({ length: line.ticks }, (_, at) => ({ x: at + 1, y: total(at + 1), weight: 1 }));
      const [slope, intercept] = ['slope', 'intercept'].map((name) => Math.round(fit(points)[name] * 1e9) / 1e9 + 0);
      const key = `${slope} ${intercept}`;
      merged.set(key, { slope, intercept, probability: probability + (merged.get(key)?.probability ?? 0) });
    }
    const expected = [...merged.values()].toSorted((a, b) => a.slope - b.slope || a.intercept - b.intercept);
    expectClose(line.lines, expected, 1e-7, `seed ${seed}`);
    expectClose(numbersOf(sketch), numbersOf(line.sketch));
    const threshold = die.pick(expected).slope;
    const { low, high } = sketch.confidence(threshold);
    expect([low <= line.confidence(threshold) + 1e-9, line.confidence(threshold) <= high + 1e-9]).toEqual([true, true]);
  }
});

test.each([30, 600])('on a grid, %i objects keep their sketch, and their confidence within 0.02', (count) => {
  const die = dice(count);
  const objects = randomObjects(die, count, () => Math.exp(3 * die.random()));
  const [line, sketch] = [regress(new LineDistribution(), objects), regress(new LineSketch(), objects)];
  expect([line.isExact, line.size <= 3200]).toEqual([false, true]);
  expectClose(numbersOf(line.sketch), numbersOf(sketch));
  const { ticks } = line;
  const onSlope = (tick) => (6 * (2 * tick - ticks - 1)) / (ticks ** 3 - ticks);
  const sum = sumOf(
    objects.map((rows) => measure(...rows.map(({ tick, value, prob }) => [onSlope(tick) * value, prob]))),
  );
  for (let z = -2; z <= 2; z += 0.25) {
    const threshold = sketch.slope + z * Math.sqrt(sketch.slopeVariance);
    const truth = chanceAbove(sum, threshold, true, { precision: 0.001 }).estimate;
    expect(Math.abs(line.confidence(threshold) - truth)).toBeLessThan(0.02);
  }
});

test('a sketch with no variance is sure of a slope at the threshold', () => {
  expect(new LineSketch(2, { slope: 0.1 + 0.2 }).confidence(0.3)).toEqual({ low: 1, high: 1 });
});

test('a tick that the line lacks, and a measure that is no distribution, are refused', () => {
  expect(() => new LineSketch(2).intra(3, [])).toThrow('extra()');
  expect(() => new LineDistribution(2).extra(measure([1, 0.7], [2, 0.7]))).toThrow('at most 1');
});
