/** An owner sorts and encodes its own share of the answers, so that the coordinator only has to merge text. */
import type { Answers } from '../operators/operator.ts';
import type { Ordering } from '../operators/shared/keys/answer-keys.ts';
import { orderByKeys, type SortKey } from '../operators/shared/keys/key-order.ts';
import { sequence } from '../protocol/columns/arrays.ts';
import { compactCoded, take } from '../protocol/columns/columns.ts';
import { ByteText, type Encode } from '../protocol/formats/output/byte-text.ts';
import { LINE_FORMATS, type LineFormatName } from '../protocol/formats/output/formats.ts';
import type { Layout } from '../protocol/formats/output/layout.ts';
import { viewOf } from '../protocol/formats/values/lanes.ts';
import { copyWords, excerpt } from '../protocol/formats/values/rows.ts';

/** A chunk of answers as text, in the order of their `keys`. Answer i starts at `starts[i]`. */
export type Encoded = {
  readonly time: number;
  readonly keys: readonly SortKey[];
  readonly header: readonly string[];
  readonly lines: Uint8Array;
  readonly starts: Int32Array;
};

export const areEncoded = (chunks: readonly Answers[]): chunks is Encoded[] => 'lines' in chunks[0];

export class Encoder {
  readonly #format: (typeof LINE_FORMATS)[LineFormatName];
  readonly #layout: Layout;
  readonly #ordering: Ordering<Answers>;
  readonly #text = new ByteText();
  /** Its columns are those of the first answer. */
  #begun: { readonly header: readonly string[]; readonly encode: Encode } | undefined;
  /** A sliding window's next chunk mostly has the same keys. */
  #sorted: { readonly from: readonly SortKey[]; readonly order: Int32Array; readonly keys: SortKey[] } | undefined;

  constructor(format: LineFormatName, layout: Layout, ordering: Ordering<Answers>) {
    this.#format = LINE_FORMATS[format];
    this.#layout = layout;
    this.#ordering = ordering;
  }

  encode(chunk: Answers): Encoded {
    const { order, keys } = this.#sort(this.#ordering.keysOf(chunk));
    const answerAt = this.#ordering.answersOf(chunk, false);
    const { header, encode } = (this.#begun ??= this.#begin(answerAt(order[0])));
    const text = this.#text;
    const starts = new Int32Array(order.length + 1);
    // Row by row, the chunk is read in order. Moving the text afterwards misses the cache less than jumping about in it would.
    for (let row = 0; row < order.length; row++) {
      encode(answerAt(row));
      starts[row + 1] = text.length;
    }
    const { bytes: lines, starts: moved } = excerpt(text.lend(), starts, order);
    return { time: chunk.time, keys, header, lines, starts: moved };
  }

  #begin(first: object): { header: readonly string[]; encode: Encode } {
    const header = this.#format.columnsOf([first], this.#layout);
    return { header, encode: this.#format.encoder(this.#text, this.#layout, header) };
  }

  #sort(from: readonly SortKey[]): { order: Int32Array; keys: SortKey[] } {
    if (this.#sorted?.from === from) return this.#sorted;
    const order = orderByKeys([from]);
    // Compacting puts the values in order too, so the merge reads them from start to end.
    const keys = from
      .map((key) => take(key, order))
      .map((key) => (key instanceof Float64Array ? key : compactCoded(key)));
    this.#sorted = { from, order, keys };
    return this.#sorted;
  }
}

const ANSWERS_A_PIECE = 1 << 14;

/** The text of the owners' chunks of one time, but for the first `skipped` answers, in pieces. */
export function* mergeEncoded(chunks: readonly Encoded[], skipped: number): Generator<Uint8Array> {
  const order = chunks.length > 1 ? orderByKeys(chunks.map(({ keys }) => keys)) : sequence(countOf(chunks));
  const chunkOf = new Uint8Array(order.length);
  const firsts = chunks.map((_, at) => countOf(chunks.slice(0, at)));
  firsts.forEach((first, chunk) => chunkOf.fill(chunk, first));
  const views = chunks.map(({ lines }) => viewOf(lines));
  for (let first = skipped; first < order.length; first += ANSWERS_A_PIECE) {
    const answers = order.subarray(first, first + ANSWERS_A_PIECE);
    const startOf = (answer: number, next: number): number =>
      chunks[chunkOf[answer]].starts[answer - firsts[chunkOf[answer]] + next];
    let size = 0;
    for (let at = 0; at < answers.length; at++) size += startOf(answers[at], 1) - startOf(answers[at], 0);
    const piece = Buffer.allocUnsafe(size);
    const view = viewOf(piece);
    for (let at = 0, to = 0; at < answers.length; at++) {
      const [start, end] = [startOf(answers[at], 0), startOf(answers[at], 1)];
      copyWords(views[chunkOf[answers[at]]], start - to, view, to, (to += end - start));
    }
    yield piece;
  }
}

export const countOf = (chunks: readonly Encoded[]): number =>
  chunks.reduce((count, { starts }) => count + starts.length - 1, 0);
