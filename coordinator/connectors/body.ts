/** Cuts the body of a request or a message into a query's batches. The same body always makes the same ones, which recovery relies on. */
import { DataError, ValueError, grouped } from '../../protocol/errors.ts';
import { isPacked, unpacked } from '../../protocol/formats/unpacking.ts';
import { Zone } from '../../protocol/time/zone.ts';
import { Parcel } from '../../workers/parcel.ts';
import type { Delivery, SourceContext, Origin } from '../contract/delivery.ts';
import type { QueryOptions } from '../contract/options.ts';
import { arrowSizeOf } from './arrow-size.ts';
import type { ByteReader } from './byte-readers.ts';
import { deliverBytes } from './bytes.ts';
import { drain, lengthOf, type Pieces } from './pieces.ts';

export const MOST_BODY_BYTES = 64 << 20;
const MOST_REPEATED_BYTES = 256 << 20;
const RDF_BATCH_BYTES = 256 << 10;
const NAME = 'body';
const NEVER = new AbortController().signal;

/** Why a body that has just arrived is too large, if it is. One that is in a log already has to count, whatever the limits were then. */
export function excessOf(body: Pieces): string | undefined {
  const { bytes, repeatedBytes } = arrowSizeOf(body);
  if (bytes > MOST_BODY_BYTES)
    return `Unpacked, this Arrow has more than ${grouped(MOST_BODY_BYTES)} bytes or values. Send it in parts.`;
  if (repeatedBytes <= MOST_REPEATED_BYTES) return undefined;
  return 'This Arrow has too many record batches for the size of its dictionaries. Send fewer, larger ones.';
}

/** All of the body is looked at here, so that what a worker could not open at all is refused before any of it counts. */
export async function rowBatches(
  body: Pieces,
  statement: SourceContext['statement'],
  options: QueryOptions,
  name = NAME,
): Promise<Delivery[]> {
  const context: SourceContext = { options, statement, wants: () => true, notify: () => {}, stopReading: NEVER };
  const unread = [...body];
  const reader: ByteReader = { size: lengthOf(body), read: async (into) => drain(unread, into), close: async () => {} };
  const batches = [];
  for await (const batch of deliverBytes(reader, name, context)) {
    const input = batch.parcel.table;
    if (isPacked(input)) await unpacked(input, Zone.UTC);
    if (batch.bytes > 0) batches.push(batch);
  }
  return batches;
}

/** `stream` is a place in `streams`. An `offset` past all earlier bodies keeps its unlabelled blank nodes apart from theirs. */
export async function rdfBatches(
  body: Pieces,
  { streams, stream, offset }: { streams: readonly string[]; stream: number; offset: number },
  options: QueryOptions,
  name = NAME,
): Promise<Delivery[]> {
  const [{ TextCutter }, { trigInput }, { Assembly }] = await Promise.all([
    import('../../protocol/formats/rdf/cutting.ts'),
    import('../../protocol/formats/rdf/trig.ts'),
    import('../../protocol/formats/rdf/assembly.ts'),
  ]);
  const cutter = new TextCutter(false, Zone.of(options));
  const whole = Buffer.concat(body);
  const text = whole.subarray(whole.toString('utf8', 0, 3) === '\ufeff' ? 3 : 0);
  const locate = (place: number): string => `${name}, line ${Math.floor(place / streams.length)}`;
  const origin: Origin = { name, unit: 'line', firstLine: 0, locate };
  const sample = { input: new Assembly(streams).finish(), hasAllColumns: true };
  const batches: Delivery[] = [];
  try {
    for (let start = 0; start < text.length; start += RDF_BATCH_BYTES) {
      const units = cutter.cut(text.subarray(start, start + RDF_BATCH_BYTES));
      if (start + RDF_BATCH_BYTES >= text.length) units.push(...cutter.cut());
      if (units.length === 0) continue;
      const input = trigInput(
        streams,
        units.map((unit) => [stream, { ...unit, offset: offset + (unit.offset ?? 0) }]),
      );
      batches.push({ parcel: Parcel.inPlace(input, [input.bytes.buffer]), origin, bytes: input.bytes.length, sample });
    }
  } catch (error) {
    throw error instanceof ValueError ? new DataError(`${name}, line ${cutter.line}: ${error.message}.`) : error;
  }
  return batches;
}
