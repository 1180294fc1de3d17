/** Cuts an Arrow IPC stream or file into its record batches, from their headers alone. */
import { DataError } from '../../protocol/errors.ts';
import { FILE_MAGIC, TAIL_BYTES, footerFrom, placeOfFooter } from '../../protocol/formats/arrow/footer.ts';
import { DICTIONARY, PREFIX_BYTES, SCHEMA, headerFrom } from '../../protocol/formats/arrow/header.ts';
import type { ArrowInput } from '../../protocol/formats/arrow/unpack.ts';
import { undecodable } from '../../protocol/formats/memory/packed.ts';
import { bufferFrom } from '../../protocol/formats/values/rows.ts';
import { Parcel } from '../../workers/parcel.ts';
import type { Delivery, SourceContext, Origin } from '../contract/delivery.ts';
import { openingOf, sampleOf } from './opening.ts';
import type { Unsent } from './unsent.ts';

const FILE_MAGIC_BYTES = 8;
const MAX_MESSAGE_BYTES = 1 << 30;

type RecordBatch = Pick<ArrowInput, 'preamble'> & { readonly bytes: Uint8Array<ArrayBuffer> };
type Read = (start: number, length: number) => Promise<Uint8Array<ArrayBuffer>>;

export async function* deliverArrow(unsent: Unsent, name: string, context: SourceContext): AsyncGenerator<Delivery> {
  const origin: Origin = { name, unit: 'row', firstLine: 1 };
  let names: readonly string[] | undefined;
  for await (const batch of batchesOf(unsent, name)) {
    const input: ArrowInput = { format: 'arrow', source: name, ...batch };
    const sample = names ? undefined : await sampleOf(input, context);
    const opening = sample && !unsent.isPiece ? openingOf(sample, origin, context) : undefined;
    if (opening) yield opening;
    names ??= sample?.input.names;
    const unwanted = names?.filter((column) => !context.wants(column)) ?? [];
    const parcel = Parcel.inPlace(unwanted.length > 0 ? { ...input, unwanted } : input, [batch.bytes.buffer]);
    yield { parcel, origin, bytes: batch.bytes.length, sample: opening ? undefined : sample };
  }
}

async function* batchesOf(unsent: Unsent, name: string): AsyncGenerator<RecordBatch> {
  const { file } = unsent.reader;
  try {
    if (unsent.bytes.toString('latin1', 0, FILE_MAGIC.length) !== FILE_MAGIC) yield* streamBatches(unsent, false);
    else if (file) yield* fileBatches((start, length) => file.read(start, checkedSize(length)), file.description.size);
    else if (!unsent.isPiece && (await holdsStream(unsent))) {
      unsent.take(FILE_MAGIC_BYTES);
      yield* streamBatches(unsent, true);
    } else {
      while (!unsent.isAll && unsent.bytes.length <= MAX_MESSAGE_BYTES) await unsent.readMore();
      if (!unsent.isAll)
        throw new DataError(
          `${name} is an Arrow file of more than 1 GB, with its index at its end. Name it as a plain file.`,
        );
      const { bytes } = unsent;
      yield* fileBatches(async (start, length) => new Uint8Array(bytes.subarray(start, start + length)), bytes.length);
    }
  } catch (error) {
    throw error instanceof RangeError ? undecodable(name, error) : error;
  }
}

function checkedSize(count: number): number {
  if (count > MAX_MESSAGE_BYTES) throw new RangeError('it has a record batch of more than 1 GB');
  return count;
}

async function need(unsent: Unsent, count: number): Promise<Buffer> {
  while (unsent.bytes.length < checkedSize(count) && !unsent.isAll) await unsent.readMore();
  if (unsent.bytes.length < count) throw new RangeError('it ends in the middle of an Arrow message');
  return unsent.bytes;
}

/** The header of the message that starts there, and where its body does. The mark that ends a stream has none. */
async function headerAt(unsent: Unsent, message: number) {
  const start = message + PREFIX_BYTES;
  const end = start + (await need(unsent, start)).readUInt32LE(start - 4);
  return end > start ? { ...headerFrom((await need(unsent, end)).subarray(start, end)), bodyStart: end } : undefined;
}

/** Most writers put a whole stream inside a file, so that a pipe can be read without waiting for the footer. */
async function holdsStream(unsent: Unsent): Promise<boolean> {
  const hasMarker = (await need(unsent, FILE_MAGIC_BYTES + PREFIX_BYTES)).readInt32LE(FILE_MAGIC_BYTES) === -1;
  return hasMarker && (await headerAt(unsent, FILE_MAGIC_BYTES))?.type === SCHEMA;
}

/** A stream may be followed by another, unless it `isInFile`. */
async function* streamBatches(unsent: Unsent, isInFile: boolean): AsyncGenerator<RecordBatch> {
  let preamble: { id: number; bytes: Uint8Array }[] = [];
  for (;;) {
    while (unsent.bytes.length === 0 && !unsent.isAll) await unsent.readMore();
    if (unsent.bytes.length === 0) return;
    const header = await headerAt(unsent, 0);
    if (!header) {
      if (isInFile) return;
      unsent.take(PREFIX_BYTES);
      continue;
    }
    const { type, bodyStart, bodyLength, id, isDelta } = header;
    await need(unsent, bodyStart + bodyLength);
    const bytes = unsent.take(bodyStart + bodyLength);
    if (type === SCHEMA) preamble = [{ id: NaN, bytes }];
    else if (type === DICTIONARY)
      preamble = [...preamble.filter((message) => isDelta || message.id !== id), { id, bytes }];
    else if (preamble.length === 0) throw new RangeError('it has rows before its schema');
    else yield { preamble: preamble.map((message) => message.bytes), bytes };
  }
}

async function* fileBatches(read: Read, size: number): AsyncGenerator<RecordBatch> {
  const tail = bufferFrom(await read(Math.max(0, size - TAIL_BYTES), TAIL_BYTES));
  const { schema, dictionaries, batches } = footerFrom(bufferFrom(await read(...placeOfFooter(tail, size))), size);
  const preamble = [schema];
  for (const { start, length } of dictionaries) preamble.push(await read(start, length));
  for (const { start, length } of batches) yield { preamble, bytes: await read(start, length) };
}
