/** Streams too long to list the worlds of, which reach the paths that only large batches take. */
import { expect, test } from 'vitest';
import { answersOf, expectClose } from '../../harness.ts';
import { dice, objectsOf, randomRows } from '../../worlds.ts';
import { fit } from './oracle.ts';

const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);

function codedColumns(rows, offset) {
  const coded = (name) => {
    const values = [...new Set(rows.map((row) => row[name]))];
    const codes = new Uint8Array(rows.length + offset).subarray(offset);
    rows.forEach((row, at) => (codes[at] = values.indexOf(row[name])));
    return { codes, values };
  };
  const numbers = ['time', 'value', 'prob'].map((name) => [name, Float64Array.from(rows, (row) => row[name])]);
  return { ...Object.fromEntries(numbers), a: coded('a'), b: coded('b'), obj: rows.map(({ obj }) => obj) };
}

test.each([false, true])('totals are sums of independent objects (alternatives: %s)', async (hasAlternatives) => {
  const die = dice(1);
  const rows = randomRows(die, 5000, hasAlternatives, () => ({
    a: die.pick('pqr'),
    b: die.pick('stuv'),
    value: die.below(100),
  }));
  const objects = objectsOf(rows, hasAlternatives);
  const text = `${hasAlternatives ? 'FROM s (ALTERNATIVES BY obj)' : ''} TREND SUM(value) PER 500 PARTIAL BY CUBE(a, b)`;
  const ticks = Math.floor(rows.at(-1).time / 500) + 1;
  for (const [source, options] of [
    [rows],
    [die.shuffled(rows), { workers: 2, batchRows: 700 }],
    [codedColumns(rows, 1), { workers: 3, batchRows: 1001 }],
  ]) {
    const answers = await answersOf(text, source, options);
    expect(answers).toHaveLength(1 + 3 + 4 + 12);
    for (const { cell, slope, slope_sd } of answers) {
      const points = Array.from({ length: ticks }, (_, tick) => ({ x: tick + 1, y: 0, noise: 0, weight: 1 }));
      for (const object of objects) {
        const inside = object.filter((row) => Object.entries(cell).every(([name, value]) => row[name] === value));
        const mean = sum(inside, (row) => row.prob * row.value);
        points[Math.floor(object[0].time / 500)].y += mean;
        points[Math.floor(object[0].time / 500)].noise += sum(inside, (row) => row.prob * row.value ** 2) - mean ** 2;
      }
      const line = fit(points);
      expectClose({ slope, slope_sd }, { slope: line.slope, slope_sd: Math.sqrt(line.slopeNoise) });
    }
  }
});

test('cells that come and go leave a sliding window as they would leave a fresh one', async () => {
  const rows = Array.from({ length: 40_000 }, (_, at) => ({
    time: at >> 3,
    key: `k${(at >> 5) * 8 + (at & 7)}`,
    value: (at * at) % 17,
  }));
  const sliding = await answersOf('TREND value PER 1 BY key WITHIN 30 EMIT EVERY 10', rows, { batchRows: 500 });
  for (const end of [30, 2500, 4990]) {
    const fresh = await answersOf(
      'TREND value PER 1 BY key',
      rows.filter(({ time }) => time >= end - 30 && time < end),
    );
    const outline = ({ cell, count, slope, intercept }) => ({ cell, count, slope, intercept });
    expectClose(sliding.filter(({ to }) => to === end).map(outline), fresh.map(outline));
  }
});

test.each(['value', 'SUM(value)'])('alternatives of %s keep a small spread beside a large value', async (measure) => {
  const rows = [1, 2].flatMap((time) => [-1, 1].map((offset) => ({ time, obj: 'o', value: 1e9 + offset, prob: 0.5 })));
  const [{ slope, slope_sd }] = await answersOf(`FROM s (ALTERNATIVES BY obj) TREND ${measure} PER 1`, rows);
  expectClose({ slope, slope_sd }, { slope: 0, slope_sd: Math.SQRT2 }, 1e-9);
});

test('a line through many doubtful readings is linearised, and agrees with sampled worlds', async () => {
  const die = dice(2);
  const rows = Array.from({ length: 400 }, (_, at) => ({
    time: 1.7e12 + at,
    value: 1e6 + at / 10 + 20 * die.random(),
    prob: 0.2 + 0.7 * die.random(),
  }));
  const slopes = Array.from({ length: 4000 }, () => {
    const present = rows.filter(({ prob }) => die.chance(prob));
    return fit(present.map(({ time, value }) => ({ x: time - 1.7e12, y: value, weight: 1, noise: 0 }))).slope;
  });
  const mean = sum(slopes, (slope) => slope) / slopes.length;
  const sd = Math.sqrt(sum(slopes, (slope) => (slope - mean) ** 2) / slopes.length);
  const [answer] = await answersOf('TREND value PER 1', rows, { batchRows: 37 });
  expect(answer.method).toBe('estimated');
  expect(Math.abs(answer.slope - mean) / sd).toBeLessThan(0.06);
  expect(Math.abs(answer.slope_sd / sd - 1)).toBeLessThan(0.04);
});
