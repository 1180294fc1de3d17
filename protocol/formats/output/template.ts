/** Writes answers straight from their columns, with no object or string for each. */
import { sequence, type Codes } from '../../columns/arrays.ts';
import { packedOf, type Value } from '../../columns/columns.ts';
import { PackedValues } from '../../columns/packed-values.ts';
import type { ByteText } from './byte-text.ts';
import type { Layout } from './layout.ts';
import { Vector } from './vector.ts';

export interface Template<Chunk = never> {
  /** Answers with a `Vector` in place of each value, and one entry in the list that the layout spreads. */
  readonly shapes: readonly object[];
  /** If there are several: which of them each of these answers has. */
  shapesOf?(chunk: Chunk, rows: Int32Array): Codes;
  /** With a list: where each answer's entries start, and then where they end. */
  startsOf?(chunk: Chunk): Int32Array;
}

/** Stands for an entry's number in its list, from 1. */
export const RANK = new Vector(() => new Float64Array(0));
export type Parts = readonly (string | Vector)[];

/** What is written of an answer with no entries; and otherwise for its first entry, for each later one, and after the last. */
export type Form<T = Parts> = readonly [none: T, first: T, later: T, end: T];

export interface TemplateFormat {
  formOf(shape: object, layout: Layout): Form;
  /** Text of none but these bytes, and with such ends, is written as it is, between two of `quote` unless that is 0. */
  readonly plain: Uint8Array;
  hasPlainEnds(first: number, last: number): boolean;
  readonly quote: number;
  write(text: ByteText, value: Value): void;
}

/** A vector's values for the answers in hand. */
class Cells {
  readonly vector: Vector<unknown>;
  readonly isOfEntry: boolean;
  numbers: Float64Array | undefined = undefined;
  codes: Codes = new Int32Array(0);
  values = PackedValues.of([]);
  /** Of each value that is plain text, and else -1. */
  lengths = new Int32Array(0);

  constructor(vector: Vector, isOfEntry: boolean) {
    [this.vector, this.isOfEntry] = [vector as Vector<unknown>, isOfEntry];
  }
}

/** Some fixed text, in words, and then a value. */
type Step = { readonly gap: Int32Array; readonly length: number; readonly cells: Cells | undefined };

const FEW_VALUES = 4096;

export class TemplateWriter<Chunk> {
  readonly #text: ByteText;
  readonly #format: TemplateFormat;
  readonly #template: Template<Chunk>;
  readonly #cells = new Map<Vector, Cells>();
  readonly #forms: readonly Form<Step[]>[];

  constructor(text: ByteText, format: TemplateFormat, template: Template<Chunk>, layout: Layout) {
    [this.#text, this.#format, this.#template] = [text, format, template];
    this.#forms = template.shapes.map((shape) => {
      const form = format.formOf(shape, layout);
      return form.map((parts) => this.#stepsOf(parts, form[0])) as unknown as Form<Step[]>;
    });
  }

  /** Writes these of a chunk's answers, and notes in `ends` where each ends. */
  write(chunk: Chunk, rows: Int32Array, ends: Int32Array): void {
    const starts = this.#template.startsOf?.(chunk);
    const counts = starts && countsOf(starts, rows);
    const entries = counts && entriesOf(starts, rows, counts);
    // Ranks are the entries of lists that all start at 1.
    const ranks = counts && entriesOf(new Int32Array(1).fill(1), new Int32Array(rows.length), counts);
    for (const cells of this.#cells.values()) {
      if (cells.vector === RANK) cells.numbers = new Float64Array(ranks ?? []);
      else if (!cells.isOfEntry || entries?.length)
        this.#load(cells, chunk, cells.isOfEntry ? (entries ?? rows) : rows);
    }
    this.#writeAll(this.#template.shapesOf?.(chunk, rows), counts, ends);
  }

  #writeAll(shapes: Codes | undefined, counts: Int32Array | undefined, ends: Int32Array): void {
    for (let answer = 0, entry = 0; answer < ends.length; ends[answer++] = this.#text.length) {
      const [form, count] = [this.#forms[shapes ? shapes[answer] : 0], counts ? counts[answer] : 0];
      for (let at = 0; at <= count; at++)
        this.#follow(form[count === 0 ? 0 : at === count ? 3 : at === 0 ? 1 : 2], answer, entry + at);
      entry += count;
    }
  }

  #follow(steps: readonly Step[], answer: number, entry: number): void {
    const [text, format] = [this.#text, this.#format];
    for (let at = 0; at < steps.length; at++) {
      const { gap, length, cells } = steps[at];
      text.words(gap, 0, length);
      if (cells === undefined) continue;
      const row = cells.isOfEntry ? entry : answer;
      if (cells.numbers !== undefined) {
        if (Number.isFinite(cells.numbers[row])) text.number(cells.numbers[row]);
        else format.write(text, null);
        continue;
      }
      const code = cells.codes[row];
      if (cells.lengths[code] < 0) format.write(text, cells.values.at(code));
      else {
        if (format.quote !== 0) text.byte(format.quote);
        text.words(cells.values.words, cells.values.starts[code], cells.lengths[code]);
        if (format.quote !== 0) text.byte(format.quote);
      }
    }
  }

  #load(cells: Cells, chunk: Chunk, rows: Int32Array): void {
    const column = cells.vector.of(chunk, rows);
    cells.numbers = column instanceof Float64Array ? column : undefined;
    if (column instanceof Float64Array) return;
    const all = packedOf(column);
    const values = all.length > FEW_VALUES ? all.take(column.codes) : all;
    cells.codes = values === all ? column.codes : sequence(rows.length);
    if (values !== cells.values) [cells.values, cells.lengths] = [values, plainLengths(values, this.#format)];
  }

  /** The vectors that are not among `own` are of entries. */
  #stepsOf(parts: Parts, own: Parts): Step[] {
    const steps: Step[] = [];
    let gap = '';
    const addStep = (cells?: Cells): void => {
      steps.push({ gap: PackedValues.of([gap]).words, length: Buffer.byteLength(gap), cells });
      gap = '';
    };
    for (const part of parts) {
      if (typeof part === 'string') gap += part;
      else addStep(this.#cells.get(part) ?? this.#cells.set(part, new Cells(part, !own.includes(part))).get(part));
    }
    if (gap) addStep();
    return steps;
  }
}

function countsOf(starts: Int32Array, rows: Int32Array): Int32Array {
  const counts = new Int32Array(rows.length);
  for (let at = 0; at < rows.length; at++) counts[at] = starts[rows[at] + 1] - starts[rows[at]];
  return counts;
}

/** The entries of these answers, one list after another. */
function entriesOf(starts: Int32Array, rows: Int32Array, counts: Int32Array): Int32Array {
  let total = 0;
  for (let at = 0; at < counts.length; at++) total += counts[at];
  const entries = new Int32Array(total);
  for (let at = 0, to = 0; at < rows.length; at++)
    for (let entry = 0; entry < counts[at]; entry++) entries[to++] = starts[rows[at]] + entry;
  return entries;
}

function plainLengths(values: PackedValues, format: TemplateFormat): Int32Array<ArrayBuffer> {
  const [{ bytes, starts }, { plain }, lengths] = [values, format, new Int32Array(values.length)];
  for (let code = 0; code < lengths.length; code++) {
    const [start, end] = [4 * starts[code], values.endOf(code)];
    let isPlain = start < end && format.hasPlainEnds(bytes[start], bytes[end - 1]) ? 1 : 0;
    for (let at = start; at < end; at++) isPlain &= plain[bytes[at]];
    lengths[code] = isPlain ? end - start : -1;
  }
  return lengths;
}
