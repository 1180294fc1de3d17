/** A generated loop that reads rows of one layout from the window into columns. */
import { Program } from '../../program.ts';
import { Zone } from '../../time/zone.ts';
import type { Wanted, Kind } from '../values/rows.ts';
import { NumberColumn, TextColumn, type FieldColumn } from './columns.ts';
import { LastHour } from './fields.ts';
import { KnownTexts } from './known-texts.ts';
import { bytes, view } from './window.ts';

/**
 * Reads from `starts[row]` on, noting where each next row starts, and gives the first row that it has not read: one
 * that does not fit the layout, or that there is no room for. `base` and `end` are those of the window's piece.
 */
type Read = (columns: readonly FieldColumn[], starts: Int32Array, row: number, base: number, end: number) => number;

/** Later fields take the way that any field can, or the loop would be too long for V8 to optimize. */
export const MOST_INLINED = 16;

export class RowLoop {
  readonly program = new Program();
  readonly read: Read;
  /** By column. */
  readonly texts: (KnownTexts | undefined)[] = [];
  readonly #hours: LastHour[] = [];
  /** The query that the known texts are from. It is unset while a batch is read, so that one that fails leaves none known. */
  #query: object | undefined;

  /** `rowCode` leaves `at` at the next row, or breaks out of the loop. Its columns are `column0` with `values0`, and so on. */
  constructor(columnCount: number, rowCode: (loop: RowLoop) => string) {
    const { program } = this;
    const slots = Array.from({ length: columnCount }, (_, slot) => slot);
    this.read = program.build(
      'columns, starts, row, base, end',
      `const bytes = ${program.constant(bytes)}, view = ${program.constant(view)};
      ${slots.map((slot) => `const column${slot} = columns[${slot}], values${slot} = column${slot}.values;`).join(' ')}
      const last = starts.length - 1 | 0, length = end - base | 0;
      for (let at = starts[row] - base | 0; at < length && row < last; starts[row = row + 1 | 0] = base + at | 0) {
        ${rowCode(this)}
      }
      return row;`,
    );
  }

  knownTexts(slot: number, longest: number): KnownTexts {
    return (this.texts[slot] = new KnownTexts(longest));
  }

  lastHour(): LastHour {
    return this.#hours[this.#hours.push(new LastHour()) - 1];
  }

  /** Has `read` go through one batch. No query gets the texts that another has seen. */
  during<T>({ zone = {}, query }: Wanted, read: () => T): T {
    for (const hour of this.#hours) hour.reset(Zone.of(zone));
    if (!query || query !== this.#query) for (const known of this.texts) known?.reset();
    this.#query = undefined;
    const result = read();
    if (result) this.#query = query;
    return result;
  }
}

export function columnsFor(kinds: readonly Kind[], rows: number, bytes: Buffer, loop?: RowLoop): FieldColumn[] {
  // Once V8 has optimized `map`, it gives another kind of array, and the loop would be compiled anew.
  return Array.from(kinds, (kind, slot) =>
    kind === 'text' ? new TextColumn(rows, bytes, loop?.texts[slot]) : new NumberColumn(rows),
  );
}

const MOST_LOOPS = 64;
const loops = new Map<string, { readonly loop: RowLoop; rehearsed?: unknown }>();

/**
 * The loop for a layout. A new one is rehearsed on rows that take its every branch, since V8 leaves out those that it has
 * not seen taken, and compiles anew at each. The rehearsal's columns are kept, since V8 drops the code for a class
 * once none of its instances is left.
 */
export function loopFor(layout: object, make: () => RowLoop, rehearse: () => unknown): RowLoop {
  const key = JSON.stringify(layout);
  let known = loops.get(key);
  if (!known) {
    if (loops.size === MOST_LOOPS) loops.clear();
    loops.set(key, (known = { loop: make() }));
    known.rehearsed = rehearse();
  }
  return known.loop;
}

/** Fields for a rehearsal. The first few are only there to have V8 start taking notes. */
export const REHEARSED = [
  ...'|1|1|1|1|1|1|1|-12.5|-12,5|-0||1234567890.5|0.1234567890123456'.split('|'),
  ...'2024-01-01T00:00:00.123456Z|2024-01-01 00:01:00+01:00|2024-01-01 00:02:00.5'.split('|'),
  ...Array.from({ length: 13 }, (_, words) => `${'text'.repeat(words)}s`).flatMap((text) => [text, text]),
];
