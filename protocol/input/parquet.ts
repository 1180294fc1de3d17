import { parquetRead, parquetSchema, type FileMetaData } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { concatArrays, isNumberArray } from '../columns.ts';
import { columnsFromFields, inputFromColumns, placed, type NamedColumn, type Packed, type Unpack } from './packed.ts';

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

export const unpackParquet: Unpack = async (input, zone) => {
  const { names, stretches, metadata: text } = input as ParquetInput;
  const metadata = metadataFrom(text);
  const slice = (start: number, end = Infinity): ArrayBuffer => {
    const bytes = new Uint8Array(end - start);
    for (const stretch of stretches) {
      const inside = stretch.bytes.subarray(Math.max(0, start - stretch.start), Math.max(0, end - stretch.start));
      if (inside.length > 0) bytes.set(inside, Math.max(0, stretch.start - start));
    }
    return bytes.buffer;
  };
  const pieces = new Map(names.map((name) => [name, [] as ArrayLike<unknown>[]]));
  const onChunk = ({ columnName, columnData }: { columnName: string; columnData: ArrayLike<unknown> }): void =>
    void pieces.get(columnName)?.push(columnData);
  await parquetRead({
    file: { byteLength: Number.MAX_SAFE_INTEGER, slice },
    metadata,
    columns: [...names],
    compressors,
    onChunk,
  });
  // The last chunks are announced just after the reading has settled.
  await new Promise(setImmediate);

  const length = Number(metadata.num_rows);
  const columns = parquetSchema(metadata).children.flatMap(
    ({ element: { name, logical_type: type, converted_type } }): NamedColumn[] => {
      const own = pieces.get(name);
      if (!own) return [];
      const fields = own.every(isNumberArray)
        ? concatArrays(Float64Array, own)
        : ([] as unknown[]).concat(...own.map((piece) => Array.from(piece)));
      if (fields.length !== length) throw new RangeError(`column ${name} has ${fields.length} of ${length} values`);
      if (fields instanceof Float64Array) return [[name, fields]];
      const hasNoZone =
        converted_type === 'DATE' || type?.type === 'DATE' || (type?.type === 'TIMESTAMP' && !type.isAdjustedToUTC);
      return columnsFromFields(name, fields).map(([inner, column]) => [
        inner,
        hasNoZone ? placed(column, zone) : column,
      ]);
    },
  );
  return inputFromColumns(length, columns);
};
