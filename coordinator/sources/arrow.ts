/** Cuts an Arrow IPC stream or file into its record batches, from their headers alone. */
import { DataError } from '../../protocol/errors.ts';
import type { ArrowInput } from '../../protocol/input/arrow.ts';
import { undecodable } from '../../protocol/input/packed.ts';
import { Parcel } from '../../workers/parcel.ts';
import { DICTIONARY, PREFIX_BYTES, SCHEMA, headerFrom } from './arrow-header.ts';
import type { Delivery, Demand, Origin } from './delivery.ts';
import { openingOf } from './opening.ts';
import type { Unsent } from './unsent.ts';

const FILE_MAGIC_BYTES = 8;
const MAX_MESSAGE_BYTES = 1 << 30;

export async function* deliverArrow(unsent: Unsent, name: string, demand: Demand): AsyncGenerator<Delivery> {
  const need = async (count: number): Promise<Buffer> => {
    if (!(count >= PREFIX_BYTES && count <= MAX_MESSAGE_BYTES))
      throw new DataError(`${name} is damaged, or has a record batch of more than 1 GB.`);
    while (unsent.bytes.length < count && !unsent.isAll) await unsent.readMore();
    if (unsent.bytes.length < count) throw new DataError(`${name} ends in the middle of an Arrow message.`);
    return unsent.bytes;
  };
  const isFile = (await need(PREFIX_BYTES)).toString('latin1', 0, 6) === 'ARROW1';
  if (isFile) unsent.take(FILE_MAGIC_BYTES);

  const origin: Origin = { name, unit: 'row', firstLine: 1 };
  let preamble: { id: number; bytes: Uint8Array }[] = [];
  let names: readonly string[] = [];
  for (let isFirst = true; ;) {
    while (unsent.bytes.length === 0 && !unsent.isAll) await unsent.readMore();
    const headerLength = unsent.bytes.length === 0 ? 0 : (await need(PREFIX_BYTES)).readInt32LE(4);
    // A file has its index after the end of its stream. A stream may be followed by another.
    if (headerLength === 0 && (isFile || unsent.bytes.length === 0)) return;
    if (headerLength === 0) {
      unsent.take(PREFIX_BYTES);
      continue;
    }
    const header = (await need(PREFIX_BYTES + headerLength)).subarray(PREFIX_BYTES, PREFIX_BYTES + headerLength);
    const { type, bodyLength, id, isDelta } = await Promise.resolve(header)
      .then(headerFrom)
      .catch((error: unknown) => Promise.reject(undecodable(name, error)));
    const size = PREFIX_BYTES + headerLength + bodyLength;
    await need(size);
    const bytes = unsent.take(size);
    if (type === SCHEMA) preamble = [{ id: NaN, bytes }];
    else if (type === DICTIONARY)
      preamble = [...preamble.filter((message) => isDelta || message.id !== id), { id, bytes }];
    else {
      const input: ArrowInput = {
        format: 'arrow',
        source: name,
        preamble: preamble.map((message) => message.bytes),
        bytes,
      };
      const opening = isFirst ? await openingOf(input, demand) : undefined;
      if (opening && !unsent.isPiece) yield { ...opening, origin, bytes: opening.hasRows ? size : 0 };
      if (opening) names = opening.sample.input.names;
      if (unsent.isPiece || !opening?.hasRows) {
        const unwanted = names.filter((column) => !demand.wants(column));
        const parcel = Parcel.inPlace(unwanted.length > 0 ? { ...input, unwanted } : input, [bytes.buffer]);
        yield { parcel, origin, bytes: size, sample: unsent.isPiece ? opening?.sample : undefined };
      }
      isFirst = false;
    }
  }
}
