/** Rows' keys as strings of words that sort as the rows do, which DuckDB calls normalized keys. Row i is from `starts[i]`. */
import { sequence, takeCodes } from './arrays.ts';
import { PackedValues } from './packed-values.ts';
import { sortedOrder } from './sorting.ts';

/** Words are compared without a sign. */
export type SortKeys = { readonly words: Int32Array; readonly starts: Int32Array };

/** Rows that are in no more sorted runs than this are merged. A radix sort would take longer to compile than that takes. */
const FEW_RUNS = 1 << 10;
const FEW_ROWS = 16;

export function concatKeys(parts: readonly SortKeys[]): SortKeys {
  const all = PackedValues.concat(parts.map(({ words, starts }) => new PackedValues(words, starts)));
  return { words: all.words, starts: all.starts };
}

/** Whether row `a` has to come after row `b`. The first `depth` words are known to be equal. */
export function isAfter(keys: SortKeys, a: number, others: SortKeys, b: number, depth: number): boolean {
  const [mine, theirs, aEnd, bEnd] = [keys.words, others.words, keys.starts[a + 1], others.starts[b + 1]];
  let [i, j] = [keys.starts[a] + depth, others.starts[b] + depth];
  for (; i < aEnd && j < bEnd; i++, j++) if (mine[i] !== theirs[j]) return mine[i] >>> 0 > theirs[j] >>> 0;
  return i < aEnd;
}

/** The rows in the order of their keys. Rows with equal keys stay as they were. */
export function orderOf(keys: SortKeys): Int32Array {
  const length = keys.starts.length - 1;
  const runs = [0];
  for (let row = 1; row < length && runs.length <= FEW_RUNS; row++)
    if (isAfter(keys, row - 1, keys, row, 0)) runs.push(row);
  return runs.length <= FEW_RUNS ? mergedOrder(keys, runs) : radixOrder(keys, length);
}

/** The same, for rows that are in order from each of `runs` to the next. */
function mergedOrder(keys: SortKeys, runs: readonly number[]): Int32Array {
  const length = keys.starts.length - 1;
  let [from, to, starts] = [sequence(length), sequence(runs.length > 1 ? length : 0), runs];
  for (; starts.length > 1; starts = starts.filter((_, run) => run % 2 === 0)) {
    for (let run = 0; run < starts.length; run += 2)
      mergeTwo(keys, from, to, starts[run], starts.at(run + 1) ?? length, starts.at(run + 2) ?? length);
    [from, to] = [to, from];
  }
  return from;
}

function mergeTwo(keys: SortKeys, from: Int32Array, to: Int32Array, start: number, middle: number, end: number): void {
  for (let at = start, left = start, right = middle; at < end; at++)
    to[at] =
      right === end || (left < middle && !isAfter(keys, from[left], keys, from[right], 0))
        ? from[left++]
        : from[right++];
}

/** By the first word, then those that share it by the second, and so on. */
function radixOrder(keys: SortKeys, length: number): Int32Array {
  const all = sequence(length);
  const room = new Float64Array(length);
  for (
    let next: [Int32Array, number] | undefined = [all, 0], pending: (typeof next)[] = [];
    next;
    next = pending.pop()
  ) {
    const [rows, depth] = next;
    const digits = wordsAt(keys, rows, depth, room.subarray(0, rows.length));
    const order = sortedOrder(digits);
    rows.set(takeCodes(rows, order));
    for (let start = 0, end = 1; start < rows.length; start = end++) {
      while (end < rows.length && digits[order[end]] === digits[order[start]]) end++;
      if (digits[order[start]] < 0) continue;
      if (end - start > FEW_ROWS) pending.push([rows.subarray(start, end), depth + 1]);
      else insertInOrder(keys, rows, start, end, depth + 1);
    }
  }
  return all;
}

/** -1 for a key that is shorter. */
function wordsAt({ words, starts }: SortKeys, rows: Int32Array, depth: number, into: Float64Array): Float64Array {
  for (let i = 0; i < rows.length; i++) {
    const at = starts[rows[i]] + depth;
    into[i] = at < starts[rows[i] + 1] ? words[at] >>> 0 : -1;
  }
  return into;
}

function insertInOrder(keys: SortKeys, rows: Int32Array, start: number, end: number, depth: number): void {
  for (let from = start + 1; from < end; from++) {
    const row = rows[from];
    let at = from;
    for (; at > start && isAfter(keys, rows[at - 1], keys, row, depth); at--) rows[at] = rows[at - 1];
    rows[at] = row;
  }
}
