import { expect, test } from 'vitest';
import { normalTail } from '../../../operators/shared/probability/normal.ts';
import { normalFrom } from '../../../operators/shared/probability/random.ts';
import { answersOf, expectClose, expectInEveryTrial } from '../../harness.ts';
import { dice } from '../../worlds.ts';
import { cellsOf, fit, randomCase } from './oracle.ts';

function confidenceOf(lines, quantity, operator, threshold) {
  return lines.reduce((total, line) => {
    const excess = (line[quantity] - threshold) * (operator[0] === '>' ? 1 : -1);
    const noise = line[`${quantity}Noise`];
    const holds = Math.abs(excess) < 1e-9 ? +operator.endsWith('=') : +(excess > 0);
    return total + line.probability * (noise > 1e-20 ? normalTail(-excess / Math.sqrt(noise)) : holds);
  }, 0);
}

function* uncertainCases(count) {
  for (let seed = 0; seed < count; seed++) {
    const die = dice(seed);
    const shape = randomCase(die);
    if (shape.isNoisy || !shape.isCertain) yield { seed, die, shape, cells: cellsOf(shape) };
  }
}

test('a few worlds give the exact confidence, and HAVING keeps the cells that it should', async () => {
  const conditions = [
    ['CONF > 0.31', (confidence) => confidence > 0.31],
    ['0.77 <= CONF', (confidence) => confidence >= 0.77],
    ['CONF BETWEEN 0.11 AND 0.83', (confidence) => confidence >= 0.11 && confidence <= 0.83],
    ['CONF < 0.13 OR count > 2.01', (confidence, count) => (confidence ?? 1) < 0.13 || count > 2.01],
  ];
  for (const { seed, die, shape, cells } of uncertainCases(110)) {
    const [quantity, operator] = [die.pick(['slope', 'slope', 'intercept']), die.pick(['>', '>=', '<', '<='])];
    const threshold = die.pick(cells.flatMap(({ lines }) => lines))?.[quantity].toPrecision(12) ?? '0';
    const [condition, holds] = die.pick(conditions);
    const expected = cells.flatMap(({ answer: { to, cell, count }, lines }) => {
      const confidence = lines.length > 0 ? confidenceOf(lines, quantity, operator, Number(threshold)) : null;
      return holds(confidence, count) ? [{ to, cell, low: confidence, high: confidence, undecided: false }] : [];
    });
    const having = condition.replace('CONF', `CONF(${quantity} ${operator} ${threshold})`);
    const text = `${shape.text} ${die.pick(['', 'USING CONVOLUTION'])} HAVING ${having} RETURN to, cell, low, high, undecided`;
    await expectInEveryTrial(text, shape.rows, expected, { seed, tolerance: 1e-6 });
  }
});

test('lines and QUANTILE are those of the possible worlds', async () => {
  for (const { seed, shape, cells } of uncertainCases(90)) {
    if (shape.isNoisy) continue;
    const expected = cells.map(({ lines: all }) => {
      const merged = new Map();
      for (const line of all) {
        const [slope, intercept] = [line.slope, line.intercept].map(
          (number) => Math.round(number * 1e8 + 0.123) / 1e8 + 0,
        );
        const key = `${slope} ${intercept}`;
        merged.set(key, { slope, intercept, probability: line.probability + (merged.get(key)?.probability ?? 0) });
      }
      const lines = [...merged.values()].toSorted((a, b) => a.slope - b.slope || a.intercept - b.intercept);
      let left = 0.25 * lines.reduce((total, { probability }) => total + probability, 0);
      const quartile = lines.find(({ probability }) => (left -= probability) < 1e-12)?.slope ?? null;
      return { lines: lines.length > 0 ? lines : null, quartile, method: 'exact' };
    });
    await expectInEveryTrial(
      `${shape.text} RETURN lines, QUANTILE(slope, 0.25) AS quartile, method`,
      shape.rows,
      expected,
      { seed },
    );
  }
});

test('lines with noise are on a grid, and have the sketch of their cell', async () => {
  for (const { shape } of uncertainCases(40)) {
    if (!shape.isNoisy) continue;
    for (const { lines, slope, slope_sd, method } of await answersOf(
      `${shape.text} RETURN lines, slope, slope_sd, method`,
      shape.rows,
    )) {
      if (!lines) continue;
      const total = (of) => lines.reduce((sum, line) => sum + line.probability * of(line), 0);
      const moments = [total((line) => line.slope), total((line) => (line.slope - slope) ** 2)];
      expectClose(
        moments.map((moment) => moment / total(() => 1)),
        [slope, slope_sd ** 2],
        1e-6,
      );
      if (lines.length > 1000) expect(method).toBe('grid');
    }
  }
});

