/** The pages of a flat column of Parquet. hyparquet reads their headers and values, and we their runs of small numbers. */
import type { ColumnMetaData, SchemaTree } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { parquetHeader } from 'hyparquet/src/column.js';
import { DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { decompressPage, readDataPage, readDataPageV2 } from 'hyparquet/src/datapage.js';
import { readPlain } from 'hyparquet/src/plain.js';
import { readVarInt } from 'hyparquet/src/thrift.js';
import { withRoom } from '../columns.ts';
import { viewOf } from './lanes.ts';

/** Valid until the next page is read. */
export interface Page {
  readonly kind: 'dictionary' | 'codes' | 'values';
  readonly rows: number;
  /** How many of the rows are not null. `stored` starts with those. */
  readonly count: number;
  readonly stored: ArrayLike<unknown>;
  /** If some rows are null, 0 for those and 1 for the others. */
  readonly levels: Int32Array;
}

let levels = new Int32Array(0);
let codes = new Int32Array(0);

/** The pages of the first `length` rows. */
export function* pagesOf(
  bytes: Uint8Array,
  chunk: ColumnMetaData,
  schemaPath: [root: SchemaTree, column: SchemaTree],
  length: number,
): Generator<Page> {
  const { element } = schemaPath[1];
  const decoder = {
    ...chunk,
    element,
    compressors,
    schemaPath,
    pathInSchema: [element.name],
    parsers: DEFAULT_PARSERS,
  };
  const plain = (page: Uint8Array, count: number): ArrayLike<unknown> => {
    const source = { view: viewOf(page), offset: 0 };
    const values = readPlain(source, chunk.type, count, undefined);
    if (source.offset > page.length) throw new RangeError('a page is cut short');
    return values;
  };
  const reader = { view: viewOf(bytes), offset: 0 };
  for (let left = length; left > 0 && reader.offset < bytes.length - 1;) {
    const header = parquetHeader(reader);
    const { dictionary_page_header: dictionary, data_page_header: first, data_page_header_v2: second } = header;
    const data = first ?? second;
    if (!(header.compressed_page_size >= 0)) throw new RangeError('a page has no size');
    const packed = bytes.subarray(reader.offset, (reader.offset += header.compressed_page_size));
    // The second version of a page has its levels before what is compressed, and the first inside it.
    const before = second ? second.repetition_levels_byte_length + second.definition_levels_byte_length : 0;
    const size = header.uncompressed_page_size - before;
    const isPacked = second?.is_compressed !== false && size > 0;
    const page = isPacked
      ? decompressPage(packed.subarray(before), size, chunk.codec, compressors)
      : packed.subarray(before);
    if (dictionary)
      yield {
        kind: 'dictionary',
        rows: 0,
        count: dictionary.num_values,
        stored: plain(page, dictionary.num_values),
        levels,
      };
    if (!data) continue;
    if (!(data.num_values >= 0)) throw new RangeError('a page has no length');

    const rows = Math.min(data.num_values, left);
    left -= rows;
    let [count, body] = [rows, page];
    if (element.repetition_type !== 'REQUIRED') {
      const runs = second
        ? packed.subarray(second.repetition_levels_byte_length, before)
        : page.subarray(4, 4 + viewOf(page).getUint32(0, true));
      if (first) body = page.subarray(4 + runs.length);
      count = readRuns(runs, 1, (levels = withRoom(levels, rows)), rows);
    }
    if (data.encoding.endsWith('_DICTIONARY')) {
      readRuns(body.subarray(1), body[0], (codes = withRoom(codes, count)), count);
      yield { kind: 'codes', rows, count, stored: codes, levels };
    } else {
      const rarer = (): ArrayLike<unknown> =>
        (first ? readDataPage(page, first, decoder) : readDataPageV2(packed, header, decoder)).dataPage;
      const stored = data.encoding === 'PLAIN' ? plain(body, count) : rarer();
      if (stored.length < count) throw new RangeError('a page is cut short');
      yield { kind: 'values', rows, count, stored, levels };
    }
  }
}

/** Reads `count` numbers of `width` bits, in runs that are either one repeated or bit-packed. Gives their sum. */
function readRuns(bytes: Uint8Array, width: number, into: Int32Array, count: number): number {
  if (width > 31) throw new RangeError('a dictionary is too large');
  const reader = { view: viewOf(bytes), offset: 0 };
  let sum = 0;
  if (width === 0) into.fill(0, 0, count);
  for (let at = 0, end; at < count && width > 0; at = end) {
    const header = readVarInt(reader) >>> 0;
    const isRepeat = header % 2 === 0;
    const start = reader.offset;
    end = Math.min(count, at + (header >>> 1) * (isRepeat ? 1 : 8));
    reader.offset += isRepeat ? (width + 7) >> 3 : (header >>> 1) * width;
    if (start + ((isRepeat ? 1 : end - at) * width) / 8 > bytes.length) throw new RangeError('a page is cut short');
    if (isRepeat) {
      const number = bitsAt(bytes, start, 0, width);
      into.fill(number, at, end);
      sum += number * (end - at);
    } else sum += unpack(bytes, reader.view, start, width, into, at, end);
  }
  return sum;
}

function unpack(
  bytes: Uint8Array,
  view: DataView,
  start: number,
  width: number,
  into: Int32Array,
  from: number,
  to: number,
): number {
  const mask = ~(-1 << width);
  const lastWord = width <= 25 ? bytes.length - 4 : -1;
  let sum = 0;
  for (let at = from, byte = start, bit = 0; at < to; at++, byte += (bit + width) >> 3, bit = (bit + width) & 7) {
    const number = byte <= lastWord ? (view.getInt32(byte, true) >> bit) & mask : bitsAt(bytes, byte, bit, width);
    into[at] = number;
    sum = (sum + number) | 0;
  }
  return sum;
}

function bitsAt(bytes: Uint8Array, byte: number, bit: number, width: number): number {
  let number = bytes[byte] >> bit;
  for (let have = 8 - bit, at = byte + 1; have < width; have += 8) number |= bytes[at++] << have;
  return number & ~(-1 << width);
}
