import { describe, expect, test } from 'vitest';
import { clusterOf, fileWith } from '../harness.ts';

// Long rows make many full batches of a file, so that each shared buffer is filled several times over.
const ROWS = 12_000;
const rowAt = (time: number) => ({ time, value: (time * 7919) % ROWS, note: String(time).padEnd(5000, '.') });
const path = fileWith(
  `time,value,note\n${Array.from({ length: ROWS }, (_, time) => `${Object.values(rowAt(time)).join(',')}\n`).join('')}`,
);

describe.each([0, 2])('with %i workers, the buffers of a file are used again', (workers) => {
  async function answersOf(text: string, pushed?: object) {
    const query = await (await clusterOf(workers)).query(text);
    const reading = (async () => {
      const all = [];
      for await (const answers of query.batches()) all.push(...answers);
      return all;
    })();
    if (pushed) await query.push(pushed);
    await query.consume(path);
    return reading;
  }

  test('but not before their rows have been summed', async () => {
    const text = 'TREND time PER 1 BY value < 100 AS is_low RETURN count, slope';
    const expected = [ROWS - 100, 100].map((count) => ({ count, slope: expect.closeTo(1, 9) }));
    expect(await answersOf(text)).toEqual(expected);
    expect(await answersOf(text, { ...rowAt(0), value: null, time: null })).toEqual(expected);
  });

  test('and rows that are kept whole do not change', async () => {
    const [{ top }] = await answersOf('TOP 50 BY value RETURN time, value, note');
    const best = Array.from({ length: ROWS }, (_, time) => rowAt(time)).toSorted((a, b) => b.value - a.value);
    expect(top.map(({ row }) => row)).toEqual(best.slice(0, 50));
  });
});
