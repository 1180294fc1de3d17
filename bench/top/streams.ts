/** The streams that TOP is timed on, and the paper's synopses. */
import {
  BasicSynopsis,
  BufferedCompactSetQueue,
  CompactSetQueue,
  CompressedCompactSetQueue,
  SegmentalCompactSetQueue,
} from 'manyworlds/operators';
import type { Stream } from '../../dist/coordinator/apps/bench/workloads/scores.js';

export * from '../../dist/coordinator/apps/bench/workloads/scores.js';
export { countAnswers } from '../running.ts';

/** Counts the answers of a synopsis, which takes the rows one by one. */
export function countChanges(
  synopsis: { push(score: number, probability: number, row: number): boolean },
  { score, prob }: Stream,
): number {
  let count = 0;
  for (let row = 0; row < score.length; row++) count += +synopsis.push(score[row], prob[row], row);
  return count;
}

export const SYNOPSES = {
  BS: BasicSynopsis,
  CSQ: CompactSetQueue,
  CCSQ: CompressedCompactSetQueue,
  SCSQ: SegmentalCompactSetQueue,
  'SCSQ-buffer': BufferedCompactSetQueue,
};

export function sliceOf(stream: Stream, start: number, end?: number): Stream {
  return Object.fromEntries(Object.entries(stream).map(([name, column]) => [name, column.subarray(start, end)]));
}
