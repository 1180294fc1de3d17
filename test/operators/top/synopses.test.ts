import { expect, test } from 'vitest';
import {
  BasicSynopsis,
  BufferedCompactSetQueue,
  CompactSetQueue,
  CompressedCompactSetQueue,
  SegmentalCompactSetQueue,
} from '../../../operators/index.ts';
import { dice } from '../../worlds.ts';
import { METHODS, topByTables } from './oracle.ts';

const SYNOPSES = [
  BasicSynopsis,
  CompactSetQueue,
  CompressedCompactSetQueue,
  SegmentalCompactSetQueue,
  BufferedCompactSetQueue,
];

test('after every row, the five synopses give the answer of the whole window', () => {
  for (let seed = 0; seed < 48 * Number(process.env.TOP_CASES ?? 1); seed++) {
    const die = dice(seed);
    const options = {
      k: 1 + die.below(4),
      method: METHODS[seed % 4],
      threshold: 0.3,
      window: die.pick([1, 7, 30, 120]),
    };
    const [drift, spread] = [die.pick([0, 0, 1, -1]), die.pick([1, 5, 1000, 1000])];
    const levels = die.pick([[0.3, 0.5, 0.6, 0.7, 0.8], [0.5, 1], [0.05, 0.1, 0.9], [0.5]]);
    const synopses = SYNOPSES.map((Type) => new Type(options));
    const objects = [];
    let listed = '';
    for (let id = 0; id < 400; id++) {
      const row = { id, score: drift * id + die.below(spread), prob: die.pick(levels) };
      objects.push([row]);
      const expected = topByTables(objects.slice(-options.window), { ...options, sign: 1 });
      const ids = expected.map((entry) => entry.row.id);
      const before = listed;
      listed = (options.method === 'U_KRANKS' ? ids : ids.toSorted((a, b) => a - b)).join();
      for (const synopsis of synopses) {
        const hasChanged = synopsis.push(row.score, row.prob, row);
        const top = synopsis.top();
        const isRight = (entry, at) =>
          entry.row === top[at].row && Math.abs(entry.probability - top[at].probability) < 1e-12;
        if (hasChanged === (listed !== before) && top.length === expected.length && expected.every(isRight)) continue;
        expect([hasChanged, top], `${synopsis.constructor.name}, seed ${seed}`).toEqual([listed !== before, expected]);
      }
    }
  }
});

test('in random order, all but the basic synopsis keep a small share of the window', () => {
  const [basic, queue, ...others] = SYNOPSES.map((Type) => {
    const die = dice(1);
    const synopsis = new Type({ k: 3, window: 20_000 });
    for (let row = 0; row < 30_000; row++) synopsis.push(die.random(), 0.5, row);
    return synopsis.size;
  });
  expect(basic).toBeGreaterThan(20_000);
  expect(queue).toBeLessThan(1000);
  for (const size of others) expect(size).toBeLessThan(queue * 0.7);
});

test('bad options and rows are refused', () => {
  expect(() => new BasicSynopsis({ k: 0, window: 5 })).toThrow('k must be');
  expect(() => new BasicSynopsis({ k: 2 })).toThrow('window must be');
  expect(() => new BasicSynopsis({ k: 2, window: 5, method: 'top' })).toThrow('one of PK_TOPK');
  expect(() => new BasicSynopsis({ k: 2, window: 5, method: 'PT_K' })).toThrow('threshold');
  expect(() => new BasicSynopsis({ k: 2, window: 5 }).push(NaN, 0.5)).toThrow('finite score');
  expect(() => new BasicSynopsis({ k: 2, window: 5 }).push(1, 50)).toThrow('from 0 to 1');
});
