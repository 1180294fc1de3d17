/** The columns that are filled in while text is scanned. A row that is read again overwrites its first try. */
import { takeCodes } from '../../columns/arrays.ts';
import { trimmed } from '../../columns/columns.ts';
import { sequence } from '../../columns/arrays.ts';
import { concatArrays } from '../../columns/arrays.ts';
import { ValueTable } from '../../columns/value-table.ts';
import { MOST_KNOWN_TEXTS } from './known-texts.ts';
import { KnownTexts } from './known-texts.ts';
import { allocate } from '../../columns/arena.ts';
import { withRoom } from '../../columns/arrays.ts';
import { isUtf8 } from 'node:buffer';
import { PackedCoded, type Coded, type Value } from '../../columns/columns.ts';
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

  finish(length: number): void {
    this.values = this.values.subarray(0, length);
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

/** A spelling that is not known gets the next code. Only `finish` works out which value it is. */
export class TextColumn {
  values: Int32Array;
  /** These two are set by `finish`. */
  coded!: Coded;
  notUtf8: readonly number[] = [];
  readonly #bytes: Buffer;
  readonly #spellings: SpanTable;
  readonly #known: KnownTexts | undefined;
  readonly #firstNew: number;

  constructor(rows: number, bytes: Buffer, known: KnownTexts | undefined) {
    this.values = allocate(Int32Array, rows);
    this.#bytes = bytes;
    this.#spellings = new SpanTable(bytes, Math.ceil(rows * (known?.variety ?? 0)));
    this.#known = known;
    this.#firstNew = known?.dictionary.values.length ?? 0;
  }

  put(row: number, start: number, end: number): void {
    this.values[row] = this.#firstNew + this.#spellings.codeOf(start, end);
  }

  makeRoom(rows: number): void {
    this.values = withRoom(this.values, rows);
  }

  finish(length: number, spelling: Spelling): void {
    const [bytes, spans, known, first] = [this.#bytes, this.#spellings, this.#known, this.#firstNew];
    const codes = this.values.subarray(0, length);
    const values = PackedValues.withRoom(spans.size, Math.min(8 * spans.size, bytes.length));
    const mayRepeat = pack(bytes, spans, spelling, values);
    const text = values.bytes.subarray(0, 4 * values.size);
    if (!isUtf8(text) || text.includes(REPLACEMENT)) {
      const areBroken = Array.from(
        { length: spans.size },
        (_, code) => !isUtf8(bytes.subarray(spans.startOf(code), spans.endOf(code))),
      );
      this.notUtf8 = [...codes.keys()].filter((row) => areBroken[codes[row] - first]);
    }
    const lasts = known !== undefined && first + spans.size <= MOST_KNOWN_TEXTS && this.notUtf8.length === 0;
    if (first === 0 && !lasts && !mayRepeat) this.coded = new PackedCoded(codes, values);
    else {
      const dictionary = known?.dictionary ?? new ValueTable();
      const added = dictionary.codesOf(values);
      const recoded =
        dictionary.values.length < first + added.length
          ? concatArrays(Int32Array, [sequence(first), added])
          : undefined;
      if (recoded) known?.recode(recoded);
      this.coded = trimmed(new PackedCoded(recoded ? takeCodes(recoded, codes) : codes, dictionary.values));
    }
    if (known) known.variety = spans.size / (length + 1);
    if (!lasts) known?.reset();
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
