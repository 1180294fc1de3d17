import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pointsOf } from '../../coordinator/apps/views/browser/trend-charts.ts';
import { RecentAnswers } from '../../coordinator/apps/views/recent-answers.ts';
import { answersOf } from '../harness.ts';

test('the answers that a page keeps stay in their room, and are the most recent and the last of each cell that fits', () => {
  const answers = fc.array(fc.record({ cell: fc.nat(9), size: fc.integer({ min: 1, max: 5 }) }), { size: 'large' });
  fc.assert(
    fc.property(answers, fc.constantFrom(0, 12, 50), (all, older) => {
      const recent = new RecentAnswers({ recent: 20, older });
      for (const [at, answer] of all.entries()) recent.add(at, answer, answer.size);
      const sizeOf = (places) => places.reduce((sum, at) => sum + all[at].size, 0);
      const places = [...all.keys()];
      const kept = recent.items;
      expect(recent.total).toBe(all.length);
      expect(sizeOf(kept)).toBeLessThanOrEqual(20 + older);
      expect(kept).toEqual([...new Set(kept)].sort((a, b) => a - b));
      expect(kept).toEqual(expect.arrayContaining(places.filter((at) => sizeOf(places.slice(at)) <= 20)));
      // No cell is shown by a stale answer, and with room for all ten, none is lost.
      for (const { cell } of older === 50 ? all : kept.map((at) => all[at]))
        expect(kept).toContain(all.findLastIndex((each) => each.cell === cell));
    }),
    { seed: 8, numRuns: 40 },
  );
});

test.each([
  ['value ± 1', false],
  ['SUM(value ± 1)', true],
])('the line of %s through two points meets both, and its band there is their own noise', async (measure, isTotal) => {
  const rows = [
    { time: '2024-03-01T00:00:00', value: 10 },
    { time: '2024-03-02T00:00:00', value: 16 },
  ];
  const [answer] = await answersOf(`TREND ${measure} PER 1 day`, rows);
  const points = pointsOf(answer, { per: { amount: 1, unit: 'day' }, isTotal });
  expect([points[0], points.at(-1)]).toEqual(
    rows.map(({ time, value }) => ({
      at: Date.parse(`${time}Z`),
      mean: expect.closeTo(value),
      low: expect.closeTo(value - 2),
      high: expect.closeTo(value + 2),
    })),
  );
});
