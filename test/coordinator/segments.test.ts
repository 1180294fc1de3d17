import { expect, test } from 'vitest';
import { Segmenter } from '../../coordinator/runtime/segments.ts';
import { sortedOrder } from '../../protocol/columns/sorting.ts';
import { MARK_ROWS } from '../../workers/actor.ts';
import { dice } from '../worlds.ts';

test('segments hold every row once, in order of time and batch', () => {
  for (let seed = 0; seed < 500; seed++) {
    const die = dice(seed);
    const keepsTimesWhole = die.chance(0.5);
    const segmenter = new Segmenter(keepsTimesWhole);
    const [held, segments] = [[], []];
    const cutUpTo = (clock) => {
      for (const { cuts } of segmenter.upTo(clock)) {
        const rows = cuts.flatMap(({ batch, before }) =>
          held[batch].splice(0, held[batch].filter((time) => time < before).length).map((time) => [time, batch]),
        );
        segments.push(rows.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]));
      }
    };
    let count = 0;
    for (let batch = 0, clock = -3; batch < 12; batch++) {
      held.push(
        Array.from({ length: 1 + die.below(6) }, () => clock + die.below(die.pick([1, 3, 9]))).toSorted(
          (a, b) => a - b,
        ),
      );
      count += held[batch].length;
      segmenter.add({
        batch,
        worker: 0,
        first: held[batch][0],
        last: held[batch].at(-1),
        marks: Float64Array.from(held[batch].filter((_, row) => row % MARK_ROWS === 0)),
      });
      if (die.chance(0.5)) continue;
      cutUpTo((clock += die.below(3)));
      expect(held.flat().filter((time) => time < clock || (time === clock && !keepsTimesWhole))).toEqual([]);
    }
    cutUpTo(Infinity);
    const rows = segments.flat();
    expect(rows).toHaveLength(count);
    expect(rows).toEqual(rows.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]));
    const times = segments.flatMap((segment) => [...new Set(segment.map(([time]) => time))]);
    if (keepsTimesWhole) expect(new Set(times).size).toBe(times.length);
  }
});

test.each([
  ['whole', (die) => die.below(50) - 20],
  ['epoch', (die) => 1.7e12 + die.below(2 ** 33)],
  ['fractional', (die) => die.pick([0, -0, 1e-300, -1e300, die.random() - 0.5])],
  ['clustered', (die) => 2 ** die.below(900) + die.below(3)],
  ['extreme', (die) => die.pick([-1.7e308, 1.7e308, 5e-324, 0])],
  ['tiny', (die) => 5e-324 * die.below(9)],
])('%s times are sorted stably', (_, timeFrom) => {
  const die = dice(5);
  const times = Float64Array.from({ length: 3000 }, () => timeFrom(die));
  expect([...sortedOrder(times)]).toEqual([...times.keys()].toSorted((a, b) => times[a] - times[b]));
});
