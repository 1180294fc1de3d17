import { expect, test } from 'vitest';
import { RANDOM_ORDER, streamOf } from '../../../coordinator/apps/bench/workloads/scores.ts';
import { answersOf } from '../../harness.ts';

test.each(['ON CHANGE', 'EVERY 70 EVENTS'])(
  'without times, answers %s keep their order when the owner sheds its old rows',
  async (emit) => {
    const text = `TOP 1 BY score WITHIN 200 EVENTS EMIT ${emit}`;
    const stream = streamOf(400_000, RANDOM_ORDER);
    const scoresOf = async (source) => (await answersOf(text, source)).map(({ top }) => top[0].row.score).join();
    const timed = await scoresOf({ ...stream, time: stream.score.map((_, row) => row) });
    expect((await scoresOf(stream)) === timed).toBe(true);
  },
);
