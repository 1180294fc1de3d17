import { test } from 'vitest';
import { answersOf, expectClose, expectInEveryTrial } from '../../harness.ts';
import { answersWithRestores } from '../../restoring.ts';
import { dice } from '../../worlds.ts';
import { answersBy, randomCase, topByTables, topByWorlds } from './oracle.ts';

const CASES = Number(process.env.TOP_CASES ?? 1);

test('every answer is that of the possible worlds of its window', async () => {
  for (let seed = 0; seed < 160 * CASES; seed++) {
    const die = dice(seed);
    const windows = seed % 6 ? [1, 2, 3, 4] : undefined;
    const shape = randomCase(die, { objects: windows ? 14 : 6, windows, ks: [1, 2, 3], scoreAt: () => die.below(9) });
    const expected = answersBy(topByWorlds, shape);
    expectClose(answersBy(topByTables, shape), expected, 1e-9, `the two oracles, on ${shape.text}`);
    await expectInEveryTrial(shape.text, shape.rows, expected, { seed, tolerance: 1e-9 });
  }
});

test('thinned streams give the answers of whole windows', async () => {
  for (let seed = 0; seed < 60 * CASES; seed++) {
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
