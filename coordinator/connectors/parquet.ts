/** Cuts a Parquet file into its row groups. Only the columns that the query uses are read. */
import { parquetMetadataAsync, parquetSchema, type FileMetaData, type RowGroup, type TimeUnit } from 'hyparquet';
import { durationsIn } from '../../protocol/formats/arrow/header.ts';
import { undecodable } from '../../protocol/formats/memory/packed.ts';
import { startOf, textFromMetadata, type ParquetInput } from '../../protocol/formats/parquet/unpack.ts';
import { TICKS_A_MILLISECOND } from '../../protocol/formats/values/typed-values.ts';
import { Parcel } from '../../workers/parcel.ts';
import type { Delivery, SourceContext, Origin } from '../contract/delivery.ts';
import { openingOf, sampleOf } from './opening.ts';
import type { SharedFile } from './shared-file.ts';

/** Parquet has no durations, so pandas and polars write plain integers, and Arrow's schema beside them. They read as times do. */
function markDurations(metadata: FileMetaData): FileMetaData {
  const schema = metadata.key_value_metadata?.find(({ key }) => key === 'ARROW:schema')?.value;
  const units = schema ? durationsIn(Buffer.from(schema, 'base64')) : undefined;
  for (const { element } of parquetSchema(metadata).children) {
    const unit = Object.keys(TICKS_A_MILLISECOND)[units?.get(element.name) ?? -1] as TimeUnit | undefined;
    if (unit && element.type === 'INT64') element.logical_type = { type: 'TIME', isAdjustedToUTC: false, unit };
  }
  return metadata;
}

export async function* deliverParquet(file: SharedFile, context: SourceContext): AsyncGenerator<Delivery> {
  const { path, size } = file.description;
  const lengthOf = (start: number, end: number): number => {
    if (!(start >= 0 && start <= end && end <= size)) throw undecodable(path, 'it points outside itself');
    return end - start;
  };
  const slice = async (start: number, end = size) => (await file.read(start, lengthOf(start, end))).buffer;
  const metadata = await parquetMetadataAsync({ byteLength: size, slice })
    .then(markDurations)
    .catch((error: unknown) => Promise.reject(undecodable(path, error)));
  const { children } = parquetSchema(metadata);

  const inputOf = async (group: RowGroup, wants: (name: string) => boolean, isDealt = false): Promise<ParquetInput> => {
    const names = children
      .filter(({ element, children: inner }) => inner.length > 0 || wants(element.name))
      .map(({ element }) => element.name);
    const chunks = group.columns.flatMap(({ meta_data: chunk }) =>
      chunk && names.includes(chunk.path_in_schema[0]) ? [chunk] : [],
    );
    const stretches = chunks.map(async (chunk) => {
      const start = startOf(chunk);
      const length = lengthOf(start, start + Number(chunk.total_compressed_size));
      return isDealt ? { start, length, bytes: new Uint8Array(0) } : { start, bytes: await file.read(start, length) };
    });
    const own = textFromMetadata({ ...metadata, row_groups: [group], num_rows: group.num_rows });
    return {
      format: 'parquet',
      source: path,
      metadata: own,
      names,
      stretches: await Promise.all(stretches),
      ...(isDealt && { file: file.description }),
    };
  };
  const origin: Origin = { name: path, unit: 'row', firstLine: 1 };
  for (const [at, group] of metadata.row_groups.entries()) {
    const bytes = Number(group.total_compressed_size ?? 0);
    const sample = at === 0 ? await sampleOf(await inputOf(group, () => true), context) : undefined;
    const opening = sample && openingOf(sample, origin, context);
    if (opening) yield opening;
    const input = await inputOf(group, (name) => context.wants(name), context.dealsRanges);
    const buffers = input.stretches.map((stretch) => stretch.bytes.buffer as ArrayBuffer);
    const parcel = context.dealsRanges ? file.deal(input) : Parcel.inPlace(input, buffers);
    yield { parcel, origin, bytes, sample: opening ? undefined : sample };
  }
}
