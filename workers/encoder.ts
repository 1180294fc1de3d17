/** An owner sorts and encodes its own share of the answers, so that the coordinator only has to merge text. */
import type { Answers } from '../operators/operator.ts';
import type { Ordering } from '../operators/shared/keys/answer-keys.ts';
import { putNumber, sortKeysOf, type SortColumn } from '../operators/shared/keys/key-order.ts';
import { Arena } from '../protocol/columns/arena.ts';
import { withRoom } from '../protocol/columns/arrays.ts';
import { orderOf, type SortKeys } from '../protocol/columns/sort-keys.ts';
import { ByteText, type Encode } from '../protocol/formats/output/byte-text.ts';
import { LINE_FORMATS, type LineFormat, type LineFormatName } from '../protocol/formats/output/formats.ts';
import type { Layout } from '../protocol/formats/output/layout.ts';
import { TemplateWriter } from '../protocol/formats/output/template.ts';
import type { Encoded } from './merge.ts';

/** The text leaves in pieces of about this size. */
const PIECE_BYTES = 1 << 19;
/** So many answers are gathered and written at a time. */
const BLOCK = 1024;

export class Encoder {
  readonly #format: LineFormat;
  readonly #layout: Layout;
  readonly #ordering: Ordering<Answers>;
  readonly #text = new ByteText();
  readonly #writer: TemplateWriter<Answers> | undefined;
  /** Without a template, these are set at the first answer. */
  #header: readonly string[] | undefined;
  #encode: Encode | undefined;
  /** A sliding window's next chunk mostly has the same keys. */
  #sorted: { readonly columns: readonly SortColumn[]; readonly order: Int32Array; readonly keys: SortKeys } | undefined;
  /** Of the answers in the text. */
  #count = 0;
  #starts: Int32Array = new Int32Array(1);
  #keyStarts: Int32Array = new Int32Array(1);
  #keyWords: Int32Array = new Int32Array(0);

  constructor(format: LineFormatName, layout: Layout, ordering: Ordering<Answers>) {
    const { template } = ordering;
    [this.#format, this.#layout, this.#ordering] = [LINE_FORMATS[format], layout, ordering];
    this.#writer = template && new TemplateWriter(this.#text, this.#format.templates, template, layout);
    this.#header = template && this.#format.columnsOf(template.shapes, layout);
  }

  /** Has the next answer choose the columns anew, unless a template does. */
  forgetHeader(): void {
    if (!this.#writer) this.#header = this.#encode = undefined;
  }

  *encode(chunks: Iterable<Answers>): Generator<Encoded> {
    for (const chunk of chunks) {
      const columns = this.#ordering.keysOf(chunk);
      if (this.#sorted?.columns !== columns) {
        const keys = sortKeysOf(columns);
        this.#sorted = { columns, order: orderOf(keys), keys };
      }
      const { order, keys } = this.#sorted;
      const answerAt = this.#writer ? undefined : this.#ordering.answersOf(chunk, false);
      for (let first = 0; first < order.length; first += BLOCK) {
        const [rows, arena] = [order.subarray(first, first + BLOCK), new Arena()];
        this.#starts = withRoom(this.#starts, this.#count + rows.length + 1);
        const ends = this.#starts.subarray(this.#count + 1, this.#count + rows.length + 1);
        arena.fill(() => {
          if (answerAt) this.#writeObjects(answerAt, rows, ends);
          else this.#writer?.write(chunk, rows, ends);
          this.#addKeys(chunk.time, keys, rows);
        });
        arena.free();
        if (this.#text.length >= PIECE_BYTES) yield this.#take();
      }
    }
    if (this.#count > 0) yield this.#take();
  }

  #writeObjects(answerAt: (row: number) => object, rows: Int32Array, ends: Int32Array): void {
    const header = (this.#header ??= this.#format.columnsOf([answerAt(rows[0])], this.#layout));
    const encode = (this.#encode ??= this.#format.encoder(this.#text, this.#layout, header));
    for (let at = 0; at < rows.length; ends[at++] = this.#text.length) encode(answerAt(rows[at]));
  }

  /** The key of each answer is the time of its chunk, in two words, and then its own. */
  #addKeys(time: number, { words, starts }: SortKeys, rows: Int32Array): void {
    const places = (this.#keyStarts = withRoom(this.#keyStarts, this.#count + rows.length + 1));
    let to = places[this.#count];
    for (let at = 0, end = to; at < rows.length; at++)
      places[++this.#count] = end += 2 + starts[rows[at] + 1] - starts[rows[at]];
    const into = (this.#keyWords = withRoom(this.#keyWords, places[this.#count]));
    for (let at = 0; at < rows.length; at++) {
      to = putNumber(time, into, to);
      for (let from = starts[rows[at]], end = starts[rows[at] + 1]; from < end;) into[to++] = words[from++];
    }
  }

  #take(): Encoded {
    const count = this.#count;
    this.#count = 0;
    const keyStarts = this.#keyStarts.slice(0, count + 1);
    const keys = { words: this.#keyWords.slice(0, keyStarts[count]), starts: keyStarts };
    const lines = new Uint8Array(this.#text.lend());
    return { time: 0, header: this.#header ?? [], keys, lines, starts: this.#starts.slice(0, count + 1) };
  }
}
