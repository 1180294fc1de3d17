import type { Typing } from '../../protocol/formats/values/rows.ts';
import type { Ordering } from '../shared/keys/answer-keys.ts';
import { AnswerCursor, type PatternChunk } from './answer-buffer.ts';
import type { Fields } from './fields.ts';

/** Answers go by time and then by key if the chunks have keys, and else by the places of their last rows. */
export const orderingOf = ({ read }: Fields, typing: Typing): Ordering<PatternChunk> => ({
  keysOf: ({ times, keys, positions }) => (keys.length > 0 ? [times, ...keys] : [positions]),
  answersOf(chunk) {
    const cursor = new AnswerCursor(chunk, typing);
    const answers: object[] = [];
    for (let i = 0; i < chunk.times.length; i++) answers.push(read(cursor, chunk, i));
    for (const i of chunk.undecided) Object.assign(answers[i], { undecided: true });
    return (i) => answers[i];
  },
});
