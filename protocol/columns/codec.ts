/** Tables to and from the protobuf messages of `messages.proto`. */
import { manyworlds as message } from '#messages';
import { DataError } from '../errors.ts';
import { NUMBER_ARRAYS, concatArrays, isNumberArray, type NumberArray } from './arrays.ts';
import { PackedCoded, type Field, type Table } from './columns.ts';
import { PackedValues } from './packed-values.ts';
import { Records, type PackedRecords } from './records.ts';

const VERSION = 1;
const ALIGNMENT = 8;
const PADDINGS = Array.from({ length: ALIGNMENT }, (_, excess) => new Uint8Array((ALIGNMENT - excess) % ALIGNMENT));

/** The columns of a table on their way into its body. */
class Body {
  readonly stretches: Uint8Array[] = [];
  size = 0;

  add(array: NumberArray): message.IColumn {
    const offset = this.size;
    const padding = PADDINGS[array.byteLength % ALIGNMENT];
    this.stretches.push(new Uint8Array(array.buffer, array.byteOffset, array.byteLength), padding);
    this.size += array.byteLength + padding.length;
    return { type: NUMBER_ARRAYS.findIndex((type) => array instanceof type), offset, length: array.length };
  }
}

/**
 * Fields 1 and 2 up to the body's first byte. Spelling the length in five bytes, which protobuf allows, puts the body
 * 8 bytes in, so that a reader uses its columns where they lie.
 */
function preamble(size: number): number[] {
  const length = [0, 7, 14, 21, 28].map((shift) => ((size >>> shift) & 0x7f) | (shift < 28 ? 0x80 : 0));
  return [(1 << 3) | 0, VERSION, (2 << 3) | 2, ...length];
}

/** A table's message in stretches, among which its columns are not copies. */
export function stretchesFromTable(table: Table): Uint8Array[] {
  const body = new Body();
  const directory = message.Table.encode({ root: fieldsFromTable(table, body) }).finish();
  return [Uint8Array.from(preamble(body.size)), ...body.stretches, directory];
}

/** The bytes have a buffer to themselves, so they can be transferred. */
export function bytesFromTable(table: Table): Uint8Array<ArrayBuffer> {
  return concatArrays(Uint8Array, stretchesFromTable(table));
}

/** The table's columns are views of `bytes`. */
export function tableFromBytes(bytes: Uint8Array): Table {
  const { version, body, root } = message.Table.decode(bytes);
  if (version !== VERSION) throw new DataError(`A table has format version ${version}; this release reads ${VERSION}.`);
  return tableFromFields(root ?? {}, body.byteOffset % ALIGNMENT === 0 ? body : new Uint8Array(body));
}

function fieldsFromTable(table: Table, body: Body): message.IFields {
  const entries = Object.entries(table).filter((entry): entry is [string, Field] => entry[1] !== undefined);
  return { names: entries.map(([name]) => name), values: entries.map(([, field]) => messageFromField(field, body)) };
}

function tableFromFields({ names, values }: message.IFields, body: Uint8Array): Table {
  return Object.fromEntries((values ?? []).map((value, i) => [names?.[i], fieldFromMessage(value, body)])) as Table;
}

function messageFromField(field: Field, body: Body): message.IField {
  if (typeof field === 'number') return { number: field };
  if (typeof field !== 'object' || field === null) return { json: JSON.stringify(field) };
  if (isNumberArray(field)) return { column: body.add(field) };
  if (field instanceof Records) return { records: fieldsFromTable(field.pack(), body) };
  if (field instanceof PackedCoded) {
    const { words, starts, length, size } = field.packed;
    const [codes, usedWords, usedStarts] = [field.codes, words.subarray(0, size), starts.subarray(0, length + 1)];
    return { packed: { codes: body.add(codes), words: body.add(usedWords), starts: body.add(usedStarts) } };
  }
  if (!Array.isArray(field)) return { table: fieldsFromTable(field as Table, body) };
  const list = field as readonly Field[];
  if (list.every(isJson)) return { json: JSON.stringify(list) };
  return { list: { values: list.map((item) => messageFromField(item, body)) } };
}

function arrayFrom(column: message.IColumn | null | undefined, body: Uint8Array): NumberArray {
  const type = NUMBER_ARRAYS[column?.type ?? 0];
  return new type(body.buffer as ArrayBuffer, body.byteOffset + (column?.offset ?? 0), column?.length ?? 0);
}

function fieldFromMessage(field: message.IField, body: Uint8Array): Field {
  const { number, column, json, table, list, records, packed } = field;
  if (column) return arrayFrom(column, body);
  if (packed) {
    const [words, starts] = [arrayFrom(packed.words, body), arrayFrom(packed.starts, body)] as Int32Array[];
    return new PackedCoded(arrayFrom(packed.codes, body) as Int32Array, new PackedValues(words, starts));
  }
  if (table) return tableFromFields(table, body);
  if (list) return (list.values ?? []).map((item) => fieldFromMessage(item, body));
  if (records) return Records.unpack(tableFromFields(records, body) as PackedRecords);
  return typeof json === 'string' ? (JSON.parse(json) as Field) : (number ?? 0);
}

function isJson(field: Field): boolean {
  return typeof field === 'number' ? Number.isFinite(field) : typeof field !== 'object' || field === null;
}

const BYTES_A_VALUE = 32;
const BYTES_A_RECORD = 100;

/** Roughly the memory that holding `field` takes. Shared memory is its owner's, and counts for nothing. */
export function sizeOf(field: Field | undefined): number {
  if (typeof field !== 'object' || field === null) return BYTES_A_VALUE;
  if (isNumberArray(field)) return field.buffer instanceof SharedArrayBuffer ? 0 : field.byteLength;
  if (field instanceof PackedCoded) return sizeOf(field.codes) + 4 * (field.packed.size + field.packed.length);
  if (field instanceof Records) return field.length * BYTES_A_RECORD;
  // A long list that starts with a plain value is a dictionary, or some other list of those.
  if (Array.isArray(field) && field.length > 256 && typeof field[0] !== 'object') return field.length * BYTES_A_VALUE;
  let size = BYTES_A_VALUE;
  for (const item of Object.values(field) as Field[]) size += sizeOf(item);
  return size;
}
