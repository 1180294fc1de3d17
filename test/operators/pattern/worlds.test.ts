import { expect, test } from 'vitest';
import { answersOf as run, expectClose, expectInEveryTrial } from '../../harness.ts';
import { dice } from '../../worlds.ts';
import { answersOf, matchesIn, outline, partitionsOf, randomCase } from './oracle.ts';

const CASES = Number(process.env.PATTERN_CASES ?? 48);

/** Random cases, few of which have no answer. */
function* casesOf(count, options) {
  for (let seed = 0, left = count; left > 0; seed++) {
    const shape = randomCase(dice(seed), options);
    const expected = answersOf(shape);
    if (expected.length === 0 && seed % 8 !== 0) continue;
    left--;
    yield { seed, shape, expected };
  }
}

const byRows = (answers) => answers.toSorted((a, b) => JSON.stringify(a.ids).localeCompare(JSON.stringify(b.ids)));

async function expectWorlds(count, options) {
  for (const { seed, shape, expected } of casesOf(count, options)) {
    // Where the rows of one time fall under several keys, their order is fixed, but need not be the oracle's.
    const last = shape.components.at(-1);
    const hasKeys = shape.isKeyed || shape.text.includes('.tag');
    const mayDiffer = hasKeys && (last.isNegated || last.isLongest || (shape.hasAlternatives && shape.isPartitioned));
    let first;
    const check = (answers, context) => {
      const found = answers.map(outline);
      expectClose(found, (first ??= found), 1e-9, context);
      expectClose(mayDiffer ? byRows(found) : found, mayDiffer ? byRows(expected) : expected, 1e-9, context);
      for (const { low, high } of answers) expect(low, context).toBe(high);
    };
    await expectInEveryTrial(shape.text, shape.rows, check, { seed });
  }
}

test('the confidence of a match is the probability of the worlds that have it', () => expectWorlds(2 * CASES));

test('EXISTS is the probability of the worlds in which a match ends at the row', async () => {
  await expectWorlds(CASES, { isExists: true });
  await expectWorlds(CASES / 3, { isExists: true, isPlain: true });
});

test('without WITHIN, a match may take any time', async () => {
  await expectWorlds(CASES / 2, { isUnbounded: true });
  await expectWorlds(CASES / 2, { isUnbounded: true, isExists: true });
});

test('LONGEST keeps the worlds in which the list could not have gone on', async () => {
  await expectWorlds(CASES / 2, { isLongest: true });
  await expectWorlds(CASES / 4, { isLongest: true, isExists: true });
});

test('the factors that EXPLAIN lists multiply to the confidence, and its true rows are the match', async () => {
  let absences = 0;
  for (const { shape, expected } of [...casesOf(CASES), ...casesOf(CASES / 4, { isLongest: true })]) {
    const answers = await run(`${shape.text} RETURN EXPLAIN`, shape.rows, { batchRows: 3 });
    const explained = answers.map((answer) => {
      const taken = answer.explain.filter(({ must_be }) => must_be === 'true');
      absences += answer.explain.length - taken.length;
      for (const { must_be, factor, rows } of answer.explain) {
        const sum = rows.reduce((total, { prob }) => total + prob, 0);
        expect(factor).toBeCloseTo(must_be === 'true' ? sum : 1 - sum, 12);
      }
      const events = Object.keys(answer.events).map((name) => taken.flatMap((x) => (x.because === name ? x.rows : [])));
      return outline({ ...answer, events, confidence: answer.explain.reduce((all, { factor }) => all * factor, 1) });
    });
    expectClose(byRows(explained), byRows(expected), 1e-9, shape.text);
  }
  expect(absences).toBeGreaterThan(CASES);
});

test('presence is the probability of the worlds in which a match ends in the period', async () => {
  for (const { seed, shape } of casesOf(CASES, { isExists: true })) {
    const period = 2 + (seed % 7);
    const answers = new Map();
    for (const { partition, worlds } of partitionsOf(shape)) {
      for (const { probability, rows } of worlds) {
        const ends = matchesIn(rows, shape).map((match) => Object.values(match).flat().at(-1).time);
        for (const time of new Set(ends.map((end) => (Math.floor(end / period) + 1) * period))) {
          const name = `${time} ${partition.site}`;
          const confidence = (answers.get(name)?.confidence ?? 0) + probability;
          answers.set(name, { time, partition, confidence, low: confidence, high: confidence });
        }
      }
    }
    const expected = [...answers.values()]
      .filter(({ confidence }) => confidence > shape.threshold)
      .toSorted((a, b) => a.time - b.time || a.partition.site.localeCompare(b.partition.site));
    await expectInEveryTrial(`${shape.text} EMIT EVERY ${period}`, shape.rows, expected, { seed, tolerance: 1e-9 });
  }
});
