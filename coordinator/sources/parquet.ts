/** Cuts a Parquet file into its row groups. Only the columns that the query uses are read. */
import { open } from 'node:fs/promises';
import { parquetMetadataAsync, parquetSchema, type RowGroup } from 'hyparquet';
import { undecodable } from '../../protocol/input/packed.ts';
import { startOf, textFromMetadata, type ParquetInput } from '../../protocol/input/parquet.ts';
import { Parcel } from '../../workers/parcel.ts';
import type { Delivery, Demand, Origin } from './delivery.ts';
import { openingOf } from './opening.ts';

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
        const start = startOf(chunk);
        return { start, bytes: await read(start, start + Number(chunk.total_compressed_size)) };
      });
      const own = textFromMetadata({ ...metadata, row_groups: [group], num_rows: group.num_rows });
      return { format: 'parquet', source: path, metadata: own, names, stretches: await Promise.all(stretches) };
    };
    const origin: Origin = { name: path, unit: 'row', firstLine: 1 };
    for (const [at, group] of metadata.row_groups.entries()) {
      const bytes = Number(group.total_compressed_size ?? 0);
      if (at === 0) {
        const opening = await openingOf(await inputOf(group, () => true), demand);
        yield { ...opening, origin, bytes: opening.hasRows ? bytes : 0 };
        if (opening.hasRows) continue;
      }
      const input = await inputOf(group, (name) => demand.wants(name));
      const buffers = input.stretches.map((stretch) => stretch.bytes.buffer as ArrayBuffer);
      yield { parcel: Parcel.inPlace(input, buffers), origin, bytes };
    }
  } finally {
    await file.close();
  }
}
