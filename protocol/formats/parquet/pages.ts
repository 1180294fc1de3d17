/** The pages of a flat column of Parquet. hyparquet reads their headers and values, and we their runs of small numbers. */
import { createRequire } from 'node:module';
import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import type { ColumnMetaData, Compressors, SchemaTree } from 'hyparquet';
import { uncompressSync } from 'snappy';
import { parquetHeader } from 'hyparquet/src/column.js';
import { DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { decompressPage, readDataPage, readDataPageV2 } from 'hyparquet/src/datapage.js';
import { readPlain } from 'hyparquet/src/plain.js';
import { readVarInt } from 'hyparquet/src/thrift.js';
import { withRoom } from '../../columns/arrays.ts';
import { viewOf } from '../values/lanes.ts';

const sized = (length: number): object => ({ maxOutputLength: Math.max(1, length), chunkSize: Math.max(64, length) });

type Decompress = NonNullable<Compressors['ZSTD']>;

/** These take a while to load, so they wait until a page needs one. */
const portable =
  (codec: keyof Compressors): Decompress =>
  (bytes, length) => {
    const library = createRequire(import.meta.url)('hyparquet-compressors') as { compressors: Required<Compressors> };
    return library.compressors[codec](bytes, length);
  };

/** Node's own are the quicker. The portable Snappy grows a WebAssembly memory, which slows every typed array of its thread. */
export const compressors: Compressors = {
  ZSTD: portable('ZSTD'),
  LZ4: portable('LZ4'),
  LZ4_RAW: portable('LZ4_RAW'),
  SNAPPY(bytes, length) {
    if (readVarInt({ view: viewOf(bytes), offset: 0 }) !== length) throw new RangeError('a page has the wrong size');
    return uncompressSync(bytes) as Buffer;
  },
  GZIP: (bytes, length) => gunzipSync(bytes, sized(length)),
  BROTLI: (bytes, length) => brotliDecompressSync(bytes, sized(length)),
};

/** Valid until the next page is read. */
export interface Page {
  readonly kind: 'dictionary' | 'codes' | 'values';
  /** Its first row, and how many it has. */
  readonly first: number;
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
  const pathInSchema = [element.name];
  const decoder = { ...chunk, element, compressors, schemaPath, pathInSchema, parsers: DEFAULT_PARSERS };
  const plain = (page: Uint8Array, count: number): ArrayLike<unknown> => {
    const source = { view: viewOf(page), offset: 0 };
    const values = readPlain(source, chunk.type, count, undefined);
    if (source.offset > page.length) throw new RangeError('a page is cut short');
    return values;
  };
  const reader = { view: viewOf(bytes), offset: 0 };
  for (let first = 0, distinct = 0; first < length;) {
    if (reader.offset >= bytes.length - 1)
      throw new RangeError(`column ${element.name} has ${first} of ${length} values`);
    const header = parquetHeader(reader);
    const { dictionary_page_header: dictionary, data_page_header: v1, data_page_header_v2: v2 } = header;
    const data = v1 ?? v2;
    if (!(header.compressed_page_size >= 0)) throw new RangeError('a page has no size');
    const packed = bytes.subarray(reader.offset, (reader.offset += header.compressed_page_size));
    // The second version of a page has its levels before what is compressed, and the first inside it.
    const before = v2 ? v2.repetition_levels_byte_length + v2.definition_levels_byte_length : 0;
    const size = header.uncompressed_page_size - before;
    const rest = packed.subarray(before);
    const page = v2?.is_compressed !== false && size > 0 ? decompressPage(rest, size, chunk.codec, compressors) : rest;
    if (dictionary) {
      distinct = dictionary.num_values;
      yield { kind: 'dictionary', first: 0, rows: 0, count: distinct, stored: plain(page, distinct), levels };
    }
    if (!data) continue;
    if (!(data.num_values >= 0)) throw new RangeError('a page has no length');

    const rows = Math.min(data.num_values, length - first);
    let [count, body] = [rows, page];
    if (element.repetition_type !== 'REQUIRED') {
      const runs = v2
        ? packed.subarray(v2.repetition_levels_byte_length, before)
        : page.subarray(4, 4 + viewOf(page).getUint32(0, true));
      if (v1) body = page.subarray(4 + runs.length);
      count = readLevels(runs, rows);
    }
    if (data.encoding.endsWith('_DICTIONARY')) {
      if (readRuns(body.subarray(1), body[0], (codes = withRoom(codes, count)), count, distinct - 1) < 0)
        throw new RangeError('a code is not in its dictionary');
      yield { kind: 'codes', first, rows, count, stored: codes, levels };
    } else {
      const rarer = (): ArrayLike<unknown> =>
        (v1 ? readDataPage(page, v1, decoder) : readDataPageV2(packed, header, decoder)).dataPage;
      const stored = data.encoding === 'PLAIN' ? plain(body, count) : rarer();
      if (stored.length < count) throw new RangeError('a page is cut short');
      yield { kind: 'values', first, rows, count, stored, levels };
    }
    first += rows;
  }
}

/** Reads `count` numbers of `width` bits, in runs that are either one repeated or bit-packed. Negative if one is above `most`. */
function readRuns(bytes: Uint8Array, width: number, into: Int32Array, count: number, most: number): number {
  let margins = count > 0 ? most : 0;
  if (width > 31) throw new RangeError('a dictionary is too large');
  const reader = { view: viewOf(bytes), offset: 0 };
  if (width === 0) into.fill(0, 0, count);
  for (let at = 0, end; at < count && width > 0; at = end) {
    const header = readVarInt(reader) >>> 0;
    const isRepeat = header % 2 === 0;
    const start = reader.offset;
    end = Math.min(count, at + (header >>> 1) * (isRepeat ? 1 : 8));
    reader.offset += isRepeat ? (width + 7) >> 3 : (header >>> 1) * width;
    const stop = start + Math.ceil(((isRepeat ? 1 : end - at) * width) / 8);
    if (stop > bytes.length) throw new RangeError('a page is cut short');
    if (isRepeat) {
      into.fill(bitsAt(bytes, start, 0, width), at, end);
      if (at < end) margins |= most - into[at];
      continue;
    }
    // A word is read for each number, which must not reach past the end.
    const quick = width > 25 || stop > 2 ** 27 ? at : stop + 4 <= bytes.length ? end : Math.max(at, end - 32);
    margins |= unpack(reader.view, 8 * start, width, into, at, quick, most);
    for (let row = quick, bit = (quick - at) * width; row < end; row++, bit += width)
      margins |= most - (into[row] = bitsAt(bytes, start + Math.floor(bit / 8), bit % 8, width));
  }
  return margins;
}

/** Reads bit-packed numbers with a word for each. Negative if one is above `most`. */
function unpack(
  view: DataView,
  firstBit: number,
  width: number,
  into: Int32Array,
  from: number,
  to: number,
  most: number,
): number {
  const mask = ~(-1 << width);
  let [at, bit, margins] = [from | 0, firstBit | 0, 0];
  // Narrow numbers come two to a word.
  for (; width <= 12 && at + 1 < to; at = (at + 2) | 0, bit = (bit + 2 * width) | 0) {
    const word = view.getInt32(bit >> 3, true) >> (bit & 7);
    margins |= (most - (into[at] = word & mask)) | (most - (into[(at + 1) | 0] = (word >> width) & mask));
  }
  for (; at < to; at++, bit = (bit + width) | 0)
    margins |= most - (into[at] = (view.getInt32(bit >> 3, true) >> (bit & 7)) & mask);
  return margins;
}

/** Reads the levels of so many rows, unless one run says that none is null. Gives how many are not. */
function readLevels(runs: Uint8Array, rows: number): number {
  const reader = { view: viewOf(runs), offset: 0 };
  const header = rows > 0 ? readVarInt(reader) : 0;
  if (header % 2 === 0 && header >= 2 * rows && runs[reader.offset] === 1) return rows;
  readRuns(runs, 1, (levels = withRoom(levels, rows)), rows, 1);
  let count = 0;
  for (let row = 0; row < rows; row++) count += levels[row];
  return count;
}

function bitsAt(bytes: Uint8Array, byte: number, bit: number, width: number): number {
  let number = bytes[byte] >> bit;
  for (let have = 8 - bit, at = byte + 1; have < width; have += 8) number |= bytes[at++] << have;
  return number & ~(-1 << width);
}
