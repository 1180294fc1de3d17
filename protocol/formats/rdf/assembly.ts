/** Puts quads together into dated elements. */
import type { BaseQuad } from '@rdfjs/types';
import { randomUUID } from 'node:crypto';
import { withRoom } from '../../columns/arrays.ts';
import { isLiteral, spellKey, textIn } from '../../terms/keys.ts';
import { GENERATED_AT, HAS_PROBABILITY, REIFIES } from '../../terms/vocabulary.ts';
import { Coder } from './coding.ts';
import type { ElementsInput } from './elements.ts';

export type Quad = Pick<BaseQuad, 'subject' | 'predicate' | 'object' | 'graph'>;

const NO_DATE = 'has no date. Give it a prov:generatedAtTime in the default graph, next to it';

interface Draft {
  readonly graph: number;
  readonly place: number;
  readonly triples: number[];
  date: number;
  readonly problem?: string;
}

export class Assembly {
  readonly #streams: readonly string[];
  readonly #coder = new Coder();
  /** The code of the default graph, and of no date. */
  readonly #none = this.#coder.ofKey('');
  readonly #generatedAt = this.#coder.ofKey(GENERATED_AT);
  readonly #reifies = this.#coder.ofKey(REIFIES);
  readonly #hasProbability = this.#coder.ofKey(HAS_PROBABILITY);
  /** The elements since the last `settle`, and by name those that can still take quads or a date. */
  #drafts: Draft[] = [];
  readonly #open: (Draft | undefined)[] = [];
  /** The graph of the last quad, which is likely that of the next. */
  #last: { readonly term: unknown; readonly draft: Draft } | undefined;
  readonly #columns = { starts: [0], graphs: [] as number[], dates: [] as number[] };
  #triples: Int32Array = new Int32Array(2 ** 14);
  readonly #places: number[] = [];
  readonly #zeros = new Map<number, boolean>();
  readonly #faults: { row: number; problem: string }[] = [];

  constructor(streams: readonly string[]) {
    this.#streams = streams;
  }

  add({ subject, predicate, object, graph }: Quad, stream: number, line: number): void {
    const coder = this.#coder;
    const place = line * this.#streams.length + stream;
    const s = coder.of(subject);
    const p = coder.of(predicate);
    const o = coder.of(object);
    if (graph !== this.#last?.term) {
      const name = coder.of(graph);
      this.#last =
        name === this.#none ? undefined : { term: graph, draft: this.#open[name] ?? this.#start(name, place) };
    }
    if (!this.#last) {
      if (p === this.#generatedAt && s >= 0) this.#date(s, o, place);
      else this.#drafts.push({ graph: this.#none, place, triples: [], date: this.#none });
    } else if (s >= 0) this.#last.draft.triples.push(s, p, o);
    else {
      // RDF-star, before RDF 1.2, made the triple itself the subject.
      const reifier = coder.ofKey(`_:${randomUUID()}`);
      this.#last.draft.triples.push(reifier, this.#reifies, s, reifier, p, o);
    }
  }

  /** Stands for something that could not be read. */
  addFault(problem: string, stream: number, line: number): void {
    const place = line * this.#streams.length + stream;
    this.#drafts.push({ graph: this.#none, place, triples: [], date: this.#none, problem });
  }

  addEmpty(date: Date): void {
    this.#start(this.#none, 0).date = this.#coder.ofKey(`"${date.toISOString()}"`);
  }

  /** Forgets what came since the last `settle`. */
  discard(): void {
    for (const { graph } of this.#drafts) this.#open[graph] = undefined;
    this.#drafts = [];
    this.#last = undefined;
  }

  /** Declares that the elements so far are whole. */
  settle(): void {
    const { starts, graphs, dates } = this.#columns;
    for (const draft of this.#drafts) {
      const { graph, date, place } = draft;
      const isUndated = date === this.#none && graph !== this.#none;
      const problem = isUndated ? `the graph ${spellKey(this.#coder.keys[graph] ?? '')} ${NO_DATE}` : draft.problem;
      if (problem) this.#faults.push({ row: graphs.length, problem });
      this.#assertAnnotated(draft.triples);
      let end = starts[graphs.length];
      const triples = (this.#triples = withRoom(this.#triples, end + draft.triples.length));
      for (const code of draft.triples) triples[end++] = code;
      starts.push(end);
      graphs.push(graph);
      dates.push(date);
      this.#places.push(place);
    }
    this.discard();
  }

  finish(): ElementsInput {
    this.settle();
    const { starts, graphs, dates } = this.#columns;
    return {
      format: 'elements',
      ...this.#coder.codebook,
      triples: this.#triples.subarray(0, starts[graphs.length]),
      starts: new Int32Array(starts),
      graphs: new Int32Array(graphs),
      dates: new Int32Array(dates),
      places: new Float64Array(this.#places),
      streams: this.#streams,
      faults: this.#faults,
    };
  }

  #start(graph: number, place: number): Draft {
    const draft = { graph, place, triples: [], date: this.#none };
    this.#drafts.push(draft);
    this.#open[graph] = draft;
    return draft;
  }

  /** A date ends the element that waits for it, or else starts one. So a name may be used again. */
  #date(graph: number, date: number, place: number): void {
    const waiting = this.#open[graph];
    if (waiting?.date === this.#none) {
      waiting.date = date;
      this.#open[graph] = undefined;
    } else this.#start(graph, place).date = date;
  }

  /** In a stream, `<< s p o >> q v` asserts `s p o`, unless the element gives that triple probability 0. */
  #assertAnnotated(triples: number[]): void {
    const { nested } = this.#coder;
    const { length } = triples;
    const partsOf = (code: number): string =>
      nested
        .slice(3 * ~code, 3 * ~code + 3)
        .map((part) => (part < 0 ? `(${partsOf(part)})` : part))
        .join();
    let deniers: Set<number> | undefined;
    for (let at = 0; at < length; at += 3) {
      if (triples[at + 1] === this.#hasProbability && this.#isZero(triples[at + 2]))
        (deniers ??= new Set()).add(triples[at]);
    }
    const denied = deniers && new Set<string>();
    for (let at = 0; denied && at < length; at += 3) {
      if (triples[at + 1] === this.#reifies && triples[at + 2] < 0 && deniers?.has(triples[at]))
        denied.add(partsOf(triples[at + 2]));
    }
    for (let at = 0; at < length; at += 3) {
      const code = triples[at + 2];
      if (triples[at + 1] !== this.#reifies || code >= 0 || denied?.has(partsOf(code))) continue;
      triples.push(nested[3 * ~code], nested[3 * ~code + 1], nested[3 * ~code + 2]);
    }
  }

  #isZero(code: number): boolean {
    const key = this.#coder.keys[code] ?? '';
    const isZero = this.#zeros.get(code) ?? (isLiteral(key) && Number.parseFloat(textIn(key)) === 0);
    this.#zeros.set(code, isZero);
    return isZero;
  }
}
