/** Writes and runs the loop that reads lines which differ only in their values, as those of one program mostly do. */
import { allocate } from '../../columns/arena.ts';
import { withRoom } from '../../columns/arrays.ts';
import type { FieldColumn } from '../text/columns.ts';
import { laneOf, firstOf, dateField, numberField, textField } from '../text/fields.ts';
import { MOST_INLINED, REHEARSED, columnsFor, loopFor, type RowLoop } from '../text/loop.ts';
import { showLines } from '../text/window.ts';
import { likelyLines, type Wanted, type Kind } from '../values/rows.ts';
import { JSON_TEXT } from './columns.ts';
import { endOfValue } from './values.ts';

const [LINE_FEED, QUOTE, POINT, BACKSLASH] = [10, 34, 46, 92];
/** A gap is compared so many bytes at a time, which may not reach further past a line than the window allows. */
const COMPARED_BYTES = 32;

/** A line is its gaps, in Latin-1, with a value between each two. A value that is not wanted has no kind. */
export type Template = { readonly gaps: readonly string[]; readonly kinds: readonly (Kind | undefined)[] };

type Read = { readonly starts: Int32Array; readonly columns: FieldColumn[] };

function gapCode(gap: string): string {
  const bytes = Buffer.from(`${gap}\0\0\0`, 'latin1');
  const checks = [];
  for (let first = 0; first < gap.length; first += COMPARED_BYTES) {
    const differences = [];
    for (let at = first; at < Math.min(gap.length, first + COMPARED_BYTES); at += 4) {
      const mask = gap.length - at < 4 ? ` & ${~(-1 << (8 * (gap.length - at)))}` : '';
      differences.push(`view.getInt32(at + ${at} | 0, true)${mask} ^ ${bytes.readInt32LE(at)}`);
    }
    checks.push(`if ((${differences.join(' | ')}) !== 0) break;`);
  }
  return `${checks.join(' ')} at = at + ${gap.length} | 0;`;
}

function rowCode({ gaps, kinds }: Template, lengths: readonly number[][], loop: RowLoop): string {
  const skip = `if ((at = ${loop.program.call(endOfValue, 'bytes, view, start, 0')} | 0) === 0) break;`;
  // Most values that are passed over are text without an escape or a control character.
  const skipText = `let word = view.getInt32(at, true), found = 0;
    if ((word & 255) === ${QUOTE}) {
      for (at = at + 1 | 0; word = view.getInt32(at, true), (found = ${firstOf('word', QUOTE, BACKSLASH)} | word - 0x20202020 & ~word & 0x80808080) === 0; )
        at = at + 4 | 0;
      at = at + ${laneOf('found')} + 1 | 0;
    }
    if (found === 0 || bytes[at - 1 | 0] !== ${QUOTE}) { ${skip} }`;
  let slots = 0;
  const valueCode = (kind: Kind | undefined, field: number): string => {
    if (!kind) return skipText;
    const slot = slots++;
    const own = loop.field(slot, skip);
    if (slot >= MOST_INLINED) return own.otherwise;
    const isNumber = `(wholes === 1 || wholes > 1 && bytes[first] !== 48) && bytes[at - 1] !== ${POINT} && (byte | 32) !== 101`;
    if (kind === 'number') return numberField(own, POINT, isNumber);
    if (kind === 'text') return textField(own, loop.knownTexts(slot, gaps[field + 1].charCodeAt(0), lengths[field]));
    return `at = at + 1 | 0; ${dateField(own, loop.lastHour(), `bytes[start] === ${QUOTE} && byte === ${QUOTE} && (at = at + 1 | 0, true)`)}`;
  };
  const fields = kinds.map((kind, field) => `${gapCode(gaps[field])} { const start = at; ${valueCode(kind, field)} }`);
  return [...fields, gapCode(gaps[kinds.length])].join('\n');
}

/** Undefined unless every line fits. `lengths` has each value's in a sample. */
export function readByTemplate(
  bytes: Buffer,
  template: Template,
  lengths: () => number[][],
  context: Wanted,
): Read | undefined {
  const kinds = template.kinds.filter((kind) => kind !== undefined);
  const code = (loop: RowLoop): string => rowCode(template, lengths(), loop);
  const loop = loopFor(template, kinds, code, () => readByTemplate(rehearsal(template), template, lengths, {}));
  return loop.during(context, () => readWith(loop, bytes, kinds));
}

function readWith(loop: RowLoop, bytes: Buffer, kinds: readonly Kind[]): Read | undefined {
  let starts = allocate(Int32Array, likelyLines(bytes, LINE_FEED) + 2).fill(0, 0, 1);
  const columns = columnsFor(kinds, starts.length, bytes, JSON_TEXT, loop);
  let [rows, piece] = [0, { base: 0, end: 0 }];
  while (starts[rows] < bytes.length) {
    starts = withRoom(starts, rows + 2);
    for (const column of columns) column.makeRoom(starts.length);
    if (starts[rows] >= piece.end) piece = showLines(bytes, starts[rows], LINE_FEED);
    const count = loop.read(columns, starts, rows, piece);
    if (count === 0) return undefined;
    rows += count;
  }
  for (const column of columns) column.finish(rows);
  return { starts: starts.subarray(0, rows + 1), columns };
}

function rehearsal({ gaps }: Template): Buffer {
  const values = REHEARSED.flatMap((field) => (/^-?\d[\d.]*$/.test(field) ? [field] : []).concat(`"${field}"`));
  return Buffer.from([...values, 'null', '1e1'].map((value) => gaps.join(value)).join(''), 'latin1');
}
