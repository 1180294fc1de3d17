import type { ColumnsInput } from '../../protocol/input/columnar.ts';
import { unpacked, type Packed } from '../../protocol/input/packed.ts';
import { readingFrom } from '../../protocol/input/values.ts';
import { Parcel } from '../../workers/parcel.ts';
import type { Demand, Sample } from './delivery.ts';

const NO_ROWS: ColumnsInput = { format: 'columns', length: 0, names: [], columns: [] };

/**
 * What a source of Arrow or Parquet delivers first. It has a sample and no rows, so that the query is planned, and has
 * said which columns it wants, before any batch is unpacked. A state folder counts the first batch and the sample as one.
 */
export async function openingOf(
  first: Packed,
  { options }: Demand,
): Promise<{ parcel: Parcel<ColumnsInput>; sample: Sample & { input: ColumnsInput }; hasRows: boolean }> {
  const hasRows = options.state !== undefined;
  const input = await unpacked(first, readingFrom(options).zone, hasRows ? 'stored' : 'sample');
  return { parcel: Parcel.of(hasRows ? input : NO_ROWS), sample: { input, hasAllColumns: true }, hasRows };
}
