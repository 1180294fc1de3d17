/**
 * Finds the values in lines of JSON without making their objects. Lines mostly differ only in their values, so what
 * stands between two values, such as `,"position":{"lat":`, is learnt from a line that `JSON.parse` has passed, and
 * afterwards only compared. Which of those gaps may come next depends on nothing but the field before.
 */
import { withRoom } from '../../columns/arrays.ts';
import { LINE_FEED } from '../csv/scanner.ts';
import { MAX_DEPTH, isRowObject, type RowObject } from '../memory/objects.ts';
import { viewOf } from '../values/lanes.ts';
import { endOfValue, parsedJson } from './values.ts';

/** Past these, the names are data rather than columns, and parsing each line is quicker. */
const MAX_FIELDS = 1000;
const MAX_GAPS_A_FIELD = 32;
const MAX_SPANS_A_BYTE = 2;

export interface JsonField {
  /** With dots, if it is nested. */
  readonly name: string;
  /** Where each row's value starts and ends. Both are 0 in a row that lacks it. Empty if it is not wanted. */
  spans: Int32Array;
  readonly gaps: Gap[];
}

/** The bytes where it was first seen, and the field whose value follows, unless it ends the line. */
type Gap = { readonly start: number; readonly length: number; readonly next: JsonField | undefined };

export class Stencil {
  rows = 0;
  lines = 0;
  /** Where each row's line starts. */
  starts: Int32Array = new Int32Array(16);
  /** The lines that it learnt from. Together they have every name, in order of appearance. */
  readonly examples: RowObject[] = [];
  /** By their paths. */
  readonly fields = new Map<string, JsonField>();
  readonly #first: JsonField = { name: '', spans: new Int32Array(0), gaps: [] };
  readonly #bytes: Buffer;
  readonly #wants: (name: string) => boolean;

  private constructor(bytes: Buffer, wants: (name: string) => boolean) {
    this.#wants = wants;
    this.#bytes = bytes;
  }

  /** Undefined if some line is not an object, or if the lines have too little in common. */
  static of(bytes: Buffer, wants: (name: string) => boolean = () => true): Stencil | undefined {
    const stencil = new Stencil(bytes, wants);
    return stencil.#scan() ? stencil : undefined;
  }

  #scan(): boolean {
    const bytes = this.#bytes;
    const view = viewOf(bytes);
    for (let start = 0, end; start < bytes.length; start = end, this.lines++) {
      if (this.rows === this.starts.length && !this.#grow(start)) return false;
      end = matchLine(bytes, view, start, this.#first, this.rows);
      if (end === 0) {
        end = bytes.indexOf(LINE_FEED, start) + 1;
        const line = bytes.toString('utf8', start, end).trim();
        if (line === '') continue;
        const example = parsedJson(line);
        if (!isRowObject(example) || !this.#learn(view, start, end)) return false;
        this.examples.push(example);
      }
      this.starts[this.rows++] = start;
    }
    return true;
  }

  /** Makes room for as many rows as those before `start` suggest. */
  #grow(start: number): boolean {
    this.starts = withRoom(this.starts, Math.ceil(((1.1 * this.#bytes.length) / start) * this.rows));
    if (this.#isTooSparse(this.fields.size)) return false;
    for (const field of this.fields.values())
      if (field.spans.length > 0) field.spans = withRoom(field.spans, 2 * this.starts.length);
    return true;
  }

  #isTooSparse(fields: number): boolean {
    return fields > MAX_FIELDS || fields * this.starts.length > MAX_SPANS_A_BYTE * this.#bytes.length;
  }

  /** Takes in a valid line, and its gaps. */
  #learn(view: DataView, start: number, end: number): boolean {
    const bytes = this.#bytes;
    const line = bytes.toString('latin1', start, end);
    const tokens = /("(?:[^"\\]|\\.)*")\s*:\s*|\}/g;
    const path: string[] = [];
    let [field, gapStart] = [this.#first, start];
    const link = (gapEnd: number, next?: JsonField): boolean => {
      const length = gapEnd - gapStart;
      if (!field.gaps.some((gap) => gap.length === length && areSame(view, gap.start, gapStart, length)))
        field.gaps.push({ start: gapStart, length, next });
      return field.gaps.length <= MAX_GAPS_A_FIELD;
    };
    for (let token; (token = tokens.exec(line));) {
      if (token[1] === undefined) {
        path.pop();
        continue;
      }
      path.push(JSON.parse(Buffer.from(token[1], 'latin1').toString()) as string);
      const valueStart = start + tokens.lastIndex;
      const valueEnd = endOfValue(bytes, view, valueStart, 0);
      if (valueEnd === 0 && line[tokens.lastIndex] === '{' && path.length < MAX_DEPTH) continue;
      const next = this.#fieldAt(path);
      if (valueEnd === 0 || !next || !link(valueStart, next)) return false;
      if (next.spans.length > 0) next.spans.set([valueStart, valueEnd], 2 * this.rows);
      [field, gapStart, tokens.lastIndex] = [next, valueEnd, valueEnd - start];
      path.pop();
    }
    return link(end);
  }

  #fieldAt(path: readonly string[]): JsonField | undefined {
    const key = JSON.stringify(path);
    const name = path.join('.');
    if (!this.fields.has(key) && !this.#isTooSparse(this.fields.size + 1))
      this.fields.set(key, { name, spans: new Int32Array(this.#wants(name) ? 2 * this.starts.length : 0), gaps: [] });
    return this.fields.get(key);
  }
}

/** Notes the line's values, and gives its end; or 0 if it has a gap that is new, or a value that is not valid. */
function matchLine(bytes: Uint8Array, view: DataView, start: number, first: JsonField, row: number): number {
  let { gaps } = first;
  for (let at = start, tried = 0; tried < gaps.length;) {
    const { start: seen, length, next } = gaps[tried++];
    if (at + length > bytes.length || !areSame(view, seen, at, length)) continue;
    if (next === undefined) return at + length;
    const end = endOfValue(bytes, view, at + length, 0);
    if (end === 0) continue;
    const { spans } = next;
    if (spans.length > 0) {
      spans[2 * row] = at + length;
      spans[2 * row + 1] = end;
    }
    at = end;
    gaps = next.gaps;
    tried = 0;
  }
  return 0;
}

/** Whether the stretches of that length at `a` and `b` have the same bytes. */
function areSame(view: DataView, a: number, b: number, length: number): boolean {
  let at = 0;
  for (; at + 4 <= length; at += 4) if (view.getInt32(a + at, true) !== view.getInt32(b + at, true)) return false;
  for (; at < length; at++) if (view.getUint8(a + at) !== view.getUint8(b + at)) return false;
  return true;
}
