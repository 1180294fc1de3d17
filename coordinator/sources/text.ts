/** Cuts text into batches of whole rows. */
import { DataError } from '../../protocol/errors.ts';
import { formatNamed } from '../../protocol/input/formats.ts';
import type { Head } from '../../protocol/input/rows.ts';
import { Parcel } from '../../workers/parcel.ts';
import type { ByteReader } from './byte-readers.ts';
import type { Delivery, Demand, Origin, Sample } from './delivery.ts';

const BATCH_BYTES = 4 << 20;
const SAMPLE_BYTES = 64 << 10;
export const MAX_ROW_BYTES = 16 << 20;
const BYTE_ORDER_MARK = Buffer.from('\ufeff');

/** The bytes that have been read but not yet sent. They always start their buffer, so that it can be handed over whole. */
class Unsent {
  isAll = false;
  #buffer = Buffer.allocUnsafeSlow(BATCH_BYTES);
  #length = 0;
  readonly #reader: ByteReader;

  constructor(reader: ByteReader) {
    this.#reader = reader;
  }

  get bytes(): Buffer {
    return this.#buffer.subarray(0, this.#length);
  }

  async readMore(): Promise<void> {
    if (2 * this.#length > this.#buffer.length) this.#moveTo(Buffer.allocUnsafeSlow(2 * this.#buffer.length), 0);
    const count = await this.#reader.read(this.#buffer.subarray(this.#length, -1));
    this.#length += count;
    this.isAll = count === 0;
  }

  endWith(newline: number): void {
    if (this.#length > 0 && this.#buffer[this.#length - 1] !== newline) this.#buffer[this.#length++] = newline;
  }

  /** The first bytes, in a buffer that no one else uses. */
  take(count: number): Uint8Array<ArrayBuffer> {
    const isMost = 4 * count > this.#buffer.length;
    const taken = isMost
      ? new Uint8Array(this.#buffer.buffer, 0, count)
      : new Uint8Array(this.#buffer.subarray(0, count));
    this.#moveTo(
      isMost ? Buffer.allocUnsafeSlow(Math.max(BATCH_BYTES, 2 * (this.#length - count))) : this.#buffer,
      count,
    );
    return taken;
  }

  #moveTo(buffer: Buffer<ArrayBuffer>, from: number): void {
    this.#length = this.#buffer.copy(buffer, 0, from, this.#length);
    this.#buffer = buffer;
  }
}

function formatOf(start: Buffer, name: string, { options }: Demand): string {
  const text = start.toString('latin1', 0, 256);
  if (/^(ÿþ|þÿ)/.test(text))
    throw new DataError(`${name} is not UTF-8. Read it with --encoding utf-16${text[0] === 'ÿ' ? 'le' : 'be'}.`);
  if (text.includes('\0')) throw new DataError(`${name} is not UTF-8 text. If it is text, name its --encoding.`);
  if (/^\s*\[\s*\{/.test(text) && !options.inputFormat)
    throw new DataError(`${name} is a JSON array. Give one object a line, as jq -c '.[]' does.`);
  return options.inputFormat ?? (/^\s*\{/.test(text) ? 'ndjson' : 'csv');
}

async function readHead(unsent: Unsent, name: string, demand: Demand): Promise<Head | undefined> {
  const { separator, decimal } = demand.options;
  while (!unsent.isAll) {
    await unsent.readMore();
    if (unsent.bytes.subarray(0, 3).equals(BYTE_ORDER_MARK)) unsent.take(3);
    if (unsent.isAll && unsent.bytes.at(-1) !== 13) unsent.endWith(10);
    const format = formatNamed(formatOf(unsent.bytes, name, demand));
    for (const size of [SAMPLE_BYTES, Infinity]) {
      const bytes = unsent.bytes.subarray(0, size);
      const head = format.head?.(bytes, unsent.isAll && size >= unsent.bytes.length, {
        words: demand.words,
        separator,
        decimal,
      });
      if (head) return head;
    }
    if (unsent.bytes.length > MAX_ROW_BYTES)
      throw new DataError(`${name} has no header and row in its first ${MAX_ROW_BYTES >> 20} MB.`);
  }
  return undefined;
}

/** The length of the whole rows in the first `lines` lines, or in more if that is none. */
function cutLines(bytes: Buffer, head: Head, lines: number): number {
  let end = 0;
  for (let line = 0; line < lines && end < bytes.length; line++)
    end = bytes.indexOf(head.newline, end) + 1 || bytes.length;
  return head.cut(bytes.subarray(0, end)) || (end < bytes.length ? cutLines(bytes, head, 2 * lines) : 0);
}

export async function* deliverText(reader: ByteReader, name: string, demand: Demand): AsyncGenerator<Delivery> {
  try {
    const unsent = new Unsent(reader);
    const head = await readHead(unsent, name, demand);
    if (!head) return;
    unsent.take(head.length);
    const origin: Origin = { name, unit: 'line', firstLine: head.lines + 1 };
    const { batchRows } = demand.options;
    const sampled = head.cut(unsent.bytes.subarray(0, SAMPLE_BYTES)) || head.cut(unsent.bytes);
    let sample: Sample | undefined = {
      input: head.input(new Uint8Array(unsent.bytes.subarray(0, sampled))),
      hasAllColumns: false,
    };
    for (let batches = 0; ;) {
      if (unsent.isAll) unsent.endWith(head.newline);
      // The first batches are small, so that V8 has seen each loop end before it compiles it, and need not do so twice.
      const ramp = unsent.bytes.subarray(0, (SAMPLE_BYTES / 8) << Math.min(batches++, 16));
      const whole = batchRows ? cutLines(unsent.bytes, head, batchRows) : head.cut(ramp) || head.cut(unsent.bytes);
      const hasMore = batchRows !== undefined || ramp.length < unsent.bytes.length;
      // What is left at the end has a quote that is never closed, and the worker will say where.
      const count =
        whole || (unsent.isAll || unsent.bytes.length > MAX_ROW_BYTES ? unsent.bytes.lastIndexOf(head.newline) + 1 : 0);
      if (count > 0 || (sample && unsent.isAll)) {
        const bytes = unsent.take(count);
        yield { parcel: Parcel.inPlace(head.input(bytes), [bytes.buffer]), origin, bytes: count, sample };
        sample = undefined;
        if (hasMore || unsent.isAll) continue;
      }
      if (unsent.isAll) return;
      if (unsent.bytes.length > MAX_ROW_BYTES)
        throw new DataError(`${name} has a row of more than ${MAX_ROW_BYTES >> 20} MB.`);
      await unsent.readMore();
    }
  } finally {
    await reader.close();
  }
}
