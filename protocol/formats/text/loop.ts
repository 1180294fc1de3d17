/** A generated loop that reads rows of one layout from the window into columns. */
import { Program } from '../../program.ts';
import { Zone } from '../../time/zone.ts';
import type { Wanted, Kind } from '../values/rows.ts';
import { NumberColumn, TextColumn, type FieldColumn } from './columns.ts';
import type { Spelling } from './dictionary.ts';
import { LastHour, type Field } from './fields.ts';
import { KnownTexts } from './known-texts.ts';
import { bytes, view, type Piece } from './window.ts';

/** Reads from `starts[row]` on, up to the row `last` or one that does not fit the layout, and gives the row that it stops at. */
type Run = (row: number, last: number, base: number, length: number) => number;

/** Gives the code for one row, which leaves `at` at the next, or breaks out of the loop. */
type RowCode = (loop: RowLoop) => string;

/** Later fields take the way that any field can, or the loop would be too long for V8 to optimize. */
export const MOST_INLINED = 16;
/** The loop fills vectors of about so many values in all, which stay in the cache. */
const VECTOR_VALUES = 1 << 13;
/**
 * So many rows are read with a call each, at first and at the start of every vector. V8 compiles a function that it finds
 * in a hot loop from there on, without its constants, and would then stay with that code, which is three times as slow.
 */
const [FIRST_SINGLE_ROWS, SINGLE_ROWS] = [5000, 16];

export class RowLoop {
  readonly program = new Program();
  /** By column. */
  readonly texts: (KnownTexts | undefined)[] = [];
  /** Kept, since V8 drops the code for a class once none of its instances is left. */
  rehearsed: unknown;
  readonly #run: Run;
  readonly #vectors: readonly (Float64Array | Int32Array)[];
  readonly #starts: Int32Array;
  /** The fields that the loop has left to their columns: for each, from 4 on, its column, row, start and end. At 0 is the list's end. */
  readonly #left: Int32Array;
  readonly #earlier: RowLoop | undefined;
  readonly #hours: LastHour[] = [];
  #rowsRead = 0;
  /** The query that the known texts are from. It is unset while a batch is read, so that one that fails leaves none known. */
  #query: object | undefined;

