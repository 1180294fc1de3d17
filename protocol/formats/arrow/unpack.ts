import { CompressionType, Type, setCompressionCodec, tableFromIPC, type Field } from '@uwdata/flechette';
import { decompressZstd } from 'hyparquet-compressors';
import { SAMPLE_ROWS, columnsFromFields, inputFromColumns, type Packed, type Unpack } from '../memory/packed.ts';
import { columnFromBuffers } from './buffers.ts';
import { decompressLz4 } from './lz4.ts';
import { valuesOf } from './values.ts';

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
  decode: (bytes, length) => decompressLz4(bytes, length ?? 0),
  encode: readOnly,
});
setCompressionCodec(CompressionType.ZSTD, {
  decode: (bytes, length) => decompressZstd(bytes, new Uint8Array(length ?? 0)),
  encode: readOnly,
});

export const unpackArrow: Unpack = (input, zone, manner) => {
  const { preamble, bytes, unwanted } = input as ArrowInput;
  const table = tableFromIPC([...preamble, bytes], { useBigInt: true, useBigIntTimestamp: true, useDecimalInt: true });
  const length = Math.min(table.numRows, manner === 'sample' ? SAMPLE_ROWS : Infinity);
  const skipped = new Set(unwanted);
  const columns = table.schema.fields.flatMap((field, at) => {
    if (skipped.has(field.name) && !hasFields(field)) return [];
    const batch = table.getChildAt(at).data.at(0);
    if (!batch) return columnsFromFields(field.name, []);
    const column = columnFromBuffers(field, batch, length, zone);
    if (column) return [[field.name, column] as const];
    // Even a sample takes all of a nested column, since any row may bring a field.
    return columnsFromFields(field.name, valuesOf(field, batch, zone, hasFields(field) ? batch.length : length));
  });
  return inputFromColumns(length, columns);
};

const hasFields = ({ type }: Field): boolean => type.typeId === Type.Struct || type.typeId === Type.Map;
