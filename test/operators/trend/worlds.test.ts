import { test } from 'vitest';
import { expectInEveryTrial } from '../../harness.ts';
import { dice } from '../../worlds.ts';
import { cellsOf, randomCase } from './oracle.ts';

test('the sketch of every cell is that of its possible worlds', async () => {
  for (let seed = 0; seed < 300; seed++) {
    const shape = randomCase(dice(seed));
    await expectInEveryTrial(
      shape.text,
      shape.rows,
      cellsOf(shape).map(({ answer }) => answer),
      { seed, tolerance: 1e-6 },
    );
  }
});