  /** It has room for the texts that an `earlier` loop has outgrown. */
  constructor(kinds: readonly Kind[], rowCode: RowCode, earlier?: RowLoop) {
    const { program } = this;
    const rows = 2 * SINGLE_ROWS + Math.floor(VECTOR_VALUES / (kinds.length + 1));
    this.#vectors = kinds.map((kind) => new (kind === 'text' ? Int32Array : Float64Array)(rows));
    this.#starts = new Int32Array(rows + 1);
    this.#left = new Int32Array(4 * rows * kinds.length + 32);
    this.#earlier = earlier;
    const [starts, left] = [program.constant(this.#starts), program.constant(this.#left)];
    this.#run = program.build(
      'row, last, base, length',
      `const bytes = ${program.constant(bytes)}, view = ${program.constant(view)};
      let left = ${left}[0];
      row |= 0; last |= 0; base |= 0; length |= 0;
      for (let at = ${starts}[row] - base | 0; ; ) {
        ${rowCode(this)}
        ${starts}[row = row + 1 | 0] = base + at | 0;
        if (at >= length || row >= last) break;
      }
      ${left}[0] = left;
      return row;`,
    );
  }

  /** `findEnd` is code that moves `at` to the end of the field at `start`, whatever its form. */
  field(slot: number, findEnd: string): Field {
    const { program } = this;
    const [left, values] = [program.constant(this.#left), program.constant(this.#vectors[slot])];
    const notes = [slot, 'row', 'start', 'at'].map((js, at) => `${left}[left + ${at} | 0] = ${js};`);
    return { program, values, otherwise: `${findEnd} ${notes.join(' ')} left = left + 4 | 0;` };
  }

  /** `lengths` are those of the column's fields in a sample, and `stop` is the byte after each. */
  knownTexts(slot: number, stop: number, lengths: readonly number[]): KnownTexts {
    const all = [...lengths, ...(this.#earlier?.texts[slot]?.lengths ?? [])];
    return (this.texts[slot] = new KnownTexts(stop, all.length > 0 ? all : [0, 7]));
  }

  lastHour(): LastHour {
    return this.#hours[this.#hours.push(new LastHour()) - 1];
  }

  /**
   * Reads some rows of a piece from `starts[first]` on, noting where each next row starts, and gives how many. With none, that
   * row does not fit the layout.
   */
  read(columns: readonly FieldColumn[], starts: Int32Array, first: number, { base, end }: Piece): number {
    // The first vectors are short, since texts are learnt only between two.
    const most = Math.min(this.#starts.length, starts.length - first, 2 * SINGLE_ROWS + (this.#rowsRead >> 2)) - 1;
    const singles = this.#rowsRead < FIRST_SINGLE_ROWS ? most : SINGLE_ROWS;
    [this.#starts[0], this.#left[0]] = [starts[first], 4];
    let rows = 0;
    for (let last = 0; rows === last && rows < most && this.#starts[rows] < end;)
      rows = this.#run(rows, (last = rows < singles ? rows + 1 : most), base, end - base);
    this.#rowsRead = Math.min(this.#rowsRead + rows, 2 ** 20);
    if (rows === 0) return 0;
    starts.set(this.#starts.subarray(0, rows + 1), first);
    for (let slot = 0; slot < columns.length; slot++)
      columns[slot].values.set(this.#vectors[slot].subarray(0, rows), first);
    handOver(this.#left, rows, columns, first, base);
    for (const column of columns) if ('lookUp' in column) column.lookUp();
    return rows;
  }

  /** Has `read` go through one batch. No query gets the texts that another has seen. */
  during<T>({ zone = {}, query, mayRepeat = false }: Wanted, read: () => T): T {
    for (const hour of this.#hours) hour.reset(Zone.of(zone));
    if (!query || query !== this.#query) for (const known of this.texts) known?.reset(mayRepeat);
    this.#query = undefined;
    const result = read();
    if (result) this.#query = query;
    return result;
  }
}

function handOver(left: Int32Array, rows: number, columns: readonly FieldColumn[], first: number, base: number): void {
  for (let at = 4; at < left[0] && left[at + 1] < rows; at += 4)
    columns[left[at]].put(first + left[at + 1], base + left[at + 2], base + left[at + 3]);
}

export function columnsFor(
  kinds: readonly Kind[],
  rows: number,
  bytes: Buffer,
  spelling: Spelling,
  loop?: RowLoop,
): FieldColumn[] {
  // Once V8 has optimized `map`, it gives another kind of array, and its readers would be compiled anew.
  return Array.from(kinds, (kind, slot) =>
    kind === 'text' ? new TextColumn(rows, bytes, spelling, loop?.texts[slot]) : new NumberColumn(rows),
  );
}

const MOST_LOOPS = 64;
const loops = new Map<string, RowLoop>();

/**
 * The loop for a layout. A new one is rehearsed on rows that take its every branch, since V8 leaves out those that it has
 * not seen taken, and compiles anew at each.
 */
export function loopFor(layout: object, kinds: readonly Kind[], rowCode: RowCode, rehearse: () => unknown): RowLoop {
  const key = JSON.stringify(layout);
  const earlier = loops.get(key);
  if (earlier && !earlier.texts.some((known) => known?.isOutgrown)) return earlier;
  if (loops.size === MOST_LOOPS) loops.clear();
  const loop = new RowLoop(kinds, rowCode, earlier);
  loops.set(key, loop);
  loop.rehearsed = rehearse();
  return loop;
}

/** Fields for a rehearsal. The first few are only there to have V8 start taking notes. */
export const REHEARSED = [
  ...'|1|1|1|1|1|1|1|-12.5|-12,5|-0||1234567890.5|0.1234567890123456|0,12345|text'.split('|'),
  ...'2024-01-01T00:00:00.123456Z|2024-01-01 00:01:00+01:00|2024-01-01 00:01:01+01:00|2024-01-01 00:02:00.5'.split('|'),
];