/** The totals of two ticks, so that the slope is their difference, and a lattice that is easy to count. */
function countsCase(die, length) {
  const rows = Array.from({ length }, (_, row) => ({
    time: +(2 * row >= length),
    site: die.pick('abc'),
    prob: (1 + die.below(63)) / 64,
  }));
  const tail = (site, threshold) => {
    let masses = [1];
    const own = rows.filter((row) => (site ?? row.site) === row.site);
    for (const { time, prob } of own) {
      const up = time ? prob : 1 - prob;
      masses = [...masses, 0].map((mass, at) => mass * (1 - up) + (masses[at - 1] ?? 0) * up);
    }
    return masses.slice(own.filter(({ time }) => time === 0).length + threshold).reduce((a, b) => a + b, 0);
  };
  return { rows, tail };
}

test('bounds hold in large cells, and are as narrow as the precision', async () => {
  for (let seed = 0; seed < 6; seed++) {
    const { rows, tail } = countsCase(dice(seed), 300);
    const precision = seed % 2 ? 1e-5 : undefined;
    const text = 'TREND COUNT(*) PER 1 BY ROLLUP(site) HAVING CONF(slope >= 2) > 0.3';
    const check = (answers) => {
      expect(answers.map(({ cell }) => cell.site)).toEqual(
        [undefined, 'a', 'b', 'c'].filter((site) => tail(site, 2) > 0.3),
      );
      for (const { cell, low, confidence, high, undecided } of answers) {
        const truth = tail(cell.site, 2);
        expect([0.3 < low, low - 1e-9 <= truth, truth <= high + 1e-9, undecided]).toEqual([true, true, true, false]);
        expect([low <= confidence, confidence <= high, high - low <= (precision ?? 1)]).toEqual([true, true, true]);
      }
    };
    await expectInEveryTrial(text, rows, check, { seed: 4, precision });
  }
});

test('a sliding window over many rows refines only its own', async () => {
  const die = dice(1);
  const rows = Array.from({ length: 30_000 }, (_, row) => ({
    time: Math.floor(row / 1000),
    site: die.below(20),
    value: 10 * die.random(),
    prob: die.random(),
  }));
  const text = 'TREND SUM(value) PER 1 BY ROLLUP(site) RETURN to, cell, CONF(slope > 1) AS rising';
  const sliding = await answersOf(`${text} WITHIN 4 EMIT EVERY 2`, rows.values(), { workers: 2, batchRows: 700 });
  for (const to of [4, 18, 30]) {
    const alone = await answersOf(
      text,
      rows.filter(({ time }) => time >= to - 4 && time < to),
    );
    expectClose(
      sliding.filter((answer) => answer.to === to),
      alone,
    );
  }
});

test('a cell that no effort can settle is shown as undecided, with true bounds', async () => {
  const die = dice(3);
  const values = Array.from({ length: 200 }, () => die.random());
  const rows = [0, 1].flatMap((time) => values.map((value) => ({ time, value, prob: 0.5 })));
  const [answer] = await answersOf('TREND SUM(value) PER 1 HAVING CONF(slope > 0) > 0.5', rows);
  expect(answer).toMatchObject({ undecided: true, method: 'fourier' });
  expect([answer.low < 0.5, answer.high > 0.5, answer.high - answer.low < 1e-4]).toEqual([true, true, true]);
});

test.each([20, 300])(
  '%i doubtful readings, a few of which hold the line, are estimated within 0.02',
  async (length) => {
    const die = dice(length);
    const rows = Array.from({ length }, () => ({
      time: Math.exp(1.5 * normalFrom(die.random)),
      value: normalFrom(die.random),
      prob: die.random(),
    }));
    const slopes = Float64Array.from({ length: 8000 }, () => {
      const world = rows.filter(({ prob }) => die.chance(prob));
      return fit(world.map(({ time, value }) => ({ x: time, y: value, weight: 1, noise: 0 }))).slope;
    }).toSorted();
    const text = `TREND value PER 1 RETURN CONF(slope < ${slopes[2400]}) AS c, low, method, QUANTILE(slope, 0.8) AS q, lines`;
    const check = ([{ c, low, method, q, lines }]) => {
      const byLines = lines.reduce((total, line) => total + (line.slope < slopes[2400] ? line.probability : 0), 0);
      expectClose(
        [c, byLines, slopes.findIndex((slope) => slope > q) / 8000, low, method],
        [0.3, 0.3, 0.8, null, 'estimated'],
        0.02,
      );
    };
    const whole = await answersOf(text, rows);
    check(whole);
    expectClose(await answersOf(text, die.shuffled(rows), { workers: 2, batchRows: 7 }), whole, 1e-6);
  },
);

