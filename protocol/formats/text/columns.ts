/** The columns that are filled in while text is scanned. A row that is read again overwrites its first try. */
import { allocate } from '../../columns/arena.ts';
import { withRoom } from '../../columns/arrays.ts';
import { isUtf8 } from 'node:buffer';
import { PackedCoded, distinctPacked, type Coded, type Value } from '../../columns/columns.ts';
import { PackedValues } from '../../columns/packed-values.ts';
import { viewOf } from '../values/lanes.ts';
import { SpanTable } from '../values/span-table.ts';

export type FieldColumn = NumberColumn | TextColumn;

/** Numbers or dates. A field that is not worked out on the way is left NaN, and where it lies is noted for later. */
export class NumberColumn {
  values: Float64Array;
  /** The start and the end of each row's field, where it is NaN. Empty if none is. */
  places: Int32Array = new Int32Array(0);

  constructor(rows: number) {
    this.values = allocate(Float64Array, rows);
  }

  put(row: number, start: number, end: number): void {
    if (this.places.length <= 2 * row) this.places = withRoom(this.places, 2 * this.values.length);
    this.values[row] = NaN;
    this.places[2 * row] = start;
    this.places[2 * row + 1] = end;
  }

  makeRoom(rows: number): void {
    this.values = withRoom(this.values, rows);
  }
}

const [QUOTE, DELETE] = [34, 127];
const REPLACEMENT = Buffer.from('\ufffd');

/** How a format spells values. What stands between two quotes is text as it is, unless it has the `escape` byte. */
export interface Spelling {
  readonly escape: number;
  /** Whether the same goes for a field without quotes. */
  readonly isBareText: boolean;
  valueOf(field: string): Value;
}

/** Each distinct spelling gets a code. */
export class TextColumn {
  values: Int32Array;
  readonly #bytes: Buffer;
  readonly #spellings: SpanTable;

  constructor(rows: number, bytes: Buffer, expected: number) {
    this.values = allocate(Int32Array, rows);
    this.#bytes = bytes;
    this.#spellings = new SpanTable(bytes, expected);
  }

  get distinct(): number {
    return this.#spellings.size;
  }

  put(row: number, start: number, end: number): void {
    this.values[row] = this.#spellings.codeOf(start, end);
  }

  /** The first `length` rows. `refuse` hears of those that are not UTF-8. */
  coded(length: number, spelling: Spelling, refuse: (row: number, value: Value) => void): Coded {
    const [bytes, spans, codes] = [this.#bytes, this.#spellings, this.values.subarray(0, length)];
    const values = PackedValues.withRoom(spans.size, Math.min(8 * spans.size, bytes.length));
    const mayRepeat = pack(bytes, spans, spelling, values);
    const used = values.bytes.subarray(0, 4 * values.size);
    if (!isUtf8(used) || used.includes(REPLACEMENT)) {
      const areBroken = Array.from(
        { length: spans.size },
        (_, code) => !isUtf8(bytes.subarray(spans.startOf(code), spans.endOf(code))),
      );
      codes.forEach((code, row) => areBroken[code] && refuse(row, values.at(code)));
    }
    return mayRepeat ? distinctPacked(codes, values) : new PackedCoded(codes, values);
  }

  makeRoom(rows: number): void {
    this.values = withRoom(this.values, rows);
  }
}

/** Says whether two spellings may have turned out to be one value. */
function pack(bytes: Buffer, spans: SpanTable, spelling: Spelling, into: PackedValues): boolean {
  const { escape, isBareText } = spelling;
  const view = viewOf(bytes);
  const isVisible = (byte: number): boolean => byte > QUOTE && byte < DELETE;
  let [hasBare, hasQuoted, hasOther] = [false, false, false];
  for (let code = 0; code < spans.size; code++) {
    const [start, end] = [spans.startOf(code), spans.endOf(code)];
    const isQuoted = bytes[start] === QUOTE && end - start > 2 && bytes[end - 1] === QUOTE;
    let isPlain =
      end + 3 <= bytes.length &&
      (isQuoted || (isBareText && start < end && isVisible(bytes[start]) && isVisible(bytes[end - 1])));
    if (isQuoted) for (let at = start + 1; at < end - 1; at++) isPlain &&= bytes[at] !== escape;
    if (!isPlain || !into.addText(view, start + +isQuoted, end - +isQuoted)) {
      into.add(spelling.valueOf(bytes.toString('utf8', start, end)));
      hasOther = true;
    } else if (isQuoted) hasQuoted = true;
    else hasBare = true;
  }
  return hasOther || (hasBare && hasQuoted);
}
