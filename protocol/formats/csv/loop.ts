/** Writes the loop that reads plain rows of one layout. Each field has code of its own, so its branches are predictable. */
import { EXACT_DIGITS } from '../../columns/digits.ts';
import { POWERS } from '../values/bytes.ts';
import type { Kind } from '../values/rows.ts';
import type { FieldColumn } from './columns.ts';
import { WINDOW, endOfField, endOfFields } from './plain.ts';
import { QUOTE, RETURN, isBlank, type Delimiters } from './scanner.ts';

/** A field by its number, and how it is read. `point` is the byte of its decimal mark. */
type WantedField = { readonly field: number; readonly kind: Kind; readonly point: number };

/** The wanted fields are in their order. Only its numbers get into the code. */
export type Layout = Delimiters & { readonly width: number; readonly wanted: readonly WantedField[] };

export interface RowLoop {
  /** Call it before each batch, as codes start anew. */
  reset(): void;
  /**
   * Reads from `starts[row]` on, noting where each next row starts, and gives the first row that it has not read: one
   * that is not plain, or that there is no room for. The window holds the batch's bytes from `base` up to `end`.
   */
  read(columns: readonly FieldColumn[], starts: Int32Array, row: number, base: number, end: number): number;
}

/** Later fields take the way that any field can, or the loop would be too long for V8 to optimize. */
const MOST_INLINED = 16;
const UNROLLED_DIGITS = 4;
const RECENT_BITS = 9;

const ADVANCE = 'byte = bytes[at = at + 1 | 0];';
const IS_DIGIT = 'byte - 48 >>> 0 <= 9';
const TAKE_DIGIT = `number = number * 10 + (byte - 48); ${ADVANCE}`;
const DIGITS = `${`if (${IS_DIGIT}) { ${TAKE_DIGIT}`.repeat(UNROLLED_DIGITS)}
  while (${IS_DIGIT}) { ${TAKE_DIGIT} } ${'}'.repeat(UNROLLED_DIGITS)}`;

/** What the code for a field is made from. It finds `at` and `start` at the field, and leaves `at` at its delimiter. */
interface Place {
  /** Its number among the wanted fields. */
  readonly slot: number;
  /** The delimiter that must follow. */
  readonly stop: number;
  /** Code that reads the field whatever it holds. */
  readonly anyField: string;
}

function numberField({ slot, stop, anyField }: Place, point: number, mayHaveReturn: boolean): string {
  return `let byte = bytes[at], number = 0, sign = 1;
    if (byte === 45) { sign = -1; ${ADVANCE} }
    let first = at;
    ${DIGITS}
    if (byte === ${point}) {
      ${ADVANCE}
      const fraction = at;
      ${DIGITS}
      number /= POWERS[at - fraction & 15];
      first = first + 1 | 0;
    }
    const isExact = at - first - 1 >>> 0 < ${EXACT_DIGITS};
    ${mayHaveReturn ? `if (byte === ${RETURN}) ${ADVANCE}` : ''}
    if (byte === ${stop} && isExact) values${slot}[row] = sign * number;
    else { ${anyField} }`;
}

/** A short field and its delimiter fit one word. `recent` has those last seen, each with its code. */
function textField({ slot, stop, anyField }: Place): string {
  return `let word = view.getInt32(at, true);
    if ((word >> 8 & 255) === ${stop}) { word &= 0xffff; at = at + 1 | 0; }
    else if ((word >> 16 & 255) === ${stop}) { word &= 0xffffff; at = at + 2 | 0; }
    else if (word >>> 24 === ${stop}) at = at + 3 | 0;
    else word = 0;
    const entry = (Math.imul(word, ${0x9e3779b1 | 0}) >>> ${32 - RECENT_BITS} | ${slot << RECENT_BITS}) << 1;
    if (recent[entry] === word) values${slot}[row] = recent[entry | 1];
    else {
      const likelyEnd = at;
      ${anyField}
      if (word !== 0 && at === likelyEnd) { recent[entry] = word; recent[entry | 1] = values${slot}[row]; }
    }`;
}

function rowCode({ separator, newline, width, wanted }: Layout): string {
  const stopAfter = (field: number): number => (field < width - 1 ? separator : newline);
  const check = (field: number): string => `if (at < 0 || bytes[at] !== ${stopAfter(field)}) break;`;
  const skip = (from: number, to: number): string[] =>
    from < to ? [`at = endOfFields(at, ${to - from}, ${separator}, ${newline}); ${check(to - 1)}`] : [];
  const steps = wanted.flatMap(({ field, kind, point }, slot) => {
    const anyField = `at = endOfField(start, ${separator}, ${newline}); ${check(field)}
      column${slot}.put(row, base + start | 0, base + at | 0);`;
    const place = { slot, stop: stopAfter(field), anyField };
    const mayHaveReturn = place.stop === newline && newline !== RETURN;
    const own =
      kind === 'date' || slot >= MOST_INLINED
        ? anyField
        : kind === 'text'
          ? textField(place)
          : numberField(place, point === separator ? -1 : point, mayHaveReturn);
    return [...skip(slot > 0 ? wanted[slot - 1].field + 1 : 0, field), `const start = at; ${own}`];
  });
  return [...steps, ...skip((wanted.at(-1)?.field ?? -1) + 1, width)]
    .map((step) => `{ ${step} } at = at + 1 | 0;`)
    .join('\n');
}

export function rowLoopFor(layout: Layout): RowLoop {
  const { separator, wanted } = layout;
  const recent = new Int32Array((2 * Math.min(wanted.length, MOST_INLINED)) << RECENT_BITS);
  const constants = { ...WINDOW, recent, POWERS, endOfField, endOfFields, isBlank };
  const source = `'use strict'; return function readRows(columns, starts, row, base, end) {
    ${wanted.map((_, slot) => `const column${slot} = columns[${slot}], values${slot} = column${slot}.values;`).join(' ')}
    const last = starts.length - 1 | 0, length = end - base | 0;
    for (let at = starts[row] - base | 0; at < length && row < last; starts[row = row + 1 | 0] = base + at | 0) {
      const line = at;
      ${rowCode(layout)}
      if ((bytes[line] <= ${QUOTE} || bytes[line] === ${separator}) && isBlank(bytes, line, at, ${separator})) break;
    }
    return row;
  };`;
  // oxlint-disable-next-line typescript/no-implied-eval -- nothing of the input's is in it but numbers
  const close = new Function(...Object.keys(constants), source) as (...values: unknown[]) => RowLoop['read'];
  return { reset: () => recent.fill(-1), read: close(...Object.values(constants)) };
}
