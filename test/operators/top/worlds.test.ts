import { test } from 'vitest';
import { BasicSynopsis } from '../../../operators/index.ts';
import { answersOf, expectClose, expectInEveryTrial } from '../../harness.ts';
import { answersWithRestores } from '../../restoring.ts';
import { dice } from '../../worlds.ts';
import { METHODS, answersBy, randomCase, topByTables, topByWorlds } from './oracle.ts';

const CASES = Number(process.env.TOP_CASES ?? 1);

test('every answer is that of the possible worlds of its window', async () => {
  for (let seed = 0; seed < 120 * CASES; seed++) {
    const die = dice(seed);
    const windows = seed % 6 ? [1, 2, 3, 4] : undefined;
    const shape = randomCase(die, { objects: windows ? 14 : 6, windows, ks: [1, 2, 3], scoreAt: () => die.below(9) });
    const expected = answersBy(topByWorlds, shape);
    expectClose(answersBy(topByTables, shape), expected, 1e-9, `the two oracles, on ${shape.text}`);
    await expectInEveryTrial(shape.text, shape.rows, expected, { seed, tolerance: 1e-9 });
  }
});

test('thinned streams give the answers of whole windows', async () => {
  for (let seed = 0; seed < 48 * CASES; seed++) {
    const die = dice(seed);
    const drift = die.pick([0, 0, 0, 0.2, -0.2]);
    const spread = die.pick([4, 100, 1e6]);
    const shape = randomCase(die, {
      objects: 500,
      windows: seed % 8 ? [40, 70, 150] : undefined,
      ks: [1, 2, 3],
      scoreAt: (row) => 200 + die.below(spread) + Math.round(drift * row),
    });
    const { text, rows } = shape;
    const expected = answersBy(topByTables, shape);
    const context = `${text}, seed ${seed}`;
    expectClose(await answersOf(text, rows), expected, 1e-9, context);
    expectClose(await answersOf(text, rows, { workers: 3, batchRows: 190 }), expected, 1e-9, context);
    expectClose(await answersWithRestores(text, rows, 30 + die.below(200)), expected, 1e-9, context);
  }
});

test('among unlikely rows, ON CHANGE misses no change', async () => {
  for (let seed = 0; seed < 24 * CASES; seed++) {
    const die = dice(seed);
    const options = { k: 1 + die.below(4), method: die.pick(['PK_TOPK', 'PT_K']), threshold: 0.028, window: 400 };
    const rare = die.pick([0, 0.003]);
    const rows = Array.from({ length: 1500 }, (_, id) => ({
      id,
      score: die.random(),
      prob: die.chance(rare) ? die.random() : 0.01 + 0.02 * die.random(),
    }));
    // A synopsis looks again at every row that touches its compact set.
    const synopsis = new BasicSynopsis(options);
    const expected = rows.flatMap((row) =>
      synopsis.push(row.score, row.prob, row) ? [{ time: null, partition: {}, top: synopsis.top() }] : [],
    );
    const using = options.method === 'PT_K' ? `PT_K(${options.threshold})` : options.method;
    const text = `TOP ${options.k} BY score USING ${using} WITHIN ${options.window} EVENTS EMIT ON CHANGE`;
    expectClose(await answersOf(text, rows), expected, 1e-9, `${text}, seed ${seed}`);
  }
});

test('rows in any order tie as the sorted ones do', async () => {
  for (let seed = 0; seed < 12 * CASES; seed++) {
    const die = dice(seed);
    const rows = Array.from({ length: 600 }, (_, id) => ({
      id,
      time: die.below(200),
      zone: die.pick(['n', 's']),
      score: die.below(4),
      prob: (1 + die.below(64)) / 64,
    }));
    const question = { k: 1 + die.below(3), method: METHODS[seed % 4], threshold: 0.3, sign: 1 };
    const zones = die.chance(0.5) ? ['n', 's'] : undefined;
    const using = question.method.replace('PT_K', 'PT_K(0.3)');
    const text = `TOP ${question.k} BY score USING ${using} ${zones ? 'PARTITION BY zone' : ''} RETURN id`;
    const expected = answersBy(topByTables, { rows, hasTime: true, zones, floor: -1, question });
    for (const batchRows of [3, 100, 600])
      expectClose(await answersOf(text, rows, { workers: 2, batchRows }), expected, 1e-9, `${text}, seed ${seed}`);
  }
});
