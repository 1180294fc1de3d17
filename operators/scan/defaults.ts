/** The columns that a query takes for its time, probability and type when FROM does not name them. */
import { errorAt, type Place } from '../../protocol/errors.ts';
import type { From } from '../../protocol/language/clauses.ts';
import { spellName } from '../../protocol/language/tokens.ts';
import type { Reference } from '../../protocol/language/tree.ts';
import type { InputColumns } from './input-columns.ts';

export const DEFAULT_COLUMNS = { time: ['time'], probability: ['prob', 'probability'], type: ['type'] } as const;

const LIKELY = {
  time: /time|date|^(ts|t|year|day|epoch|when)$/i,
  type: /type|kind|event|class|label|name/i,
};

function referenceTo(name: string): Reference {
  const source = spellName(name);
  return { kind: 'reference', path: [{ name }], place: { source, start: 0, end: source.length } };
}

export function withDefaults(from: From, columns: InputColumns): From {
  const fallback = (part: keyof typeof DEFAULT_COLUMNS): Reference | undefined => {
    const column = DEFAULT_COLUMNS[part].flatMap((name) => columns.matches(name)).at(0);
    return column && referenceTo(column.name);
  };
  const probability = from.probability ?? fallback('probability');
  return { ...from, probability, time: from.time ?? fallback('time'), type: from.type ?? fallback('type') };
}

/** The error for a query that needs a time or a type, and has no column for it. */
export function missingPart(part: 'time' | 'type', columns: InputColumns, place: Place): Error {
  const all = columns.schema.columns;
  const dated = all.filter(({ looksLike }) => part === 'time' && looksLike === 'date');
  const guess = dated.at(0) ?? all.find(({ name }) => LIKELY[part].test(name));
  const fix = `Start the query with FROM input (${part.toUpperCase()} ${guess ? spellName(guess.name) : '…'}). ${columns.describe()}`;
  return errorAt(place, `This needs a ${part}, and no column is called ${part}`, fix);
}
