import { CompressionType, Type, setCompressionCodec, tableFromIPC, type Column } from '@uwdata/flechette';
import { decompressZstd } from 'hyparquet-compressors';
import lz4 from 'lz4js';
import { isNumberArray } from '../columns.ts';
import type { Zone } from '../time/zone.ts';
import { valueFrom } from './columnar.ts';
import { columnsFromFields, inputFromColumns, placed, type NamedColumn, type Packed, type Unpack } from './packed.ts';

/** Record batches, and the schema and dictionaries that stood before them, as messages of Arrow's IPC stream. */
export type ArrowInput = Packed & { readonly preamble: readonly Uint8Array[]; readonly bytes: Uint8Array };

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

export const unpackArrow: Unpack = (input, zone) => {
  const { preamble, bytes } = input as ArrowInput;
  const table = tableFromIPC([...preamble, bytes], { useBigInt: true });
  const columns = table.schema.fields.flatMap(({ name }, at) =>
    columnsFrom(name, table.getChildAt(at) as Column<unknown>, zone),
  );
  return inputFromColumns(table.numRows, columns);
};

function columnsFrom(name: string, column: Column<unknown>, zone: Zone): NamedColumn[] {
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
    return [[name, type.typeId === Type.Timestamp && type.timezone ? { dates } : placed({ dates }, zone)]];
  }
  return isNumberArray(fields) ? [[name, fields]] : columnsFromFields(name, fields as ArrayLike<unknown>);
}