test('uniform noise is not taken for normal', async () => {
  const rows = [0, 1].map((time) => ({ time, value: 0 }));
  const text = 'TREND UNIFORM(value - 1, value + 1) PER 1 RETURN CONF(slope > 1) AS c, QUANTILE(slope, 0.875) AS q';
  expectClose(await answersOf(text, rows), [{ c: 1 / 8, q: 1 }], 0.004);
});

/** The confidences of reaching the threshold, and of passing it. */
function aroundTie(measure, quantity, threshold, rows) {
  const ask = async (operator) =>
    (await answersOf(`TREND ${measure} PER 1 RETURN CONF(${quantity} ${operator} ${threshold}) AS c`, rows))[0].c;
  return Promise.all(['>=', '>'].map(ask));
}

test.each([200, 2000])('%i doubtful readings on a straight line are tied with its slope', async (length) => {
  const rows = Array.from({ length }, (_, time) => ({ time, value: 3.3 + time * 0.1, prob: 0.7 }));
  expectClose(await aroundTie('value', 'slope', 0.1, rows), [1, 0]);
});

test('noise that has no weight does not split a tie', async () => {
  const readings = [0.1, 0.2, 0.3].map((time, at) => ({ time, sd: at % 2 }));
  expectClose(await aroundTie('1 ± sd', 'slope', 0, readings), [1, 0]);
  // Of ten ticks, the seventh has no say in the intercept.
  const rows = Array.from({ length: 10 }, (_, time) => ({
    time,
    value: +!time,
    sd: +(time === 6),
    prob: time ? 1 : 0.5,
  }));
  for (const measure of ['SUM(value ± sd)', 'SUM(UNIFORM(value - sd, value + sd))'])
    expectClose(await aroundTie(measure, 'intercept', 0, rows), [1, 0.5]);
});

test('a confidence that is ordered by has the default precision, under another name too', async () => {
  const rows = Array.from({ length: 60 }, (_, time) => ({ time, value: Math.sin(time), prob: 0.5 }));
  const [{ low, high }] = await answersOf(
    'TREND SUM(value) PER 1 HAVING CONF(slope > 0) > 0.01 RETURN confidence AS c, low, high ORDER BY c',
    rows,
  );
  expect(high - low).toBeLessThanOrEqual(0.001);
});

test("the classical questions use Student's t", async () => {
  // The line is 1.1 x with residuals (-0.1, 0.8, -1.3, 0.6), so s² = 1.35, and there are two degrees of freedom.
  const rows = [1, 3, 2, 5].map((value, time) => ({ time, value }));
  const below = (t) => 0.5 + t / (2 * Math.sqrt(2 + t * t));
  const ask = async (question) => (await answersOf(`TREND value PER 1 RETURN CONF(${question}) AS c`, rows))[0].c;
  expect(await ask('underlying_slope > 0.5')).toBeCloseTo(below(0.6 / Math.sqrt(1.35 / 5)), 6);
  expect(await ask('FORECAST(2) < 7')).toBeCloseTo(below(0.4 / Math.sqrt(1.35 * (1.25 + 3.5 ** 2 / 5))), 6);
  const [noisy] = await answersOf('TREND value ± 1 PER 1 HAVING CONF(slope > 0.5) > 0.5', rows);
  expect(noisy.confidence).toBeCloseTo(normalTail(-0.6 * Math.sqrt(5)), 9);
  expect(noisy.underlying_confidence).toBeCloseTo(await ask('underlying_slope > 0.5'), 9);
});

test.each([
  ['HAVING CONF(count > 1) > 0.5', 'CONF asks about slope'],
  ['HAVING CONF(slope > intercept) > 0.5', 'has to be certain'],
  ['HAVING CONF(slope > 1) > CONF(slope < 1)', 'only one CONF'],
  ['HAVING 100 * CONF(slope > 1) > 50', 'compared as it is'],
  ['HAVING CONF(slope > 1) > 0.5 AND low > 0.6', 'depends on the condition'],
  ["HAVING CONF(slope > 1) > 0.5 AND method = 'exact'", 'method is known only'],
  ["HAVING method = 'exact' RETURN lines", 'method is known only'],
  ['RETURN CONF(slope > low)', 'has to be certain'],
  ['HAVING CONF(slope > 1) > 90', 'between 0 and 1'],
  ['HAVING QUANTILE(slope, 0.05) > 0', 'Test with CONF'],
  ['HAVING underlying_slope > 0', 'CONF(underlying_slope > 0)'],
  ['RETURN QUANTILE(slope, 5)', 'write 0.05'],
])('%s is refused', async (clause, message) => {
  await expect(answersOf(`TREND value ± 1 PER 1 ${clause}`, [{ time: 1, value: 1 }])).rejects.toThrow(message);
});
