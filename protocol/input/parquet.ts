import { parquetRead, parquetSchema, type ColumnMetaData, type FileMetaData } from 'hyparquet';
import { concatArrays, isNumberArray } from '../columns.ts';
import {
  SAMPLE_ROWS,
  columnsFromFields,
  inputFromColumns,
  placed,
  type NamedColumn,
  type Packed,
  type Unpack,
} from './packed.ts';
import { columnFromPages } from './parquet-columns.ts';
import { compressors } from './parquet-pages.ts';

/** One row group: the file's metadata with that group alone, and the stretches of the file that the named columns lie in. */
export type ParquetInput = Packed & {
  readonly metadata: string;
  readonly names: readonly string[];
  readonly stretches: readonly { readonly start: number; readonly bytes: Uint8Array }[];
};

export function textFromMetadata(metadata: FileMetaData): string {
  const isBulk = (name: string): boolean => ['statistics', 'size_statistics', 'key_value_metadata'].includes(name);
  return JSON.stringify(metadata, (name, value: unknown) =>
    isBulk(name) ? undefined : typeof value === 'bigint' ? { bigint: String(value) } : value,
  );
}

function metadataFrom(text: string): FileMetaData {
  return JSON.parse(text, (_, value: { bigint?: string } | null) =>
    value?.bigint ? BigInt(value.bigint) : value,
  ) as FileMetaData;
}

export const unpackParquet: Unpack = async (input, zone, manner) => {
  const { names, stretches, metadata: text } = input as ParquetInput;
  const metadata = metadataFrom(text);
  const root = parquetSchema(metadata);
  const length = Math.min(Number(metadata.num_rows), manner === 'sample' ? SAMPLE_ROWS : Infinity);
  const chunks = new Map(metadata.row_groups[0].columns.map(({ meta_data: own }) => [own?.path_in_schema[0], own]));
  const columns: NamedColumn[] = [];
  for (const child of root.children.filter(({ element }) => names.includes(element.name))) {
    const { name, logical_type: type, converted_type } = child.element;
    const chunk = manner === 'stored' ? undefined : chunks.get(name);
    const stretch = chunk && stretches.find(({ start }) => start === startOf(chunk));
    const column = stretch && columnFromPages(stretch.bytes, chunk, [root, child], length);
    const own = column ? [[name, column] as const] : await columnsByValue(name, metadata, stretches);
    const hasNoZone =
      converted_type === 'DATE' || type?.type === 'DATE' || (type?.type === 'TIMESTAMP' && !type.isAdjustedToUTC);
    for (const [inner, each] of own) columns.push([inner, hasNoZone ? placed(each, zone) : each]);
  }
  return inputFromColumns(length, columns);
};

export const startOf = (chunk: ColumnMetaData): number =>
  Number(chunk.dictionary_page_offset || chunk.data_page_offset);

/** A column of any kind. Even a sample takes all of it, since any row may bring a nested field. */
async function columnsByValue(
  name: string,
  metadata: FileMetaData,
  stretches: ParquetInput['stretches'],
): Promise<NamedColumn[]> {
  const length = Number(metadata.num_rows);
  const slice = (start: number, end = Infinity): ArrayBuffer => {
    const bytes = new Uint8Array(end - start);
    for (const stretch of stretches) {
      const inside = stretch.bytes.subarray(Math.max(0, start - stretch.start), Math.max(0, end - stretch.start));
      if (inside.length > 0) bytes.set(inside, Math.max(0, stretch.start - start));
    }
    return bytes.buffer;
  };
  const pieces: ArrayLike<unknown>[] = [];
  await parquetRead({
    file: { byteLength: Number.MAX_SAFE_INTEGER, slice },
    metadata,
    columns: [name],
    compressors,
    onChunk: ({ columnData }) => void pieces.push(columnData),
  });
  // The last chunks are announced just after the reading has settled.
  await new Promise(setImmediate);
  const fields = pieces.every(isNumberArray)
    ? concatArrays(Float64Array, pieces)
    : ([] as unknown[]).concat(...pieces.map((piece) => Array.from(piece)));
  if (fields.length !== length) throw new RangeError(`column ${name} has ${fields.length} of ${length} values`);
  return fields instanceof Float64Array ? [[name, fields]] : columnsFromFields(name, fields);
}
