import { CompressionType, Type, setCompressionCodec, tableFromIPC, type Column } from '@uwdata/flechette';
import { decompressZstd } from 'hyparquet-compressors';
import lz4 from 'lz4js';
import { isNumberArray } from '../columns.ts';
import { columnFromBuffers } from './arrow-buffers.ts';
import { valueFrom } from './columnar.ts';
import {
  SAMPLE_ROWS,
  columnsFromFields,
  inputFromColumns,
  placed,
  type NamedColumn,
  type Packed,
  type Unpack,
} from './packed.ts';

/** Record batches, and the schema and dictionaries that stood before them, as messages of Arrow's IPC stream. */
export type ArrowInput = Packed & {
  readonly preamble: readonly Uint8Array[];
  readonly bytes: Uint8Array;
  /** Columns that need not be unpacked. */
  readonly unwanted?: readonly string[];
};

const readOnly = (): never => {
  throw new RangeError('Arrow is only read');
};
setCompressionCodec(CompressionType.LZ4_FRAME, {
  decode: (bytes, length) => lz4.decompress(bytes, length),
  encode: readOnly,
});
setCompressionCodec(CompressionType.ZSTD, {
  decode: (bytes, length) => decompressZstd(bytes, new Uint8Array(length ?? 0)),
  encode: readOnly,
});

export const unpackArrow: Unpack = (input, zone, manner) => {
  const { preamble, bytes, unwanted } = input as ArrowInput;
  const table = tableFromIPC([...preamble, bytes], { useBigInt: true });
  const length = Math.min(table.numRows, manner === 'sample' ? SAMPLE_ROWS : Infinity);
  const skipped = new Set(unwanted);
  const columns = table.schema.fields.flatMap(({ name, type }, at): NamedColumn[] => {
    if (skipped.has(name) && type.typeId !== Type.Struct) return [];
    const column = table.getChildAt(at) as Column<unknown>;
    const quick = manner !== 'stored' && column.data.length === 1 && columnFromBuffers(column.data[0], length);
    const own = quick ? [[name, quick] as const] : columnsByValue(name, column);
    const hasNoZone = type.typeId === Type.Date || (type.typeId === Type.Timestamp && !type.timezone);
    return own.map(([inner, each]) => [inner, hasNoZone ? placed(each, zone) : each]);
  });
  return inputFromColumns(length, columns);
};

/** A column of any kind. Even a sample takes all of it, since any row may bring a nested field. */
function columnsByValue(name: string, column: Column<unknown>): NamedColumn[] {
  const { type, data, nullCount } = column;
  if (
    type.typeId === Type.Dictionary &&
    data.length === 1 &&
    nullCount === 0 &&
    type.dictionary.typeId !== Type.Timestamp
  ) {
    const { values: codes, cache } = data[0] as unknown as { values: unknown; cache: ArrayLike<unknown> };
    if (isNumberArray(codes))
      return [
        [name, { codes: new Int32Array(codes.subarray(0, column.length)), values: Array.from(cache, valueFrom) }],
      ];
  }
  const fields = column.toArray();
  if (type.typeId === Type.Timestamp || type.typeId === Type.Date) {
    const dates =
      fields instanceof Float64Array
        ? fields
        : Float64Array.from(fields as ArrayLike<number | null>, (date) => date ?? NaN);
    return [[name, { dates }]];
  }
  return isNumberArray(fields) ? [[name, fields]] : columnsFromFields(name, fields as ArrayLike<unknown>);
}
