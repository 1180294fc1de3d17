/** Cuts the body of a request or a message into a query's batches. The same body always makes the same ones, which recovery relies on. */
import { grouped } from '../../protocol/errors.ts';
import { isPacked, unpacked } from '../../protocol/formats/unpacking.ts';
import { Zone } from '../../protocol/time/zone.ts';
import type { Delivery, SourceContext } from '../contract/delivery.ts';
import { arrowSizeOf } from './arrow-size.ts';
import type { ByteReader } from './byte-readers.ts';
import { deliverBytes } from './bytes.ts';
import { drain, lengthOf, type Pieces } from './pieces.ts';

export const MOST_BODY_BYTES = 64 << 20;
const MOST_REPEATED_BYTES = 256 << 20;
const NEVER = new AbortController().signal;

/** `stream` is a place in the query's streams. An `offset` past all earlier bodies keeps its unlabelled blank nodes apart from theirs. */
export type BodyPlace = { readonly name: string; readonly stream: number; readonly offset: number };

/** Why a body that has just arrived is too large, if it is. One that is in a log already has to count, whatever the limits were then. */
export function excessOf(body: Pieces): string | undefined {
  const { bytes, repeatedBytes } = arrowSizeOf(body);
  if (bytes > MOST_BODY_BYTES)
    return `Unpacked, this Arrow has more than ${grouped(MOST_BODY_BYTES)} bytes or values. Send it in parts.`;
  if (repeatedBytes <= MOST_REPEATED_BYTES) return undefined;
  return 'This Arrow has too many record batches for the size of its dictionaries. Send fewer, larger ones.';
}

/** All of the body is looked at here, so that what a worker could not open at all is refused before any of it counts. */
export async function batchesOfBody(
  body: Pieces,
  place: BodyPlace,
  { statement, options }: Pick<SourceContext, 'statement' | 'options'>,
): Promise<Delivery[]> {
  if (statement.sparql)
    return (await import('./rdf.ts')).cutBody(Buffer.concat(body), place, statement.sparql, options);
  const context: SourceContext = { options, statement, wants: () => true, notify: () => {}, stopReading: NEVER };
  const unread = [...body];
  const reader: ByteReader = { size: lengthOf(body), read: async (into) => drain(unread, into), close: async () => {} };
  const batches = [];
  for await (const batch of deliverBytes(reader, place.name, context)) {
    const input = batch.parcel.table;
    if (isPacked(input)) await unpacked(input, Zone.UTC);
    if (batch.bytes > 0) batches.push(batch);
  }
  return batches;
}
