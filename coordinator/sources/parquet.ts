/** Cuts a Parquet file into its row groups. Only the columns that the query uses are read. */
import { open } from 'node:fs/promises';
import { parquetMetadataAsync, parquetSchema, type RowGroup } from 'hyparquet';
import { undecodable, unpacked } from '../../protocol/input/packed.ts';
import { textFromMetadata, type ParquetInput } from '../../protocol/input/parquet.ts';
import { readingFrom } from '../../protocol/input/values.ts';
import { Parcel } from '../../workers/parcel.ts';
import type { Delivery, Demand, Origin } from './delivery.ts';

export async function* deliverParquet(path: string, demand: Demand): AsyncGenerator<Delivery> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const read = async (start: number, end = size): Promise<Uint8Array<ArrayBuffer>> => {
      if (!(start >= 0 && start <= end && end <= size)) throw undecodable(path, 'it points outside itself');
      const bytes = new Uint8Array(end - start);
      await file.read(bytes, 0, bytes.length, start);
      return bytes;
    };
    const slice = async (start: number, end?: number): Promise<ArrayBuffer> => (await read(start, end)).buffer;
    const metadata = await parquetMetadataAsync({ byteLength: size, slice }).catch((error: unknown) =>
      Promise.reject(undecodable(path, error)),
    );
    const { children } = parquetSchema(metadata);

    const inputOf = async (group: RowGroup, wants: (name: string) => boolean): Promise<ParquetInput> => {
      const names = children
        .filter(({ element, children: inner }) => inner.length > 0 || wants(element.name))
        .map(({ element }) => element.name);
      const chunks = group.columns.flatMap(({ meta_data: chunk }) =>
        chunk && names.includes(chunk.path_in_schema[0]) ? [chunk] : [],
      );
      const stretches = chunks.map(async (chunk) => {
        const start = Number(chunk.dictionary_page_offset || chunk.data_page_offset);
        return { start, bytes: await read(start, start + Number(chunk.total_compressed_size)) };
      });
      const own = textFromMetadata({ ...metadata, row_groups: [group], num_rows: group.num_rows });
      return { format: 'parquet', source: path, metadata: own, names, stretches: await Promise.all(stretches) };
    };
    const origin: Origin = { name: path, unit: 'row', firstLine: 1 };
    for (const [at, group] of metadata.row_groups.entries()) {
      const sample =
        at === 0
          ? {
              input: await unpacked(await inputOf(group, () => true), readingFrom(demand.options).zone),
              hasAllColumns: true,
            }
          : undefined;
      const input = sample?.input ?? (await inputOf(group, (name) => demand.wants(name)));
      yield { parcel: Parcel.of(input), origin, bytes: Number(group.total_compressed_size ?? 0), sample };
    }
  } finally {
    await file.close();
  }
}
