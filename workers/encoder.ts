/** An owner sorts and encodes its own share of the answers, so that the coordinator only has to merge text. */
import type { Answers } from '../operators/operator.ts';
import type { Ordering } from '../operators/shared/keys/answer-keys.ts';
import { sortKeysOf, type SortColumn } from '../operators/shared/keys/key-order.ts';
import { withRoom } from '../protocol/columns/arrays.ts';
import { concatKeys, orderOf, takeKeys, type SortKeys } from '../protocol/columns/sort-keys.ts';
import { ByteText, type Encode } from '../protocol/formats/output/byte-text.ts';
import { LINE_FORMATS, type LineFormatName } from '../protocol/formats/output/formats.ts';
import type { Layout } from '../protocol/formats/output/layout.ts';
import { excerpt } from '../protocol/formats/values/rows.ts';

/** Some chunks of answers as text, each in the order of its `keys`. Answer i starts at `starts[i]`. */
export type Encoded = {
  /** Each chunk's time and first answer, and then the number of answers. `time` is the last chunk's. */
  readonly times: Float64Array;
  readonly firsts: Int32Array;
  readonly time: number;
  readonly keys: SortKeys;
  readonly header: readonly string[];
  readonly lines: Uint8Array;
  readonly starts: Int32Array;
};

export const isEncoded = (chunk: Answers): chunk is Encoded => 'lines' in chunk && 'firsts' in chunk;

type Sorted = { readonly columns: readonly SortColumn[]; readonly order: Int32Array; readonly keys: SortKeys };

export class Encoder {
  readonly #format: (typeof LINE_FORMATS)[LineFormatName];
  readonly #layout: Layout;
  readonly #ordering: Ordering<Answers>;
  readonly #text = new ByteText();
  /** Set at the first answer, whose fields become the header. */
  #begun: { readonly header: readonly string[]; readonly encode: Encode } | undefined;
  /** A sliding window's next chunk mostly has the same keys. */
  #sorted: Sorted | undefined;
  /** Of the chunks since the last `take`. The answers lie in the text in the order of their rows. */
  #chunks: { readonly time: number; readonly sorted: Sorted }[] = [];
  #starts: Int32Array = new Int32Array(1);
  #count = 0;

  constructor(format: LineFormatName, layout: Layout, ordering: Ordering<Answers>) {
    this.#format = LINE_FORMATS[format];
    this.#layout = layout;
    this.#ordering = ordering;
  }

  /** Gives how many bytes that made. */
  add(chunk: Answers): number {
    const sorted = this.#sort(this.#ordering.keysOf(chunk));
    const { length } = sorted.order;
    const answerAt = this.#ordering.answersOf(chunk, false);
    const { encode } = (this.#begun ??= this.#begin(answerAt(sorted.order[0])));
    const [text, first] = [this.#text, this.#count];
    const starts = (this.#starts = withRoom(this.#starts, (this.#count += length) + 1));
    // Moving the text afterwards misses the cache less than jumping about in the chunk would.
    for (let row = 0; row < length; row++) {
      encode(answerAt(row));
      starts[first + row + 1] = text.length;
    }
    this.#chunks.push({ time: chunk.time, sorted });
    return text.length - starts[first];
  }

  /** The chunks since the last time as one, if there were any. */
  take(): Encoded[] {
    const chunks = this.#chunks.splice(0);
    if (!this.#begun || chunks.length === 0) return [];
    const [order, firsts] = [new Int32Array(this.#count), new Int32Array(chunks.length + 1)];
    chunks.forEach(({ sorted: { order: own } }, at) => {
      for (let row = 0; row < own.length; row++) order[firsts[at] + row] = firsts[at] + own[row];
      firsts[at + 1] = firsts[at] + own.length;
    });
    this.#count = 0;
    const { bytes: lines, starts } = excerpt(this.#text.lend(), this.#starts, order);
    const times = Float64Array.from(chunks, ({ time }) => time);
    const keys = chunks.length === 1 ? chunks[0].sorted.keys : concatKeys(chunks.map(({ sorted }) => sorted.keys));
    return [{ times, firsts, time: times[times.length - 1], keys, header: this.#begun.header, lines, starts }];
  }

  #begin(first: object): { header: readonly string[]; encode: Encode } {
    const header = this.#format.columnsOf([first], this.#layout);
    return { header, encode: this.#format.encoder(this.#text, this.#layout, header) };
  }

  #sort(columns: readonly SortColumn[]): Sorted {
    if (this.#sorted?.columns === columns) return this.#sorted;
    const keys = sortKeysOf(columns);
    const order = orderOf(keys);
    return (this.#sorted = { columns, order, keys: takeKeys(keys, order) });
  }
}
