/** Rows' keys as strings of words that sort as the rows do, which DuckDB calls normalized keys. Row i is from `starts[i]`. */
import { allocate } from './arena.ts';
import { sequence } from './arrays.ts';
import { PackedValues } from './packed-values.ts';

/** Words are compared without a sign, and no key is the start of another. */
export type SortKeys = { readonly words: Int32Array; readonly starts: Int32Array };

/** The rows in their order so far; the word of each one's key that is being sorted by; and room to move the rows. */
type Sorting = { readonly rows: Int32Array; readonly words: Int32Array; readonly moved: Int32Array };

const FEW_ROWS = 12;
const MOST_DIGIT_BITS = 12;
const counts = new Int32Array((1 << MOST_DIGIT_BITS) + 1);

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

/** The rows in the order of their keys. Rows with equal keys stay as they were. It is a radix sort, from the top bits down. */
export function orderOf(keys: SortKeys): Int32Array {
  const length = keys.starts.length - 1;
  const rows = sequence(length);
  const sorting = { rows, words: allocate(Int32Array, length), moved: allocate(Int32Array, length) };
  // For each stretch that is still to be sorted: its start, its end, and how many words its keys share.
  for (const pending = [0, length, 0]; pending.length > 0;) {
    const [depth, end, start] = [pending.pop() as number, pending.pop() as number, pending.pop() as number];
    if (end - start <= FEW_ROWS) insertInOrder(keys, rows, start, end, depth);
    else if (keys.starts[rows[start]] + depth < keys.starts[rows[start] + 1]) {
      const top = 32 - Math.clz32(gatherWords(keys, sorting, start, end, depth));
      const bits = Math.min(MOST_DIGIT_BITS, top, 33 - Math.clz32(end - start));
      if (top > 0) {
        deal(sorting, start, end, top - bits, 1 << bits);
        addStretches(start, 1 << bits, depth, pending);
      } else pending.push(start, end, depth + 1);
    }
  }
  return rows;
}

/** Fills in `words` for a stretch, and gives the bits in which they differ. */
function gatherWords(keys: SortKeys, sorting: Sorting, start: number, end: number, depth: number): number {
  const { words, starts } = keys;
  const { rows, words: into } = sorting;
  let differences = 0;
  for (let at = start; at < end; at++) differences |= (into[at] = words[starts[rows[at]] + depth]) ^ into[start];
  return differences;
}

/** A counting sort by one digit of `words`. It leaves where each digit's rows end in `counts`. */
function deal({ rows, words, moved }: Sorting, start: number, end: number, shift: number, size: number): void {
  counts.fill(0, 0, size + 1)[0] = start;
  for (let at = start; at < end; at++) counts[(words[at] = (words[at] >>> shift) & (size - 1)) + 1]++;
  for (let digit = 0; digit < size; digit++) counts[digit + 1] += counts[digit];
  for (let at = start; at < end; at++) moved[counts[words[at]]++] = rows[at];
  for (let at = start; at < end; at++) rows[at] = moved[at];
}

function addStretches(first: number, size: number, depth: number, pending: number[]): void {
  for (let digit = 0, start = first; digit < size; start = counts[digit++])
    if (counts[digit] - start > 1) pending.push(start, counts[digit], depth);
}

function insertInOrder(keys: SortKeys, rows: Int32Array, start: number, end: number, depth: number): void {
  for (let from = start + 1; from < end; from++) {
    const row = rows[from];
    let at = from;
    for (; at > start && isAfter(keys, rows[at - 1], keys, row, depth); at--) rows[at] = rows[at - 1];
    rows[at] = row;
  }
}
