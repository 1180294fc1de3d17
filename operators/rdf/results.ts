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
  if (term.kind === Kind.INTEGER) return Number.isSafeInteger(term.value) ? term.value : term.text;
  if (!term.isNumber || !Number.isFinite(term.value)) return term.text;
  return term.kind === Kind.FLOAT ? Number(term.text) : term.value;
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
  if (tag) return { type: 'literal', value: term.text, 'xml:lang': language, 'its:dir': direction };
  return { type: 'literal', value: term.text, ...(kind !== Kind.STRING && { datatype }) };
}

export type Results = ReturnType<typeof resultsOf>;

export function resultsOf(query: Query, keepsTerms: boolean, zone: Zone) {
  const { form, select, every } = query;
  const names = select.variables.map((variable) => query.names[variable] as string);
  const layout: Layout =
    form === 'CONSTRUCT' ? { text: 'trig' } : { groups: { bindings: names }, groupsAreResults: true };

  /** One, or none if there is nothing to say. */
  function chunksOf(time: number, solutions: Solutions, dictionary: TermDictionary): Chunk[] {
    const { length } = solutions;
    const whole = (answer: object): Chunk[] => [{ time, json: JSON.stringify(answer) }];
    if (form === 'ASK') return whole({ ...(keepsTerms && { head: {} }), boolean: length > 0 });
    if (form === 'CONSTRUCT') {
      const trig = construct(query, time, zone, solutions, dictionary);
      return trig === '' ? [] : whole({ trig });
    }
    if (length === 0 && (every || !keepsTerms)) return [];
    const cells = <Cell>(present: (term: Term) => Cell): (Cell | null)[][] =>
      select.variables.map((variable) => {
        const column: (Cell | null)[] = [];
        for (const id of columnOf(solutions, variable))
          column.push(id === 0 ? null : present(dictionary.term(id) as Term));
        return column;
      });
    if (!keepsTerms) return [{ time, length, columns: cells(valueOf) }];
    return whole({ head: { vars: names }, results: { bindings: rowsOf(names, cells(jsonOf), length) } });
  }

  function answersOf({ time, length = 0, columns = [], json }: Chunk): object[] {
    const date = every && textFromDate(time, zone);
    if (json !== undefined) return [{ ...(date && { time: date }), ...(JSON.parse(json) as object) }];
    return rowsOf(names, columns, length).map((bindings) => (date ? { time: date, bindings } : { bindings }));
  }
  return { layout, chunksOf, answersOf };
}

function rowsOf(names: readonly string[], columns: readonly (readonly unknown[])[], length: number): object[] {
  const hasProto = names.includes('__proto__');
  return Array.from({ length }, (_, row) => {
    const bindings = (hasProto ? Object.create(null) : {}) as Record<string, unknown>;
    for (let at = 0; at < names.length; at++) if (columns[at][row] !== null) bindings[names[at]] = columns[at][row];
    return bindings;
  });
}

function construct(query: Query, time: number, zone: Zone, solutions: Solutions, dictionary: TermDictionary): string {
  const { template, every, output = 'urn:manyworlds:stream' } = query;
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
  return trigFrom(spellKey(`${output}/${textFromDate(time)}`), [...lines], String(dateTimeOf(time, zone)));
}
