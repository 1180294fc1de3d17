/**
 * The times at which the owners cut their answers into chunks. They never change an answer, but a chunk has a limit,
 * so they have to lie close together wherever a row could end many matches.
 */
import { Scratch } from '../../protocol/columns/scratch.ts';
import { group, keyFrom } from '../shared/keys/grouping.ts';
import type { PatternSyntax } from './syntax.ts';
import type { Selection } from './time-shards.ts';

/** A chunk covers whole blocks of rows, and no more rows than the most. */
const [BLOCK, MOST_ROWS] = [64, 2 ** 13];
const MATCHES_A_CHUNK = 2 ** 18;

const keyScratch = new Scratch(Int32Array);

/** `marked` is in time order. */
export function cutsOf(times: Float64Array, marked: Selection, syntax: PatternSyntax, window: number): Float64Array {
  const freeRows = Math.min(freeRowsOf(syntax), 64);
  const crowds = freeRows > 0 ? crowdsOf(times, marked, window) : undefined;
  const cuts = [];
  for (let block = 0, start = 0, matches = 0; block * BLOCK < times.length; block++) {
    const end = Math.min((block + 1) * BLOCK, times.length);
    if (crowds) matches += BLOCK * (1 + crowds[block] / syntax.positives.length) ** freeRows;
    if (matches < MATCHES_A_CHUNK && end - start < MOST_ROWS && end < times.length) continue;
    cuts.push(times[end - 1]);
    [start, matches] = [end, 0];
  }
  return Float64Array.from(cuts);
}

/** Roughly how many of a match's rows can be chosen freely, once its last row is known. */
function freeRowsOf({ isExists, strategy, positives }: PatternSyntax): number {
  if (isExists) return 0;
  return strategy === 'SKIP_TILL_ANY_MATCH'
    ? positives.reduce((rows, { most }) => rows + most, -1)
    : positives.filter(({ least, most }) => most > least).length;
}

/** For each block, how many rows of its own key a row has in the window behind it, on average. */
function crowdsOf(times: Float64Array, { rows, keys }: Selection, window: number): Float64Array {
  const { codes, size } = group(keys.map(keyFrom), keyScratch.take(rows.length));
  const inWindow = new Int32Array(size);
  const crowds = new Float64Array(Math.ceil(times.length / BLOCK));
  for (let i = 0, oldest = 0; i < rows.length; i++) {
    for (; times[rows[oldest]] < times[rows[i]] - window; oldest++) inWindow[codes[oldest]]--;
    crowds[Math.floor(rows[i] / BLOCK)] += inWindow[codes[i]]++ / BLOCK;
  }
  // The window reaches back into earlier batches, which are taken to be like this one.
  const usual = (rows.length / Math.max(1, size)) * Math.min(1, window / (times[times.length - 1] - times[0]) || 0);
  return crowds.map((crowd) => Math.max(crowd, usual));
}
