import type { ColumnsInput } from '../../protocol/formats/memory/columnar.ts';
import type { Packed } from '../../protocol/formats/memory/packed.ts';
import { unpacked } from '../../protocol/formats/unpacking.ts';
import { Zone } from '../../protocol/time/zone.ts';
import { Parcel } from '../../workers/parcel.ts';
import type { Delivery, SourceContext, Origin, Sample } from '../contract/delivery.ts';

const NO_ROWS: ColumnsInput = { format: 'columns', length: 0, names: [], columns: [] };

export async function sampleOf(first: Packed, { options }: SourceContext): Promise<Sample & { input: ColumnsInput }> {
  return { input: await unpacked(first, Zone.of(options), 'sample'), hasAllColumns: true };
}

/**
 * What a source of Arrow or Parquet delivers first. It has a sample and no rows, so that the query is planned, and has
 * said which columns it wants, before any batch is unpacked. Under a saved state there is none: the first batch has the
 * sample, since a checkpoint counts batches.
 */
export function openingOf(sample: Sample, origin: Origin, { options }: SourceContext): Delivery | undefined {
  return options.state === undefined ? { parcel: Parcel.of(NO_ROWS), sample, origin, bytes: 0 } : undefined;
}
