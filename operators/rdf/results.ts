/** From the solutions of one evaluation to its answers. */
import type { Layout } from '../../protocol/formats/output/layout.ts';
import { trigFrom } from '../../protocol/formats/rdf/elements.ts';
import type { Query, Slot } from '../../protocol/language/sparql/algebra.ts';
import { isBlank, spellKey } from '../../protocol/terms/keys.ts';
import { textFromDate } from '../../protocol/time/dates.ts';
import type { Zone } from '../../protocol/time/zone.ts';
import type { Binding } from './answer.ts';
import type { TermDictionary } from './dictionary.ts';
import { dateTimeOf } from './functions/dates.ts';
import { isTriple } from './functions/terms.ts';
import { columnOf, type Solutions } from './solutions.ts';
import { Kind, blankOf, termFromKey, tripleOf, type Term } from './term.ts';

/** The values of each variable, or else the whole answer as JSON. */
export type Chunk = {
  readonly time: number;
  readonly length?: number;
  readonly columns?: readonly (readonly (Binding | null)[])[];
  readonly json?: string;
};

/** A number that JSON cannot hold, or would round to another integer, stays text. */
export function valueOf(term: Term): Binding {
  if (term.kind === Kind.BOOLEAN) return term.value === 1;
  if (term.kind === Kind.BLANK) return term.key;
  const isNumber =
    term.kind === Kind.INTEGER ? Number.isSafeInteger(term.value) : term.isNumber && Number.isFinite(term.value);
  return isNumber ? (term.kind === Kind.FLOAT ? Number(term.text) : term.value) : term.text;
}

/** As the W3C's JSON format for results has it. */
function jsonOf(term: Term): object {
  const { kind, datatype, tag } = term;
  if (kind === Kind.TRIPLE) {
    const [subject, predicate, object] = term.parts.map(jsonOf);
    return { type: 'triple', value: { subject, predicate, object } };
  }
  if (!term.isLiteral) return { type: kind === Kind.IRI ? 'uri' : 'bnode', value: term.text };
  const [language, direction] = tag.split('--');
  return {
    type: 'literal',
    value: term.text,
    ...(tag ? { 'xml:lang': language, 'its:dir': direction } : kind !== Kind.STRING && { datatype }),
  };
}

export class Results {
  readonly layout: Layout;
  readonly #query: Query;
  readonly #names: readonly string[];
  readonly #keepsTerms: boolean;
  readonly #zone: Zone;

  constructor(query: Query, keepsTerms: boolean, zone: Zone) {
    this.#zone = zone;
    this.#query = query;
    this.#names = query.select.variables.map((variable) => query.names[variable] as string);
    this.#keepsTerms = keepsTerms;
    this.layout =
      query.form === 'CONSTRUCT' ? { text: 'trig' } : { groups: { bindings: this.#names }, groupsAreResults: true };
  }

  /** Undefined if there is nothing to say. */
  chunkOf(time: number, solutions: Solutions, dictionary: TermDictionary): Chunk | undefined {
    const { form, select, every } = this.#query;
    const { length } = solutions;
    const whole = (answer: object): Chunk => ({ time, json: JSON.stringify(answer) });
    if (form === 'ASK') return whole({ ...(this.#keepsTerms && { head: {} }), boolean: length > 0 });
    if (form === 'CONSTRUCT') {
      const trig = this.#construct(time, solutions, dictionary);
      return trig === '' ? undefined : whole({ trig });
    }
    if (length === 0 && (every || !this.#keepsTerms)) return undefined;
    const cells = <Cell>(present: (term: Term) => Cell): (Cell | null)[][] =>
      select.variables.map((variable) => {
        const column: (Cell | null)[] = [];
        for (const id of columnOf(solutions, variable))
          column.push(id === 0 ? null : present(dictionary.term(id) as Term));
        return column;
      });
    if (!this.#keepsTerms) return { time, length, columns: cells(valueOf) };
    return whole({ head: { vars: this.#names }, results: { bindings: this.#rows(cells(jsonOf), length) } });
  }

  answersOf({ time, length = 0, columns = [], json }: Chunk): object[] {
    const date = this.#query.every && textFromDate(time, this.#zone);
    if (json !== undefined) return [{ ...(date && { time: date }), ...(JSON.parse(json) as object) }];
    return this.#rows(columns, length).map((bindings) => (date ? { time: date, bindings } : { bindings }));
  }

  #rows<Cell>(columns: readonly (readonly (Cell | null)[])[], length: number): Record<string, Cell>[] {
    const names = this.#names;
    const isOdd = names.includes('__proto__');
    return Array.from({ length }, (_, row) => {
      const bindings = (isOdd ? Object.create(null) : {}) as Record<string, Cell>;
      for (let at = 0; at < names.length; at++)
        if (columns[at][row] !== null) bindings[names[at]] = columns[at][row] as Cell;
      return bindings;
    });
  }

  #construct(time: number, solutions: Solutions, dictionary: TermDictionary): string {
    const { template, every, output = 'urn:manyworlds:stream' } = this.#query;
    const filler = (slot: Slot): ((row: number) => Term | undefined) => {
      if (typeof slot === 'number') {
        const ids = columnOf(solutions, slot);
        return (row) => dictionary.term(ids[row]);
      }
      if (typeof slot === 'string') {
        const term = termFromKey(slot);
        const stem = every ? `c${Math.abs(time).toString(36)}_` : 'c';
        return isBlank(slot) ? (row) => blankOf(`${stem}${row}_${term.text}`) : () => term;
      }
      const fillers = slot.map(filler);
      return (row) => {
        const parts = fillers.map((fill) => fill(row));
        return parts.every((part) => part !== undefined) && isTriple(parts) ? tripleOf(parts) : undefined;
      };
    };
    const fillers = template.map(filler);
    const lines = new Set<string>();
    for (let row = 0; row < solutions.length; row++)
      for (const fill of fillers) lines.add(fill(row)?.parts.join(' ') ?? '');
    lines.delete('');
    if (!every || lines.size === 0) return Array.from(lines, (line) => `${line} .\n`).join('');
    return trigFrom(spellKey(`${output}/${textFromDate(time)}`), [...lines], String(dateTimeOf(time, this.#zone)));
  }
}
