import { isUtf8 } from 'node:buffer';
import { concatArrays, takeCodes, type Codes } from '../../columns/arrays.ts';
import { PackedCoded, trimmed, type Coded, type Value } from '../../columns/columns.ts';
import { PackedValues } from '../../columns/packed-values.ts';
import { ValueTable } from '../../columns/value-table.ts';

const [RETURN, QUOTE, DELETE] = [13, 34, 127];

/** How a format spells values. What stands between two quotes is text as it is, unless it has the `escape` byte. */
export interface Spelling {
  readonly escape: number;
  /** Whether the same goes for a field without quotes. */
  readonly isBareText: boolean;
  valueOf(field: string): Value;
}

const isVisible = (byte: number): boolean => byte > QUOTE && byte < DELETE;

/** Gives each distinct field of a column a code. Most are their own text. The others are decoded once each, in `decode`. */
export class FieldDictionary {
  readonly fields: ValueTable;
  readonly #spelling: Spelling;
  /** How many fields `decode` has seen. */
  #seen = 0;
  /** Once there is a field that is not its own text: the values, and the code among them for each field. */
  #decoded: { readonly table: ValueTable; codes: Codes } | undefined;

  constructor(spelling: Spelling, fields = new ValueTable()) {
    this.#spelling = spelling;
    this.fields = fields;
  }

  /** Adds a field to a list, in the form that `fields` has. */
  pack(view: DataView, start: number, fieldEnd: number, into: PackedValues): void {
    const end = fieldEnd > start && view.getUint8(fieldEnd - 1) === RETURN ? fieldEnd - 1 : fieldEnd;
    const first = end > start ? view.getUint8(start) : 0;
    const last = end > start ? view.getUint8(end - 1) : 0;
    let isQuoted = first === QUOTE && last === QUOTE && end - start > 2;
    for (let at = start + 1; isQuoted && at < end - 1; at++)
      isQuoted = view.getUint8(at) !== this.#spelling.escape && view.getUint8(at) !== 0;
    const isText = isQuoted || (this.#spelling.isBareText && isVisible(first) && isVisible(last));
    into.addBytes(view, start + +isQuoted, end - +isQuoted, isText);
  }

  /** The column of these fields, and those of its rows that are not UTF-8. After any of those, this is of no more use. */
  decode(codes: Int32Array): { coded: Coded; notUtf8: number[] } {
    const { values: fields } = this.fields;
    const first = this.#seen;
    this.#seen = fields.length;
    const isValid = isUtf8(fields.bytes.subarray(4 * fields.starts[first], 4 * fields.size));
    const notUtf8 = isValid ? [] : [...codes.keys()].filter((row) => !isUtf8(fields.bytesAt(codes[row])));
    if (!this.#decoded && !hasRaw(fields, first)) return { coded: trimmed(new PackedCoded(codes, fields)), notUtf8 };
    const decoded = (this.#decoded ??= { table: new ValueTable(), codes: new Int32Array(0) });
    const values = PackedValues.withRoom(fields.length - decoded.codes.length, 0);
    for (let code = decoded.codes.length; code < fields.length; code++) {
      if (fields.isText(code)) values.addFrom(fields, code);
      else values.add(this.#spelling.valueOf(fields.bytesAt(code).toString()));
    }
    decoded.codes = concatArrays(Int32Array, [decoded.codes, decoded.table.codesOf(values)]);
    return { coded: trimmed(new PackedCoded(takeCodes(decoded.codes, codes), decoded.table.values)), notUtf8 };
  }
}

function hasRaw({ words, starts, length }: PackedValues, first: number): boolean {
  for (let code = first; code < length; code++) if ((words[starts[code]] & 255) === 0) return true;
  return false;
}
