import type { Table } from '../../../protocol/columns/columns.ts';
import type { Sink } from '../../contract/options.ts';
import { Gate } from '../../waiting/gate.ts';
import { Log } from './log.ts';

export const KEPT_ANSWER_BYTES = 16 << 20;
const FILE_BYTES = 4 << 20;
const PAGE_ANSWERS = 512;
const PAGE_BYTES = 64 << 10;

/** Answers as lines of JSON, numbered from `first`. */
export interface Page {
  readonly first: number;
  count: number;
  text: string;
  bytes: number;
}

/**
 * A query's latest answers, which any number of subscribers read at their own pace. They are saved only with a
 * checkpoint: after a crash the query gives the later ones again, in the same order and so with the same numbers.
 */
export class AnswerStore implements Sink {
  /** The number of the latest answer. */
  count: number;
  readonly #log: Log<{ first: number; count: number }>;
  readonly #gate = new Gate();
  #pages: Page[] = [];
  #bytes = 0;
  #saved: number;
  readonly #before: number;
  #isClosed = false;

  /** The numbers go on from `before`, those of the query that this one replaces. */
  constructor(folder: string, before = 0) {
    this.count = this.#saved = this.#before = before;
    this.#log = new Log(folder, FILE_BYTES);
  }

  /** The number of the oldest answer that is kept. */
  get first(): number {
    return this.#pages[0]?.first ?? this.count + 1;
  }

  add(answers: readonly object[]): void {
    for (let at = 0; at < answers.length; at += PAGE_ANSWERS) {
      const lines = answers.slice(at, at + PAGE_ANSWERS).map((answer) => JSON.stringify(answer));
      this.#keep(`${lines.join('\n')}\n`, lines.length);
    }
    this.#gate.check();
  }

  /** Some of the answers after that number. If the next is no longer kept, they start with the oldest that is. */
  after(number: number): Omit<Page, 'bytes'> | undefined {
    if (number >= this.count) return undefined;
    const { first, count, text } = this.#pages.findLast((page) => page.first <= number + 1) ?? this.#pages[0];
    const known = Math.max(0, number + 1 - first);
    let start = text.length;
    // From the end, as a subscriber mostly lacks only the last few.
    for (let line = count; known > 0 && line > known; line--) start = text.lastIndexOf('\n', start - 2) + 1;
    return { first: first + known, count: count - known, text: known > 0 ? text.slice(start) : text };
  }

  /** Waits for an answer after that number, or for `isDone`, which is tried at each `wake`. False if none will come. */
  async waitFor(number: number, isDone: () => boolean): Promise<boolean> {
    await this.#gate.until(() => this.count > number || this.#isClosed || isDone());
    return this.count > number || !this.#isClosed;
  }

  wake(): void {
    this.#gate.check();
  }

  async secure(): Promise<Table> {
    const appends = [];
    let saved = this.#saved;
    for (let page; (page = this.after(saved)); saved = page.first + page.count - 1)
      appends.push(this.#log.append({ first: page.first, count: page.count }, [Buffer.from(page.text)]));
    await Promise.all(appends);
    this.#saved = saved;
    this.#log.forgetBefore(this.#log.entries.findLast(({ label }) => label.first <= this.first)?.number ?? 0);
    return { count: saved };
  }

  /** The log may repeat answers, or go past the checkpoint, if a crash came between saving the one and the other. */
  async restore(point: Table | undefined): Promise<void> {
    const count = (point?.count as number | undefined) ?? this.#before;
    const pages: Pick<Page, 'first' | 'count' | 'text'>[] = [];
    for (const { number, label } of this.#log.entries.toReversed()) {
      const next = pages.at(-1)?.first ?? count + 1;
      if (label.first + label.count === next) pages.push({ ...label, text: (await this.#log.read(number)).toString() });
    }
    this.count = (pages.at(-1)?.first ?? count + 1) - 1;
    for (const page of pages.toReversed()) this.#keep(page.text, page.count);
    this.#saved = count;
  }

  /** Subscribers get what there is, and then the end. */
  end(): void {
    this.#isClosed = true;
    this.#gate.check();
  }

  close(): Promise<void> {
    this.end();
    return this.#log.close();
  }

  #keep(text: string, count: number): void {
    const bytes = Buffer.byteLength(text);
    const last = this.#pages.at(-1);
    if (last && last.bytes + bytes <= PAGE_BYTES) {
      last.text += text;
      last.count += count;
      last.bytes += bytes;
    } else this.#pages.push({ first: this.count + 1, count, text, bytes });
    this.count += count;
    this.#bytes += bytes;
    while (this.#bytes - this.#pages[0].bytes >= KEPT_ANSWER_BYTES) this.#bytes -= (this.#pages.shift() as Page).bytes;
  }
}
