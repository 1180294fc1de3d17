/** Writes the loop that reads plain rows of one layout. */
import { dateField, firstOf, laneOf, numberField, textField } from '../text/fields.ts';
import { MOST_INLINED, type RowLoop } from '../text/loop.ts';
import type { Kind } from '../values/rows.ts';
import { endOfField, endOfFields } from './plain.ts';
import { QUOTE, RETURN, isBlank, type Delimiters } from './scanner.ts';

/** A field by its number, and how it is read. `point` is the byte of its decimal mark. */
type WantedField = { readonly field: number; readonly kind: Kind; readonly point: number };

/** The wanted fields are in their order. */
export type Layout = Delimiters & { readonly width: number; readonly wanted: readonly WantedField[] };

/** Up to this many fields in a row are passed over one by one. More are counted a word at a time. */
const FEW_FIELDS = 6;

/** `lengths` has each field's in a sample. Every step leaves `at` at its field's delimiter. */
export function rowCode({ separator, newline, width, wanted }: Layout, lengths: number[][], loop: RowLoop): string {
  const { program } = loop;
  const stopAfter = (field: number): number => (field < width - 1 ? separator : newline);
  const check = (field: number): string => `if (at < 0 || bytes[at] !== ${stopAfter(field)}) break;`;
  // Where a field's length is foreseeable, this changes nothing, but lets the processor go on before it has found the end.
  const foresee = (field: number): string =>
    new Set(lengths[field]).size === 1
      ? `if (at === (start + ${lengths[field][0]} | 0)) at = start + ${lengths[field][0]} | 0;`
      : '';
  const findEnd = `at = ${program.call(endOfField, 'start', `${separator}`, `${newline}`)} | 0;`;

  const skipOne = (field: number): string => `let word = view.getInt32(at, true), found;
    if ((word & 255) <= ${QUOTE}) ${findEnd}
    else {
      while ((found = ${firstOf('word', separator, newline)}) === 0) word = view.getInt32(at = at + 4 | 0, true);
      at = at + ${laneOf('found')} | 0;
    }
    ${foresee(field)} ${check(field)}`;
  const skip = (from: number, to: number): string[] =>
    to - from <= FEW_FIELDS
      ? Array.from({ length: to - from }, (_, at) => skipOne(from + at))
      : [`at = ${program.call(endOfFields, 'at', `${to - from}, ${separator}, ${newline}`)} | 0; ${check(to - 1)}`];

  const read = ({ field, kind, point }: WantedField, slot: number): string => {
    const [own, stop] = [loop.field(slot, `${findEnd} ${check(field)}`), stopAfter(field)];
    const next = 'bytes[at = at + 1 | 0]';
    const afterReturn = stop === newline && newline !== RETURN ? ` || byte === ${RETURN} && ${next} === ${stop}` : '';
    const isEnd = `(byte === ${stop}${afterReturn})`;
    if (slot >= MOST_INLINED) return own.otherwise;
    if (kind === 'text') return textField(own, loop.knownTexts(slot, stop, lengths[field]));
    if (kind === 'number') return numberField(own, point === separator ? -1 : point, isEnd);
    const isClosed = `(first === start || byte === ${QUOTE} && (byte = ${next}, true))`;
    return `if (bytes[at] === ${QUOTE}) at = at + 1 | 0;
      ${dateField(own, loop.lastHour(), `${isClosed} && ${isEnd}`)}`;
  };

  const steps = wanted.flatMap((field, slot) => [
    ...skip(slot > 0 ? wanted[slot - 1].field + 1 : 0, field.field),
    read(field, slot),
  ]);
  const all = [...steps, ...skip((wanted.at(-1)?.field ?? -1) + 1, width)];
  return `const line = at;
    ${all.map((step) => `{ const start = at; ${step} } at = at + 1 | 0;`).join('\n')}
    if ((bytes[line] <= ${QUOTE} || bytes[line] === ${separator}) && ${program.call(isBlank, 'bytes, line, at', `${separator}`)}) break;`;
}
