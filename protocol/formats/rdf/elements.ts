/** The elements of RDF streams, coded. To the runtime each element is a row. */
import { withRoom } from '../../columns/arrays.ts';
import { Dictionary, type Coded } from '../../columns/columns.ts';
import type { Row } from '../../columns/records.ts';
import { isLiteral, textIn } from '../../terms/keys.ts';
import { GENERATED_AT } from '../../terms/vocabulary.ts';
import { dateFromText, readDate } from '../../time/dates.ts';
import type { Zone } from '../../time/zone.ts';
import { IsoReader } from '../values/bytes.ts';
import type { Fault, Reading, Rows } from '../values/rows.ts';
import { spellCode, type Codebook } from './coding.ts';

export type Elements = Codebook & {
  /** Three codes a triple. A triple may come twice. */
  readonly triples: Int32Array;
  /** Where each element starts in `triples`, and then their length. */
  readonly starts: Int32Array;
  /** The code of each element's name. */
  readonly graphs: Int32Array;
  /** The code of each element's date. */
  readonly dates: Int32Array;
};

/** Elements as they were read. One with neither a fault nor a date stands for a triple that is in no element. */
export type ElementsInput = Elements & {
  readonly format: 'elements';
  /** Each element's line, times the number of streams, plus its stream. */
  readonly places: Float64Array;
  readonly streams: readonly string[];
  readonly faults: readonly { readonly row: number; readonly problem: string }[];
};

export const TIME_COLUMN = 'prov:generatedAtTime';

/** The time that a literal spells, or NaN. */
export function dateFrom(key: string, zone: Zone): number {
  if (!isLiteral(key)) return NaN;
  const bytes = Buffer.from(textIn(key));
  return new IsoReader(zone).date(bytes, 0, bytes.length) || dateFromText(textIn(key), zone);
}

export function trigFrom(graph: string, triples: readonly string[], date: string): string {
  return `${graph} {\n${triples.map((triple) => `  ${triple} .\n`).join('')}}\n${graph} <${GENERATED_AT}> ${date} .\n`;
}

/** Some elements of some batches, with only the terms that they use. Element i is `rows[i]` of `sources[from[i]]`. */
export function gatherElements(
  sources: readonly Elements[],
  rows: Int32Array,
  from?: Int32Array,
  predicates?: ReadonlySet<string>,
): Elements {
  const dictionary = new Dictionary();
  const keys = dictionary.values as string[];
  const nested: number[] = [];
  const readers = sources.map((source) => {
    // Codes are shifted by one, so that 0 is one not yet seen.
    const codes = new Int32Array(source.keys.length);
    const add = (key: string): number => (sources.length === 1 ? keys.push(key) : dictionary.codeOf(key) + 1);
    const recode = (code: number): number => {
      if (code >= 0) return (codes[code] ||= add(source.keys[code])) - 1;
      const at = 3 * ~code;
      return -nested.push(recode(source.nested[at]), recode(source.nested[at + 1]), recode(source.nested[at + 2])) / 3;
    };
    // 1 for a predicate that is wanted, and 2 for one that is not.
    const verdicts = new Uint8Array(source.keys.length).fill(predicates ? 0 : 1);
    const isWanted = (code: number): boolean => (verdicts[code] ||= predicates?.has(source.keys[code]) ? 1 : 2) === 1;
    return { source, recode, isWanted };
  });

  const [starts, graphs, dates] = [1, 0, 0].map((extra) => new Int32Array(rows.length + extra));
  let triples: Int32Array = new Int32Array(sources[0]?.triples.length * (rows.length / sources[0]?.graphs.length) || 0);
  let length = 0;
  for (let element = 0; element < rows.length; element++) {
    const { source, recode, isWanted } = readers[from?.[element] ?? 0];
    const row = rows[element];
    const end = source.starts[row + 1];
    triples = withRoom(triples, length + end - source.starts[row]);
    for (let at = source.starts[row]; at < end; at += 3) {
      if (!isWanted(source.triples[at + 1])) continue;
      for (let part = at; part < at + 3; part++) triples[length++] = recode(source.triples[part]);
    }
    starts[element + 1] = length;
    graphs[element] = recode(source.graphs[row]);
    dates[element] = recode(source.dates[row]);
  }
  return { keys, nested: Int32Array.from(nested), triples: triples.subarray(0, length), starts, graphs, dates };
}

export class ElementRows implements Rows {
  readonly input: ElementsInput;
  readonly length: number;
  /** Elements know their own lines. */
  readonly lines = 0;
  readonly columns = [TIME_COLUMN];
  readonly faults: readonly Fault[];
  readonly #predicates: ReadonlySet<string> | undefined;

  /** Subsets keep only the triples with one of `predicates`, if they are given. */
  constructor(input: ElementsInput, predicates?: ReadonlySet<string>) {
    this.input = input;
    this.length = input.graphs.length;
    this.faults = input.faults;
    this.#predicates = predicates;
  }

  /** Each element's stream. */
  numbers(): Float64Array {
    return this.input.places.map((place) => place % this.input.streams.length);
  }

  dates(_: string, reading: Reading): Float64Array {
    const { keys, dates } = this.input;
    const times = new Float64Array(this.length);
    const known = new Map<number, number>();
    dates.forEach((code, row) => {
      const key = keys[code] ?? '_:';
      const time = known.get(code) ?? dateFrom(key, reading.zone);
      known.set(code, (times[row] = time));
      if (!Number.isNaN(time) || key === '') return;
      const value = isLiteral(key) ? textIn(key) : key;
      const doubt = readDate(value, reading.zone);
      const problem = typeof doubt === 'string' ? doubt : 'is not a date such as 2024-03-31T14:30:00Z';
      reading.report({ row, value, problem });
    });
    return times;
  }

  values(): Coded {
    return { codes: this.input.graphs, values: this.input.keys };
  }

  row(index: number): Row {
    const { triples, starts, graphs, dates, streams, places } = this.input;
    const spell = (code: number): string => spellCode(this.input, code);
    const lines = [];
    for (let at = starts[index]; at < starts[index + 1]; at += 3)
      lines.push(Array.from(triples.subarray(at, at + 3), spell).join(' '));
    const trig = trigFrom(spell(graphs[index]), lines, spell(dates[index]));
    return { stream: streams[places[index] % streams.length] ?? null, trig };
  }

  lineOf(index: number): number {
    return this.input.places[index];
  }

  subset(indices: Int32Array): ElementsInput {
    const elements = gatherElements([this.input], indices, undefined, this.#predicates);
    const places = Float64Array.from(indices, (row) => this.input.places[row]);
    return { format: 'elements', ...elements, streams: this.input.streams, places, faults: [] };
  }
}
