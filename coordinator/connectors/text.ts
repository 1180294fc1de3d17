/** Cuts text into batches of whole rows, or a file into ranges that the workers read. */
import { DataError, plural } from '../../protocol/errors.ts';
import { formatNamed } from '../../protocol/formats/input.ts';
import { countBytes, type Format, type Head } from '../../protocol/formats/values/rows.ts';
import type { FileRange } from '../../workers/actor.ts';
import type { Delivery, SourceContext, Origin, Sample } from '../contract/delivery.ts';
import type { RestOfFile, Unsent } from './unsent.ts';

const SAMPLE_BYTES = 64 << 10;
const [LEAST_RANGE_BYTES, LEAST_LAST_BYTES, MOST_RANGE_BYTES] = [128 << 10, 1 << 20, 16 << 20];
/** A batch costs about 2 ms whatever its size, and more rows than this would only take more memory. */
const RANGE_ROWS = 120_000;
const MAX_ROW_BYTES = 16 << 20;
/** On a pipe, a quote that is open for longer would hold up every answer. */
const MAX_ROW_LINES = 1000;

async function readHead(unsent: Unsent, format: Format, name: string, { statement, options }: SourceContext) {
  const hints = { words: statement.words, separator: options.separator, decimal: options.decimal };
  for (;;) {
    if (unsent.isAll && unsent.bytes.at(-1) !== 13) unsent.endWith(10);
    for (const size of [SAMPLE_BYTES, Infinity]) {
      const head = format.head?.(unsent.bytes.subarray(0, size), unsent.isAll && size >= unsent.bytes.length, hints);
      if (head) return head;
    }
    if (unsent.isAll) return undefined;
    if (unsent.bytes.length > MAX_ROW_BYTES)
      throw new DataError(`${name} has no header and row in its first ${MAX_ROW_BYTES >> 20} MB.`);
    await unsent.readMore();
  }
}

/** The length of the whole rows in the first `lines` lines, or in more if that is none. */
function cutLines(bytes: Buffer, head: Head, lines: number): number {
  let end = 0;
  for (let line = 0; line < lines && end < bytes.length; line++)
    end = bytes.indexOf(head.newline, end) + 1 || bytes.length;
  return head.cut(bytes.subarray(0, end)) || (end < bytes.length ? cutLines(bytes, head, 2 * lines) : 0);
}

/** Ranges are small at the start, while V8 compiles, and at the end, so that the workers finish together. */
function* deliverRanges(
  { file, start: first }: RestOfFile,
  head: Head,
  origin: Origin,
  rowBytes: number,
): Generator<Delivery> {
  const { size } = file.description;
  const most = Math.min(MOST_RANGE_BYTES, Math.max(LEAST_LAST_BYTES, RANGE_ROWS * rowBytes));
  for (let start = first, end; start < size; start = end) {
    const length = Math.min(
      most,
      Math.max(LEAST_RANGE_BYTES, 2 * start),
      Math.max(LEAST_LAST_BYTES, (size - start) / 4),
    );
    end = Math.min(size, start + Math.floor(length));
    const range: FileRange = { ...file.description, start, end, newline: head.newline };
    yield { parcel: file.deal({ ...head.blindInput, range }), origin, bytes: end - start };
  }
}

export async function* deliverText(
  unsent: Unsent,
  format: string,
  { name, unit }: Pick<Origin, 'name' | 'unit'>,
  context: SourceContext,
): AsyncGenerator<Delivery> {
  const first = await readHead(unsent, formatNamed(format), name, context);
  if (!first) return;
  let head = first;
  if (head.passedOver)
    context.notify(`${name}: passed over ${plural(head.passedOver, 'line')} of titles or units around the header.`);
  unsent.take(head.length);
  const origin: Origin = { name, unit, firstLine: head.lines + 1 };
  const { batchRows } = context.options;
  const rowBytes = SAMPLE_BYTES / (1 + countBytes(unsent.bytes, head.newline, SAMPLE_BYTES));
  /** Of some whole rows, the length of those under one header. */
  const underHead = (length: number): number => {
    for (let next; (next = head.next?.(unsent.bytes.subarray(0, length))); head = next.head)
      if (next.start > 0) return next.start;
    return length;
  };
  const sampled = underHead(head.cut(unsent.bytes.subarray(0, SAMPLE_BYTES)) || head.cut(unsent.bytes));
  let sample: Sample | undefined = {
    input: head.input(new Uint8Array(unsent.bytes.subarray(0, sampled))),
    hasAllColumns: false,
  };
  for (let batches = unsent.isPiece ? Infinity : 0; ;) {
    if (unsent.isAll) unsent.endWith(head.newline);
    // The first batches are small, so that V8 has seen each loop end before it compiles it, and need not do so twice.
    const ramp = unsent.bytes.subarray(0, (SAMPLE_BYTES / 8) << Math.min(batches++, 16));
    const rows = batchRows ? cutLines(unsent.bytes, head, batchRows) : head.cut(ramp) || head.cut(unsent.bytes);
    const whole = underHead(rows);
    const hasMore = whole < rows || batchRows !== undefined || ramp.length < unsent.bytes.length;
    // What is left at the end, or for too long, has a quote that is never closed, and the worker will say where.
    const isOverdue = (): boolean =>
      unsent.bytes.length > MAX_ROW_BYTES || countBytes(unsent.bytes, head.newline) > MAX_ROW_LINES;
    const count = whole || (unsent.isAll || isOverdue() ? unsent.bytes.lastIndexOf(head.newline) + 1 : 0);
    if (count > 0 || (sample && unsent.isAll)) {
      yield { parcel: unsent.send(count, (bytes) => head.input(bytes)), origin, bytes: count, sample };
      sample = undefined;
      const rest = context.dealsRanges ? unsent.rest : undefined;
      if (rest && rest.file.description.size - rest.start > LEAST_RANGE_BYTES)
        return yield* deliverRanges(rest, head, origin, rowBytes);
      if (hasMore || unsent.isAll) continue;
    }
    if (unsent.isAll) return;
    if (unsent.bytes.length > MAX_ROW_BYTES)
      throw new DataError(`${name} has a row of more than ${MAX_ROW_BYTES >> 20} MB.`);
    await unsent.readMore();
  }
}
